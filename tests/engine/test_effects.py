"""The effects of the context that no built-in processor uses."""

from types import SimpleNamespace

from hushbell import Pass, Processor, Severity, hookimpl
from support.timelines import consoles, fire, recover


def effect_on_vips(effect):
    def process(self, alert, ctx):
        if alert.tags["vip"] == "yes":
            effect(alert, ctx)
        return Pass()

    processor = type("Vip", (Processor,), {"name": "vip", "process": process})
    return [SimpleNamespace(hushbell_processors=hookimpl(lambda: [processor]))]


def test_a_new_severity_is_routed_and_lasts_until_the_next_event(hushbell_router):
    rules = [{"match": {"min_severity": "critical"}, "channels": ["b"]}, {"channels": ["a"]}]
    plugins = effect_on_vips(lambda alert, ctx: ctx.set_severity(alert, Severity.CRITICAL))
    router = hushbell_router({"channels": consoles("a", "b"), "rules": rules}, plugins=plugins)
    router.send(**fire("k", "error", tags={"vip": "yes"}))
    assert [(each.channel, each.severity) for each in router.channel.sent] == [("b", Severity.CRITICAL)]
    router.send(**fire("k", "error", tags={"vip": "no"}))
    assert router.alerts[0].severity == Severity.ERROR


def test_added_channels_hear_the_firing_and_the_recovery_unless_they_are_paid(hushbell_router):
    channels = consoles("a", "b") | {"sms": {"type": "console", "paid": True, "daily_budget": 5}}
    settings = {"channels": channels, "groups": {"default": ["a"], "boss": ["b", "sms"]}}
    router = hushbell_router(settings, plugins=effect_on_vips(lambda alert, ctx: ctx.add_channels(alert, ["boss"])))
    router.send(**fire("k", "error", tags={"vip": "yes"}))
    router.restart()
    router.send(**recover("k"))
    heard = [(each.channel, each.firing, each.resolved) for each in router.channel.sent]
    assert heard == [("a", ["k"], []), ("b", ["k"], []), ("a", [], ["k"]), ("b", [], ["k"])]
