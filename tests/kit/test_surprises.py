"""What an author may reasonably write either works, or is named."""

import re
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest

from hushbell import (
    NEVER,
    Channel,
    Drop,
    Hold,
    Limiter,
    Pass,
    Pause,
    Refused,
)
from hushbell.testing import Router
from kit.stranger import logged, plugin, processor

TWO_CHANNELS = {"channels": {"console": {"type": "console"}, "db": {"type": "console"}}}


def pausing(until):
    class Closed(Limiter):
        name = "closed"

        def check(self, ctx):
            if not ctx.state.get("until"):
                ctx.state.set("until", ctx.now + 7200)
            return Pause(until(ctx), "closed") if ctx.now < ctx.state.get("until") else None

        def count(self, ctx, sends):
            pass

    return plugin(limiters=[Closed])


@pytest.mark.parametrize("until", [lambda ctx: NEVER, lambda ctx: ctx.local_now + timedelta(hours=1)])
def test_a_pause_may_last_for_ever_or_until_a_datetime(hushbell_router, until):
    router = hushbell_router(plugins=[pausing(until)])
    assert router.send(title="Disk full", severity="error", kind="state").verdict == "passed"
    router.restart()
    router.clock.advance("119m")
    assert router.channel.sent == []
    router.clock.advance("2m")
    assert len(router.channel.sent) == 1


@pytest.mark.parametrize("tag", ["flapping", "backlog", "burst"])
def test_a_senders_tag_is_neither_trusted_nor_removed(tag, value="true"):
    def timeline(name):
        rules = [{"match": {"tags": {name: value}}, "channels": ["db"]}]
        processors = {"cooldown": {"flap_count": 2}, "burst": {"enabled": True}}
        router = Router(TWO_CHANNELS | {"rules": rules, "processors": processors})
        start, receipts = router.clock.now, []
        for number in range(8):
            receipts.append(router.send(type="disk", source_ref=str(number), severity="error", tags={name: value}))
        for step in range(9):
            router.clock.advance("2m")
            fields = {"source": "lift", "type": "stuck", "severity": "error", "resolved": step % 2 == 1}
            receipts.append(router.send(**fields, tags={name: value}))
        router.clock.advance("20m")
        assert {alert.tags.get(name) for alert in router.alerts if alert.source != "hushbell"} == {value}
        sent = [
            (each.at - start, each.channel, each.firing, each.resolved, each.body.count("\n"))
            for each in router.channel.take()
        ]
        return [(each.verdict, each.by) for each in receipts], sent

    verdicts, sent = timeline("innocent")
    assert "cooldown" in {by for _, by in verdicts} and {each[1] for each in sent} == {"db"}
    assert timeline(tag) == (verdicts, sent)


class Faulty(Channel):
    name = "faulty"

    def send(self, notification):
        return {}["https://chat.invalid/s3cret"]


def test_a_channels_exception_is_placed_and_its_text_is_kept_out(hushbell_server):
    settings = {"channels": {"chat": {"type": "faulty"}}}
    server = hushbell_server(settings, plugins=[plugin(channels=[Faulty])], real_channels=["chat"], strict=False)
    server.send(title="Disk full")
    place = f"faulty.send raised KeyError (test_surprises.py, line {Faulty.send.__code__.co_firstlineno + 1})"
    server.wait_for(lambda: place in str(server.log))
    assert place in [entry["reason"] for entry in server.history.audit().items]
    server.stop()
    assert "s3cret" not in str(server.log)
    assert not any(b"s3cret" in path.read_bytes() for path in server.folder.rglob("*.db*"))


def test_a_route_that_blocks_is_logged(hushbell_server, tmp_path):
    source = """
import threading
from hushbell import Route, hookimpl
go_on = threading.Event()
async def slow(call):
    return go_on.wait(60)
@hookimpl
def hushbell_routes():
    return [Route(["GET"], "/slow", slow, "Slow")]
"""
    (tmp_path / "sleepy.py").write_text(source)
    server = hushbell_server({"plugins": {"folder": str(tmp_path)}})
    request = threading.Thread(target=server.http.get, args=["/slow"])
    request.start()
    try:
        [entry] = server.wait_for(lambda: logged(server, "blocks the server"))
    finally:
        sys.modules["hushbell_local_sleepy"].go_on.set()
        request.join()
    assert (entry["plugin"], entry["method"], entry["file"], entry["line"]) == ("sleepy", "slow", "sleepy.py", 6)


def test_a_missing_remark_costs_one_line(hushbell_router, tmp_path):
    (tmp_path / "templates" / "remarks").mkdir(parents=True)
    (tmp_path / "templates" / "remarks" / "here.j2").write_text("A remark that is here.")

    def told(*templates):
        def process(self, alert, ctx):
            for template in templates:
                ctx.remark(alert, template)
            return Hold(reason="together", until=alert.opened_at + 60)

        plugins = [processor(process=process), plugin("texts", locales=[tmp_path])]
        router = hushbell_router(plugins=plugins, strict=False)
        for name in ("db", "web"):
            router.send(source=name, title=f"{name} is down")
        router.clock.advance("1m")
        failures = [entry["reason"] for entry in router.audit if entry["kind"] == "template_failed"]
        return [(each.title, re.sub(r"\d\d:\d\d", "", each.body)) for each in router.channel.take()], failures

    whole, no_failures = told("here")
    assert (len(whole), no_failures) == (1, []) and "A remark that is here." in whole[0][1]
    without, failures = told("gone", "here")
    assert without == whole and "gone" in failures[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda alert, ctx: Hold(until=3600, reason="an hour"), "Hold(until=) the time 3600"),
        (lambda alert, ctx: ctx.set_timer("t", 3600), "set_timer the time 3600"),
        (lambda alert, ctx: ctx.add_channels(alert, ["pager"]), 'add_channels the unknown channel or group "pager"'),
        (lambda alert, ctx: ctx.summon(alert, ["pager"]) if ctx.event else None, 'unknown channel or group "pager"'),
        (lambda alert, ctx: Hold(until=ctx.now + 60, reason="r", channels=["pager"]), '"pager"'),
        (lambda alert, ctx: Drop("r", channels=["pager"]), '"pager"'),
    ],
)
def test_a_slip_is_named_and_the_alert_is_told(hushbell_router, call, words):
    router = hushbell_router(plugins=[processor(process=lambda s, a, c: call(a, c) or Pass())], strict=False)
    router.send(title="Disk full")
    [mistake] = [entry for entry in router.audit if entry["kind"] == "plugin_mistake"]
    assert mistake["by"] == "mine" and words in mistake["reason"]
    assert len(router.channel.sent) == 1


@pytest.mark.parametrize("listing", ["alerts", "events", "notifications", "audit"])
def test_a_filter_of_the_history_works_or_is_refused(hushbell_server, listing):
    server = hushbell_server()
    server.act("ack", alert_id=server.send(title="Disk full").alert_id)
    server.wait_for(lambda: server.channel.sent)
    read = getattr(server.history, listing)
    for since in (1577836800, "2020-01-01T00:00:00Z", datetime(2020, 1, 1, tzinfo=UTC)):
        assert read(since=since).items and not read(until=since).items
    with pytest.raises(Refused, match=r'sinse.*did you mean "since"'):
        read(sinse=0)
    for wrong in ({"since": "yesterday"}, {"order": "latest"}, {"cursor": "x"}, {"limit": "ten"}):
        with pytest.raises(Refused, match=next(iter(wrong))):
            read(**wrong)


def test_a_label_picks_the_rule_and_its_overrides(hushbell_router):
    def label(self, alert, ctx):
        ctx.tag(alert, "team", "db" if alert.source == "postgres" else None)
        return Pass()

    rule = {"name": "db", "match": {"tags": {"team": "db"}}, "channels": ["db"], "processors": {"wait": {"enabled": True}}}  # fmt: skip
    waiting = processor("wait", process=lambda self, alert, ctx: Hold(reason="r", until=alert.opened_at + 60))
    settings = TWO_CHANNELS | {"rules": [rule], "processors": {"wait": {"enabled": False}}}
    router = hushbell_router(settings, plugins=[processor(phase="label", process=label), waiting])
    assert [router.send(source=source, title="Down").by for source in ("postgres", "web")] == ["wait", None]
    assert [alert.rule for alert in router.alerts] == ["db", "default"]
    router.channel.take()
    router.restart()
    router.clock.advance("1m")
    assert [each.channel for each in router.channel.sent] == ["db"]


def test_state_lasts_for_its_ttl_or_for_good(hushbell_router):
    seen = []

    def on_event(self, event, ctx):
        if not seen:
            ctx.state.set("for good", 1)
            ctx.state.set("a while", 2, ttl=60)
        seen.append(dict(ctx.state.items()))

    router = hushbell_router(plugins=[processor(on_event=on_event)])
    for downtime in ("59s", "1s", "3650d", 0):
        router.send(title="Disk full")
        router.restart(downtime)
    assert seen == [{"for good": 1, "a while": 2}] * 2 + [{"for good": 1}] * 2


def test_the_last_word_counts_from_when_it_is_queued(hushbell_router):
    seen = []
    router = hushbell_router(plugins=[processor(observe=lambda self, alert, ctx: seen.append(ctx.last_word(alert)))])
    router.act("outage", {"channel": "console", "for": "1m"})
    for _ in range(2):
        router.send(title="Disk full", severity="error")
    assert (seen, router.channel.sent) == ([None, "firing"], [])
