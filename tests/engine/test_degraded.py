"""A broken plugin means more notifications, never fewer."""

from types import SimpleNamespace

import pytest

from hushbell import Hold, Limiter, Pass, Processor, hookimpl
from support.timelines import consoles, fire, told

ROUTED = {
    "channels": consoles("main", "team"),
    "groups": {"default": ["main"]},
    "rules": [{"match": {"source": "default"}, "channels": ["team"]}],
}


def plugin(**methods):
    processor = type("Shaky", (Processor,), {"name": "shaky", "after": "silence", **methods})
    return SimpleNamespace(hushbell_processors=hookimpl(lambda: [processor]))


def fail_on_bad(self, alert, ctx):
    ctx.state.set("calls", ctx.state.get("calls", 0) + 1, ttl=3600)
    ctx.tag(alert, "calls", str(ctx.state.get("calls")))
    if "bad" in alert.dedup_key:
        raise KeyError("oops")
    return Pass()


@pytest.mark.parametrize("method", ["process", "observe"])
def test_the_event_goes_to_the_default_group_and_the_call_leaves_no_trace(hushbell_router, method):
    router = hushbell_router(ROUTED, plugins=[plugin(**{method: fail_on_bad})], strict=False)
    receipt = router.send(**fire("bad", "info"))
    assert (receipt.verdict, receipt.by) == ("passed", "shaky")
    assert [(each.channel, each.firing, each.tags) for each in router.channel.take()] == [
        ("main", ["bad"], {}),
        ("main", ["hushbell/pipeline_degraded/shaky"], {"calls": "1"}),
    ]
    assert (router.audit[0]["kind"], router.audit[0]["by"]) == ("pipeline_degraded", "shaky")
    router.send(**fire("good"))
    assert [(each.channel, each.resolved) for each in router.channel.take() if each.resolved] == [
        ("main", ["hushbell/pipeline_degraded/shaky"])
    ]


def test_after_five_failures_only_that_plugin_is_skipped_and_then_retried(hushbell_router):
    router = hushbell_router(plugins=[plugin(process=lambda *_: 1 / 0)], strict=False)
    # The fifth failure is on the alert about the first.
    assert [router.send(**fire("k")).by for _ in range(7)] == ["shaky"] * 4 + ["cooldown", "dedup", "dedup"]
    router.clock.advance("5m")
    assert [router.send(**fire("k")).by for _ in range(3)] == ["shaky", "cooldown", "dedup"]


@pytest.mark.parametrize("reason", ["half \ud800", "nul \0", None])
def test_a_reason_that_could_not_be_stored_fails_the_plugin(hushbell_router, reason):
    router = hushbell_router(plugins=[plugin(process=lambda *_: Hold(until=1e30, reason=reason))], strict=False)
    assert "pipeline_degraded" in router.send(**fire("k")).reason


def test_the_alerts_own_route_follows_though_the_plugin_still_fails():
    lines = told([(0, fire("bad", kind="state"))], ROUTED, plugins=[plugin(process=fail_on_bad)], strict=False)
    assert [line for line in lines if "+bad" in line] == ["0s main +bad", "5m team +bad"]


def test_a_failing_timer_does_not_leave_its_alert_held():
    def process(self, alert, ctx):
        if alert.source != "default":
            return Pass()
        ctx.set_timer("later", ctx.now + 30, alert)
        return Hold(until=float("inf"), reason="until my timer")

    shaky = plugin(process=process, on_timer=lambda *_: 1 / 0)
    assert told([(0, fire("k"))], plugins=[shaky], strict=False) == ["30s +hushbell/pipeline_degraded/shaky +k"]


def test_holds_cannot_wait_on_each_other_in_a_circle():
    def process(self, alert, ctx):
        others = [each for each in ctx.alerts if each.id != alert.id]
        return Hold(on=others, until=ctx.now + 60, reason="after you")

    lines = told([(0, fire("a")), (1, fire("b")), (70, fire("a"))], plugins=[plugin(process=process)])
    assert lines == ["1m +a"]


def test_a_plugin_that_reruns_for_ever_does_not_spin_the_engine():
    def process(self, alert, ctx):
        ctx.rerun(alert)
        return Pass()

    assert told([(0, fire("a"))], plugins=[plugin(process=process)], until="5s") == ["0s +a"]


def test_a_limiter_that_raises_stops_nothing():
    broken = type("Broken", (Limiter,), {"name": "broken", "check": lambda *_: 1 / 0, "count": lambda *_: None})
    plugins = [SimpleNamespace(hushbell_limiters=hookimpl(lambda: [broken]))]
    assert told([(0, fire("a"))], plugins=plugins, strict=False) == ["0s +a"]
