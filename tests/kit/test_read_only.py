"""Changing in place what a plugin is given fails that one call, or changes only a copy."""

import pytest

from hushbell import Channel, Enricher, Enrichment, Identity, Limiter, Route, Sent
from kit.stranger import plugin, processor

SETTINGS = {
    "groups": {"all": ["console"]},
    "sources": {"odd": {"tags": {"site": "x"}, "severities": {"p1": "critical"}}},
    "processors": {"cooldown": {"enabled": True}},
    "rules": [{"name": "odd", "match": {"source": "odd"}, "tags": {"by": "rule"}, "processors": {"cooldown": {"enabled": True}}}],
}  # fmt: skip
EVENTS = {
    "bare": {"source": "bare", "severity": "error"},
    "full": {"source": "odd", "severity": "error", "tags": {"a": "b"}, "translations": {"zh-CN": {"title": "盘满"}}},
}
OF_SETTINGS = [
    "config.channels",
    "config.groups",
    "config.enrichers",
    "config.sources",
    "config.sources['odd'].tags",
    "config.sources['odd'].severities",
    "config.source('unlisted', type(config.sources['odd'])).tags",
    "config.processors['cooldown']",
    "config.rules[0].tags",
    "config.rules[0].match.tags",
    "config.rules[0].processors['cooldown']",
]
OF_ALERTS = ["alert.tags", "alert.translations", "(alert.translations or {}).get('zh-CN')"]
OF_EVENTS = [each.replace("alert", "event") for each in OF_ALERTS]
OF_THE_CONTEXT = [
    "ctx.rule.tags",
    "ctx.rule.processors",
    "ctx.alerts.get(alert.id).tags",
    "ctx.note(alert)",
    "ctx.note(alert)['list']",
    "ctx.state.get('k')",
    "ctx.state.get('k')['list']",
    "ctx.state.items()[0][1]",
    "ctx.route(alert)",
    "ctx.expand(['all'])",
    "ctx.addressees(alert)",
    "ctx.queued(alert)",
    "ctx.standing(alert)",
    "ctx.alerts.by_ref('r')",
    "ctx.alerts.held_on(alert)",
]


class Meddler:
    """Tries to change each place, and records those in which the change is there when it looks again."""

    def __init__(self, places):
        self.places, self.changed, self.tries = places, set(), 0

    def __call__(self, **names):
        self.tries += 1
        for place in self.places:
            thing = eval(place, names)
            try:
                thing.append("meddled") if isinstance(thing, list) else thing.__setitem__("meddled", "x")
            except (TypeError, AttributeError):
                continue
            if "meddled" in repr(eval(place, names)):
                self.changed.add(place)


def test_the_meddler_sees_a_change():
    meddler = Meddler(["a", "b", "dict(c)"])
    meddler(a={}, b=[], c={})
    assert meddler.changed == {"a", "b"}


def live(router, fields):
    for _ in range(2):
        router.send(title="Disk full", source_ref="r", **fields)
        router.send(title="Disk full", source_ref="r", **fields)
        router.restart()
    router.send(title="Disk full", source_ref="r", resolved=True, **fields)


@pytest.mark.parametrize("fields", EVENTS.values(), ids=EVENTS)
@pytest.mark.parametrize("method", ["process", "observe", "on_told"])
def test_what_a_processor_is_given(hushbell_router, method, fields):
    meddler = Meddler([*OF_SETTINGS, *OF_ALERTS, *OF_EVENTS, *OF_THE_CONTEXT])

    def meddle(self, alert, ctx):
        ctx.tag(alert, "mine", "x") if alert.dedup_count == 2 else None
        kept = {"list": [1]}
        ctx.set_note(alert, kept)
        ctx.state.set("k", kept)
        kept["list"].append("meddled")
        assert ctx.note(alert) == ctx.state.get("k") == {"list": [1]}
        meddler(alert=alert, event=ctx.event, ctx=ctx, config=ctx.config)
        return super(type(self), self).process(alert, ctx)

    live(hushbell_router(SETTINGS, plugins=[processor(**{method: meddle})]), fields)
    assert meddler.tries and meddler.changed == set()


@pytest.mark.parametrize("fields", EVENTS.values(), ids=EVENTS)
def test_what_an_identity_a_limiter_and_an_observer_of_events_are_given(hushbell_router, fields):
    of_events, of_state = Meddler(OF_EVENTS), Meddler(["ctx.state.get('k')"])

    class Keyed(Identity):
        name = "keyed"

        def identify(self, event, ctx):
            of_events(event=event)
            return event.replace(dedup_key="k", tags={"made": "here"})

    class Open(Limiter):
        name = "open"

        def check(self, ctx):
            ctx.state.set("k", [1])
            of_state(ctx=ctx)

        def count(self, ctx, sends):
            pass

    mine = [plugin(identities=[Keyed], limiters=[Open]), processor("o", on_event=lambda s, e, c: of_events(event=e))]
    live(hushbell_router({"sources": {fields["source"]: {"identity": "keyed"}}}, plugins=mine), fields)
    assert (of_events.tries, of_events.changed) == (10, set())
    assert of_state.tries and of_state.changed == set()


def test_the_call_that_tries_it_fails_and_no_other_alert_is_touched(hushbell_router):
    def process(self, alert, ctx):
        if alert.source == "db":
            alert.tags["team"] = "db"
        return super(type(self), self).process(alert, ctx)

    router = hushbell_router(plugins=[processor(process=process)], strict=False)
    assert "this is read-only" in router.send(source="db", title="Disk full").reason
    assert router.send(source="web", title="Down").reason == 'rule "default" sends it to console'
    router.restart()
    assert [alert.tags for alert in router.alerts if alert.source != "hushbell"] == [{}, {}]


@pytest.mark.parametrize("fields", EVENTS.values(), ids=EVENTS)
def test_what_a_channel_an_enricher_and_a_route_are_given(hushbell_server, fields):
    of_alerts, of_settings, of_tags = Meddler(OF_ALERTS), Meddler([*OF_SETTINGS, "hub.actors"]), Meddler(["sent.tags"])
    of_reads = Meddler(["hub.history.alert('a1').tags", "hub.history.alerts().items[0].translations"])

    class Pager(Channel):
        name = "pager"

        def send(self, notification):
            assert "meddled" not in notification.tags
            of_tags(sent=notification)
            return Sent()

    class Blurb(Enricher):
        name = "blurb"

        def enrich(self, question):
            of_alerts(alert=question.alerts[0])
            return Enrichment()

    async def handler(call):
        of_settings(hub=call.hub, config=call.hub.settings)
        of_reads(hub=call.hub)
        return {}

    mine = plugin(channels=[Pager], enrichers=[Blurb], routes=[Route(["GET"], "/mine", handler, "Mine")])
    settings = SETTINGS | {"channels": {"console": {"type": "pager"}}, "enrichers": {"blurb": {}}}
    server = hushbell_server(settings, plugins=[mine], real_channels=["console"])
    server.send(title="Disk full", **fields)
    server.wait_for(lambda: of_tags.tries)
    assert server.http.get("/mine").status_code == 200
    server.send(title="Disk full", resolved=True, **fields)
    server.wait_for(lambda: of_tags.tries == 2)
    assert of_alerts.tries and of_settings.changed | of_reads.changed == set()
    server.restart()
    assert "meddled" not in server.http.get("/api/v1/alerts/a1").text
