"""Errors, help and plain output on a Chinese machine."""

import json
import re
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from hushbell import hookimpl
from hushbell_app.cli import hushbell
from support.server import Server, run

CHINESE = {"LANG": "zh_CN.UTF-8", "LC_ALL": "", "LC_MESSAGES": ""}
ASKING = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
SECRET = "s3cr3t-VALUE"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server")).start()
    yield running
    running.kill()
    running.http.close()


def check(folder, settings, env=CHINESE):
    (folder / "other.toml").write_text(settings, encoding="utf-8")
    return run(folder, "check", "other.toml", env=env)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('timezon = "UTC"', "未知的键“timezon”；是否想写“timezone”？"),
        ('channels.a = { type = "webhook" }', "channels.a.url：缺少此必填项"),
        ('channels.a = { type = "console", paid = true }', "付费渠道必须设置 daily_budget"),
        ('channels.a = { type = "ntfy", url = "ntfy://localhost/a/b" }', "channels.a：url：只能指定一个主题"),
        ("language = ", "other.toml 不是有效的 TOML"),
    ],
)
def test_a_bad_setting(tmp_path, settings, expected):
    result = check(tmp_path, settings)
    assert result.returncode == 2
    assert result.stderr.startswith("错误：") and expected in result.stderr


@pytest.mark.parametrize(
    ("settings", "env", "expected"),
    [
        ('language = "zh-CN"\nrules = 1', {}, "错误：other.toml：rules：每条规则应写作"),
        ('language = "en"\nrules = 1', CHINESE, "Error: other.toml: rules: write each rule"),
        ('language = "xx"', CHINESE, "错误：other.toml：language：没有“xx”的翻译"),
        ("language = 1", CHINESE, "错误：other.toml：language：应为文本"),
        ('language = "zh-CN"', {}, "other.toml：设置有效。"),
    ],
)
def test_the_settings_choose_the_language(tmp_path, settings, env, expected):
    result = check(tmp_path, settings, env)
    assert (result.stderr or result.stdout).startswith(expected)


@pytest.mark.parametrize(
    "settings",
    [
        f'channels.a.url = "nothing://{SECRET}@localhost"',
        f'channels.a = {{ type = "ntfy", url = "ntfy://localhost/topic?{SECRET}=1" }}',
        f'server.admin_token = "{SECRET} x"',
        f'server.admin_token = ["{SECRET}"]',
        f'mqtt.url = "mqtt://me:{SECRET}@localhost"',
    ],
)
def test_no_secret_reaches_an_error(tmp_path, settings):
    result = check(tmp_path, settings)
    assert result.stderr.startswith("错误：")
    assert SECRET.lower() not in (result.stdout + result.stderr).lower()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["send", "Pump", "--kind", "loud"], "错误：kind：应为 sample、state 或 message"),
        (["alerts", "--severity", "loud"], "错误：severity：应为"),
        (["alerts", "--token", "wrong"], "错误：需要有效的令牌"),
        (["silence", "end", "s9"], "错误：[^a-z]*s9"),
        (["ack", "nothing"], "错误：没有 ID 或 dedup_key 为“nothing”的未关闭告警"),
        (["why", "nothing", "--language", "en"], "Error: no alert has"),
        (["send", "--titel", "x"], "用法：hushbell send.*查看帮助.*错误：没有选项 '?--titel.*是否想写"),
        (["init", "--within", "1s"], "用法：.*错误：'--within' 的值无效：应为"),
    ],
)
def test_a_refusal(server, arguments, expected):
    result = server.cli(*arguments, env=CHINESE)
    assert result.returncode == 2
    assert re.match(expected, result.stderr, re.S)


def test_plain_output_is_worded_and_json_is_not(server):
    assert re.match(r"a\d+ [^a-z]*：[^a-z]", server.cli("send", "Fan", "--key", "fan", env=CHINESE).stdout)
    assert re.search("级别.*警告.*Fan", server.cli("alerts", env=CHINESE).stdout, re.S)
    assert server.cli("silence", "list", env=CHINESE).stdout == "没有静默。\n"
    listed = server.cli("alerts", "--json", env=CHINESE).stdout
    assert listed.isascii() and json.loads(listed)["items"][0]["severity"] == "warning"


def test_the_api_words_an_error_only_when_it_is_asked_to(serve):
    http = serve('language = "zh-CN"').http
    assert http.get("/api/v1/alerts/a9").json() == {"error": 'no alert "a9"'}
    for asking in ({"headers": ASKING}, {"params": {"language": "zh"}}):
        assert http.get("/api/v1/alerts/a9", **asking).json() == {"error": "没有告警“a9”"}
    for accepted in ("en-US,zh;q=0.5", "fr", "*", ";,"):
        assert http.get("/api/v1/alerts/a9", headers={"Accept-Language": accepted}).json()["error"] == 'no alert "a9"'
    assert http.get("/api/v1/alerts?limit=0", headers=ASKING).json() == {"error": "limit：应大于或等于 1"}
    assert http.get("/api/v1/nothing", headers=ASKING).json() == {"error": "地址不存在"}
    refused = http.post("/api/v1/events", json=[{}, {}], headers=ASKING).json()
    assert refused["error"].startswith("所有事件均被拒收；索引 0 处：title：请提供")
    assert refused["events"][0]["reason"].isascii()
    assert http.post("/api/v2/alerts", content="{", headers=ASKING).content.isascii()


def test_help(tmp_path):
    text = run(tmp_path, "--help", env=CHINESE).stdout
    assert re.match(r"用法：hushbell .*选项：.*命令：.*\n  send +发送一条事件。\n", text, re.S)
    assert "说明为何通知" in run(tmp_path, "why", "--help", "--language", "zh-CN").stdout


def paths(command, *path):
    yield path
    ctx = click.Context(command)
    for name in command.list_commands(ctx) if isinstance(command, click.Group) else ():
        yield from paths(command.get_command(ctx, name), *path, name)


def test_no_help_has_english_left_or_overflows():
    for path in paths(hushbell):
        text = CliRunner().invoke(hushbell, [*path, "--help"], env=CHINESE, prog_name="hushbell").stdout
        assert text.startswith("用法：") and max(map(cell_len, text.splitlines())) <= 80, text
        assert not re.search(r"\b(the|default|Options|Commands)\b", text), text


def test_a_plugins_command_needs_only_a_catalogue(hushbell_server, monkeypatch):
    @click.command()
    @click.option("--loud", is_flag=True, help="Nobody translated this, 100%.")
    def stranger(loud):
        """List
        silences."""

    server = hushbell_server(plugins=[SimpleNamespace(hushbell_commands=hookimpl(lambda: [stranger]))])
    monkeypatch.setenv("HUSHBELL_LANGUAGE", "zh-CN")
    assert re.search("列出静默。.*Nobody translated this, 100%", server.command("stranger", "--help").stdout, re.S)
    assert server.command("ack", "nothing").stderr.startswith("错误：没有")


def test_a_receipt_is_worded_for_a_token_that_may_only_send(hushbell_server, monkeypatch):
    server = hushbell_server({"sources": {"nvr": {"token": SECRET * 2}}})
    monkeypatch.setenv("HUSHBELL_LANGUAGE", "zh-CN")
    assert re.match(r"a\d+ [^a-z]*：[^a-z]", server.command("send", "Fan", "--token", SECRET * 2).stdout)
    assert "worded" not in server.command("send", "Fan", "--json").stdout


@pytest.mark.parametrize(
    ("language", "title"), [("zh-CN", "风扇停转"), ("zh", "风扇停转"), ("en", "Fan"), ("xx", "Fan")]
)
def test_a_command_names_an_alert_by_its_translated_title(hushbell_server, monkeypatch, language, title):
    server = hushbell_server()
    server.send(title="Fan", dedup_key="fan", kind="state", translations={"zh-CN": {"title": "风扇停转"}})
    monkeypatch.setenv("HUSHBELL_LANGUAGE", language)
    for command in ("unack fan", "ack fan", "resolve fan", "feedback sample", "feedback real fan"):
        assert title in server.command(*command.split()).stdout, command


def test_roles_limits_timers_and_kinds_of_entries(hushbell_server, monkeypatch):
    channels = {"sms": {"type": "console", "paid": True, "daily_budget": 5}}
    channels["chat"] = {"type": "console", "rate_limit": "9/1m"}
    rules = [{"channels": ["chat"], "escalate_to": ["sms"], "processors": {"escalation": {"after": "1h"}}}]
    server = hushbell_server({"channels": channels, "rules": rules, "people": {"ana": {}}})
    server.send(title="Fan", dedup_key="fan", kind="state", severity="error")
    server.send(title="Door", dedup_key="door", image="data:image/png;base64,AAAA")
    monkeypatch.setenv("HUSHBELL_LANGUAGE", "zh-CN")
    assert "响应者" in server.command("people").stdout
    assert all(word in server.command("channels").stdout for word in ("令牌 ", "今日额度 "))
    assert "escalation 将再次检查" in server.command("why", "fan").stdout
    assert "picture failed" not in server.command("why", "door").stdout
    monkeypatch.setenv("HUSHBELL_LANGUAGE", "en")
    assert "picture failed" in server.command("why", "door").stdout
    assert "escalation (due)" in server.command("why", "fan").stdout
