"""Reasons in the reader's language, in the API and in commands."""

import json
import re

import pytest

from support import eventually
from support.mock import Mock
from support.server import Server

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


def test_what_is_only_queued_is_not_called_told(server):
    eventually(lambda: server.items("notifications", status="retrying"))
    assert re.search(r"queued +Fan down", server.cli("alerts").stdout)
    assert "error, queued;" in server.cli("why", "fan").stdout
