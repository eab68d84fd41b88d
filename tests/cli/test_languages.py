"""Reasons in the reader's language, in the API and in commands."""

import json
import re

import click
import pytest
from click.testing import CliRunner

from hushbell.cli import print_table
from support import eventually
from support.mock import Mock
from support.server import Server, run

TITLES = {"title": "Pump down", "translations": {"zh-CN": {"title": "水泵停机"}}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    hook = Mock(lambda seen: 500)
    settings = f'channels.ops = {{ type = "webhook", url = "{hook.url}" }}'
    running = Server(tmp_path_factory.mktemp("server"), settings).start()
    running.http.post("/api/v1/silences", json={"dedup_key": "pump", "for": "1h"}).raise_for_status()
    running.send(dedup_key="pump", severity="error", tags={"worded": "x", "reason": "y"}, **TITLES)
    running.send(dedup_key="fan", severity="error", title="Fan down")
    yield running
    running.kill()
    running.http.close()
    hook.close()


def without_wording(value):
    if isinstance(value, dict):
        return {k: without_wording(v) for k, v in value.items() if not (k == "worded" and isinstance(v, dict))}
    return [without_wording(each) for each in value] if isinstance(value, list) else value


def test_the_api_only_adds_wording(server):
    english, chinese = (server.http.get("/api/v1/alerts/a1", params=q).json() for q in ({}, {"language": "zh"}))
    assert without_wording(chinese) == english
    assert chinese["worded"] == {"title": "水泵停机"}
    assert chinese["held"]["reason"].startswith("silenced by")
    assert "静默至" in chinese["held"]["worded"]["reason"]
    assert "静默至" in server.items("events", alert_id="a1", language="zh-CN")[0]["worded"]["reason"]
    refused = server.http.get("/api/v1/audit?language=xx")
    assert (refused.status_code, refused.json()["error"]) == (
        422,
        'language: no translation for "xx"; there are en, zh-CN',
    )


@pytest.mark.parametrize(
    ("arguments", "env", "expected"),
    [
        (["why", "a1"], {"LC_ALL": "fr_FR.UTF-8"}, "Pump down.*held by silence: silenced by"),
        (
            ["why", "a1", "--language", "zh-CN"],
            {},
            "水泵停机.*时间 +事项 +原因.*被 silence 暂缓：被 .* 静默至.*暂缓结束",
        ),
        (["why", "a1", "--language", "en"], {"HUSHBELL_LANGUAGE": "zh-CN"}, "Pump down.*silenced by"),
        (["history"], {"LC_ALL": "zh_CN.UTF-8"}, "结论.*水泵停机 +暂缓"),
        (["audit"], {"HUSHBELL_LANGUAGE": "zh-CN"}, "暂缓的事件.*无备注"),
    ],
)
def test_a_command_speaks_the_language(server, arguments, env, expected):
    assert re.search(expected, server.cli(*arguments, env=env).stdout, re.S)


def test_the_settings_choose_the_language_but_leave_json_alone(server):
    (server.folder / "other.toml").write_text('language = "zh-CN"')
    assert "水泵停机" in server.cli("why", "a1", "--config", "other.toml").stdout
    assert "worded" not in json.loads(server.cli("why", "a1", "--config", "other.toml", "--json").stdout)


@pytest.mark.parametrize("command", ["alerts", "channels", "history"])
@pytest.mark.parametrize("language", ["fr", "C"])
def test_a_language_without_a_translation_gives_english(server, command, language):
    result = server.cli(command, env={"HUSHBELL_LANGUAGE": language})
    assert result.returncode == 0 and re.search("Fan down|ops", result.stdout)


def test_the_language_may_come_from_a_variable(tmp_path):
    (tmp_path / "hushbell.toml").write_text('language = { env = "SPOKEN" }')
    assert "设置有效" in run(tmp_path, "check", env={"SPOKEN": "zh"}).stdout


@pytest.mark.parametrize(
    ("accepted", "chinese"),
    [("zh;q=0, en", False), ("zh;q=0.1, en;q=0.9", False), ("en;q=0.5, zh", True), ("en;q=x, zh-CN; q=0.1", True)],
)
def test_the_most_wanted_language_wins(server, accepted, chinese):
    headers = {"Accept-Language": accepted}
    assert ("没有告警" in server.http.get("/api/v1/alerts/a9", headers=headers).text) == chinese


@pytest.fixture
def broken_catalogue(tmp_path):
    """The environment in which a plugin is installed whose Chinese cannot be read. It leaves a mark when imported."""
    site = tmp_path / "site"
    files = {
        "odd-1.dist-info/METADATA": "Name: odd\nVersion: 1\n",
        "odd-1.dist-info/entry_points.txt": "[hushbell]\nodd = odd\n",
        "odd.py": "from pathlib import Path\nfrom hushbell import hookimpl\nPath('imported').touch()\n"
        "hushbell_locales = hookimpl(lambda: [Path(__file__).parent])\n",
        "translations/zh-CN/odd.po": '#, python-format\nmsgid "%(a)s"\nmsgstr "%(b)s"\n',
    }
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    return {"PYTHONPATH": str(site), "LC_ALL": "zh_CN.UTF-8"}


def test_a_broken_catalogue_does_not_fail_a_command(server, broken_catalogue):
    result = server.cli("note", "fan", "seen", env=broken_catalogue)
    assert result.returncode == 0 and result.stdout.isascii()


def test_a_disabled_plugin_has_no_say_in_the_language(tmp_path, broken_catalogue):
    (tmp_path / "hushbell.toml").write_text('plugins.disabled = ["odd"]')
    assert "设置有效" in run(tmp_path, "check", env=broken_catalogue).stdout
    assert not (tmp_path / "imported").exists()


def test_a_command_may_mean_something_else_by_language():
    @click.command()
    @click.option("--language", multiple=True)
    def stranger(language):
        print_table(("A",), [])

    assert CliRunner().invoke(stranger, ["--language", "zh"]).output == "Nothing to show.\n"


def test_what_is_only_queued_is_not_called_told(server):
    eventually(lambda: server.items("notifications", status="retrying"))
    assert re.search(r"queued +Fan down", server.cli("alerts").stdout)
    assert "error, queued;" in server.cli("why", "fan").stdout
