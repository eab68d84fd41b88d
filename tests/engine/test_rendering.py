import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import hushbell_locales
from hushbell import Channel, Limits, Sent, SettingsError, hookimpl
from hushbell._config.config import Config
from support.timelines import consoles, fire, recover

PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\nmsgid "Error"\nmsgstr "Störung"\n'


def narrow(limits):
    channel = type("Narrow", (Channel,), {"name": "narrow", "limits": limits, "send": lambda *_: Sent()})
    return {"plugins": [SimpleNamespace(hushbell_channels=hookimpl(lambda: [channel]))]}


def locales(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return {"locales": str(folder)}


@pytest.mark.parametrize(
    ("channel", "expected"),
    [
        (
            {},
            [
                "🔴 Error: Disk full\n98% of /var\n12:00 · nas · sda · a1",
                "🔴 Error: Disk full\n98% of /var\nOpen for 6 min, since 12:00 · last seen 12:06 · reported ×2 · nas · sda · a1",
                "🚨 Critical, escalated: Disk full\n98% of /var\nOpen for 15 min, since 12:00 · last seen 12:06 · reported ×2 · nas · sda · a1",
                "✅ Recovered (was: Disk full)\nLasted 1 d 0 h, from 2026-01-05 12:00 to 12:06 · reported ×2 · nas · sda · a1",
            ],
        ),
        (
            {"language": "zh_cn", "timezone": "Asia/Shanghai"},
            [
                "🔴 错误：Disk full\n98% of /var\n20:00 · nas · sda · a1",
                "🔴 错误：Disk full\n98% of /var\n已持续 6 分钟，始于 20:00 · 最近一次 20:06 · 上报 ×2 · nas · sda · a1",
                "🚨 严重（已升级）：Disk full\n98% of /var\n已持续 15 分钟，始于 20:00 · 最近一次 20:06 · 上报 ×2 · nas · sda · a1",
                "✅ 已恢复（此前：Disk full）\n持续 1 天 0 小时，2026-01-05 20:00 至 20:06 · 上报 ×2 · nas · sda · a1",
            ],
        ),
    ],
)
def test_an_alerts_life_in_each_language(hushbell_router, channel, expected):
    router = hushbell_router({"channels": consoles(chat=channel)})
    for wait in ("6m", "1d"):
        router.send(**fire("k", title="Disk\nfull", body="98% of /var", source="nas", source_ref="sda"))
        router.clock.advance(wait)
    router.send(**recover("k", source="nas"))
    assert [f"{each.title}\n{each.body}" for each in router.channel.sent] == expected


def test_a_digest_lists_the_worst_first(hushbell_router):
    router = hushbell_router({"channels": consoles(chat={"rate_limit": "1/1m"})})
    for event in (
        fire("old"),
        {"title": "Backup done", "body": "12 GB\ncopied"},
        fire("db", "critical"),
        recover("old"),
    ):
        router.send(**event)
    router.clock.advance("1m")
    digest = router.channel.sent[1]
    assert digest.title == "🚨 Critical: db is broken (+1 more, +1 recovered)"
    assert digest.body.split("\n") == [
        "🚨 db is broken · 12:00",
        "🟡 Backup done · 12:00",
        "   12 GB copied",
        "✅ Recovered (was: old is broken) · 0 s",
    ]


@pytest.mark.parametrize(
    "limits", [Limits(title=0, body=160), Limits(title=40, body=300), Limits(title=0, body=400, in_bytes=True)]
)
def test_every_notification_fits_its_channel(hushbell_router, limits):
    router = hushbell_router({"channels": {"sms": {"type": "narrow", "rate_limit": "1/1m"}}}, **narrow(limits))
    router.send(title="磁盘" * 400, body="已满" * 9000)
    for number in range(40):
        router.send(**fire(f"磁盘{number}"))
    router.clock.advance("1m")
    size = (lambda text: len(text.encode())) if limits.in_bytes else len
    single, digest = router.channel.sent
    for sent in (single, digest):
        assert size(sent.body if limits.title else f"{sent.title}\r\n{sent.body}") <= limits.body
        assert size(sent.title) <= (limits.title or limits.body)
    assert single.body.endswith("…\n12:00 · a1")
    listed = digest.body.count("is broken · 12:00")
    assert listed > 0
    assert digest.body.endswith(f"and {40 - listed} more: http://127.0.0.1:9080")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_operators_override_a_template_and_add_a_language(hushbell_router, tmp_path, saved):
    files = {"templates/de/body.j2": saved("Wo: {{ alert.tags.room }}\n"), "translations/de/own.po": saved(PO)}
    router = hushbell_router(locales(tmp_path, files) | {"channels": consoles("en", de={"language": "de-AT"})})
    router.send(**fire("k", tags={"room": "{{ 7*7 }}"}))
    assert [(each.title, each.body) for each in router.channel.sent] == [
        ("🔴 Error: k is broken", "12:00 · a1"),
        ("🔴 Störung: k is broken", "Wo: {{ 7*7 }}"),
    ]


@pytest.mark.parametrize("template", ["{{ missing.field }}", "{{ 1 // 0 }}", "", "{% include 'title.j2' %}"])
def test_a_failing_template_gives_a_plain_message_and_an_audit_entry(hushbell_router, tmp_path, template):
    router = hushbell_router(locales(tmp_path, {"templates/title.j2": template}), strict=False)
    router.send(**fire("k", body="Details"))
    assert [(each.title, each.body) for each in router.channel.sent] == [("ERROR: k is broken", "Details\n12:00")]
    assert [entry["kind"] for entry in router.audit] == ["template_failed"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"templates/title.j2": "ok\n{% if %}"}, r"title.j2, line 2"),
        ({"translations/de/x.po": PO + '\nmsgid "%(s)s s"\nmsgstr "%(x)s"\n'}, "x.po is not a valid catalogue"),
        ({"templates/title.j2": "ok"}, 'language: no translation for "de"'),
    ],
)
def test_wrong_locales_stop_the_start(hushbell_router, tmp_path, files, cause):
    with pytest.raises(SettingsError, match=cause):
        hushbell_router(locales(tmp_path, files) | {"language": "de"})


def test_every_built_in_phrase_is_in_chinese():
    chinese = Config({}, Path.cwd()).locales.translations("zh-CN")
    texts = [path.read_text() for path in Path(hushbell_locales.__file__).parent.rglob("*.j2")]
    phrases = {phrase for text in texts for phrase in re.findall(r'_\("([^"]+)"', text)}
    assert len(phrases) > 20
    assert [phrase for phrase in phrases if chinese.gettext(phrase) == phrase] == []
