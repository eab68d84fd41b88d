"""Everyday accidents: refused digests, steps of the clock, actions at awkward moments, and changed settings."""

import json

import pytest

from hushbell import Broken, Rejected, Retry, Sent
from hushbell.testing import RecordingChannel, Router
from support.receivers import Spy
from support.timelines import act, consoles, fire, recover, told

NO_ESCALATION = {"processors": {"escalation": {"enabled": False}}}


class Fussy(RecordingChannel):
    """Rejects the notifications whose JSON `refuses` holds for."""

    def __init__(self, refuses):
        super().__init__()
        self.refuses = refuses

    def _send(self, notification):
        self.attempts.append(notification)
        return Rejected("400") if self.refuses(json.dumps(notification.to_json())) else Sent()


def storm(router, events):
    router.act("silence", {"match": {}, "for": "1m"})
    for event in events:
        router.send(**event)
    router.clock.advance("1m")


def test_a_digest_that_is_too_large_goes_in_parts():
    router = Router(NO_ESCALATION, channel=Fussy(lambda text: len(text) > 20_000))
    storm(router, [fire(f"k{number}") for number in range(601)])
    assert sorted(key for sent in router.channel.sent for key in sent.firing) == sorted(f"k{n}" for n in range(601))
    assert len(router.channel.sent) <= 8
    assert router.act("channels")["items"][0]["state"] == "ok"


@pytest.mark.parametrize("field", ["title", "body", "source_ref", "tags", "source", "dedup_key", "url"])
def test_a_hated_word_costs_only_its_own_alert_its_words(field):
    router = Router(NO_ESCALATION, channel=Fussy(lambda text: "taboo" in text))
    value = {"tags": {"note": "taboo"}, "url": "https://nas.example/taboo"}.get(field, "taboo")
    storm(router, [fire("a"), fire("b") | {field: value}, fire("c"), fire("d")])
    assert sorted(alert.id for sent in router.channel.sent for alert in sent.alerts) == ["a1", "a2", "a3", "a4"]
    assert {"a", "c", "d"} <= {key for sent in router.channel.sent for key in sent.firing}


def test_what_cannot_be_delivered_raises_an_alert_and_is_tried_slowly():
    channel = Fussy(lambda text: '"channel": "picky"' in text)
    rules = [{"match": {"source": "hushbell"}, "channels": ["other"]}, {"channels": ["picky"]}]
    router = Router({"channels": consoles("picky", "other"), "rules": rules, **NO_ESCALATION}, channel=channel)
    storm(router, [fire(f"k{number}") for number in range(200)])
    assert len(channel.attempts) < 30
    assert "hushbell/undeliverable/picky" in [key for sent in channel.sent for key in sent.firing]
    channel.refuses = lambda text: False
    router.clock.advance("10m")
    assert len({alert.id for sent in channel.sent if sent.channel == "picky" for alert in sent.alerts}) == 200
    assert [alert.dedup_key for alert in router.alerts if alert.source == "hushbell"] == []


def test_a_retry_that_was_set_while_the_clock_was_fast_comes_on_time():
    router = Router(NO_ESCALATION)
    router.act("clock_step", by="2d")
    router.channel.answer("console", Retry("503", after=60))
    router.send(**fire("a"))
    router.act("clock_step", by="-2d")
    router.clock.advance("59s")
    assert router.channel.sent == []
    router.clock.advance("1s")
    assert [sent.firing for sent in router.channel.sent] == [["a"]]


WAITS = {
    "persist": ({"persist": {"lasts": "5m"}}, [fire("a")], "5m", "+a"),
    "cooldown": ({}, [fire("a"), recover("a"), fire("a")], "5m", "+a"),
    "gathering": ({}, [fire("a", tags={"zone": "attic"})], "10s", "+a"),
    "parent": ({}, [fire("a", tags={"depends_on": "nvr"})], "10s", "+a"),
    "escalation": ({"escalation": {"after": "5m"}}, [fire("a")], "5m", "+a"),
    "flapping": ({"cooldown": {"flap_count": 1, "window": 0}}, [fire("a"), recover("a")] * 2, "10m", "-a"),
    "acknowledgement": ({}, [fire("a"), act("ack", dedup_key="a", for_="5m")], "5m", "+a"),
}


@pytest.mark.parametrize("step", ["-10m", "-2d"])
@pytest.mark.parametrize(("processors", "lines", "length", "word"), WAITS.values(), ids=WAITS)
def test_no_wait_outlasts_its_length_when_the_clock_goes_back(processors, lines, length, word, step):
    router = Router({"processors": processors})
    for line in lines:
        router.act(
            line["action"], {k: v for k, v in line.items() if k != "action"}
        ) if "action" in line else router.send(**line)
    router.channel.take()
    router.act("clock_step", by=step)
    assert router.channel.sent == []
    router.clock.advance(length)
    assert [sent.firing if word[0] == "+" else sent.resolved for sent in router.channel.sent] == [[word[1:]]]


def test_telling_a_silenced_alert_now_rings_and_keeps_its_escalation():
    timeline = [
        ("0s", fire("a")),
        ("1m", act("silence", dedup_key="a", for_="30m")),
        ("20m", act("release", dedup_key="a")),
    ]
    assert told(timeline, until="40m") == ["0s +a", "20m +a", "31m +a !"]


def test_resolving_an_own_alert_by_hand_is_no_all_clear_and_it_returns():
    router = Router({"channels": consoles("dead", "other"), **NO_ESCALATION})
    router.channel.answer("dead", *[Broken("401")] * 3)
    router.send(**fire("a"))
    router.channel.take()
    router.act("resolve", dedup_key="hushbell/channel_down/dead")
    assert router.channel.take() == []
    router.clock.advance("10m")
    words = [alert.state for sent in router.channel.sent for alert in sent.alerts if sent.channel == "other"]
    assert words == ["resolved"]
    assert [row["reason"] for row in router.audit if row["kind"] == "expired"] != []


def test_an_own_alert_that_was_dismissed_is_open_again_while_its_cause_lasts():
    router = Router({"channels": consoles("dead", "other"), **NO_ESCALATION})
    router.channel.answer("dead", *[Broken("401")] * 50)
    router.send(**fire("a"))
    router.act("resolve", dedup_key="hushbell/channel_down/dead")
    router.clock.advance("10m")
    assert "hushbell/channel_down/dead" in [alert.dedup_key for alert in router.alerts]
    assert not any(sent.resolved for sent in router.channel.sent)


def test_an_acknowledged_alert_that_gets_worse_needs_attention_again():
    timeline = [
        ("0s", fire("a", "warning", kind="state")),
        ("1m", act("ack", dedup_key="a")),
        ("2m", fire("a", kind="state")),
    ]
    assert told(timeline, until="20m") == ["0s +a", "2m +a", "17m +a !"]


def spies(**urls):
    return {"channels": {name: {"type": "spy", "url": url} for name, url in urls.items()}, **NO_ESCALATION}


def words(router):
    return [
        (sent.channel, sent.firing, sent.resolved)
        for sent in router.channel.take()
        if "hushbell" not in str(sent.alerts)
    ]


def changes(router):
    return [str(row["reason"]) for row in router.audit if row["kind"] == "settings_changed"]


def test_a_renamed_channel_hears_the_recovery_and_nothing_twice():
    router = Router(spies(old="one"), plugins=[Spy])
    router.send(**fire("a"))
    router.channel.take()
    router.reload(spies(new="one"))
    assert router.send(**recover("a")).reason == "the alert is closed; the recovery goes to new"
    assert words(router) == [("new", [], ["a"])]
    assert changes(router) == ["channels.old is now called new, and keeps its state"]


def test_the_successor_of_a_dead_channel_hears_what_it_was_owed():
    router = Router(spies(old="one"), plugins=[Spy])
    router.send(**fire("told"))
    router.act("outage", {"channel": "old", "for": "1d"})
    for event in (fire("open"), fire("over"), recover("over")):
        router.send(**event)
    router.channel.take()
    router.reload(spies(new="two"))
    sent = router.channel.take()
    assert sorted(key for each in sent for key in each.firing) == ["open", "told"]
    assert [(each.resolved, each.quiet) for each in sent if each.resolved] == [(["over"], False)]
    assert changes(router) == [
        "the channel old is gone; 3 alerts that it had heard of or was owed go to their new route"
    ]


def test_a_channel_that_is_put_back_hears_what_it_missed():
    router = Router(spies(phone="one", mail="two"), plugins=[Spy])
    router.send(**fire("over"))
    router.channel.answer("phone", Retry("503", after=3600))
    router.send(**fire("open", "critical"))
    router.reload(spies(mail="two"))
    router.send(**recover("over"))
    router.channel.take()
    router.reload(spies(phone="one", mail="two"))
    assert words(router) == [("phone", [], ["over"]), ("phone", ["open"], [])]


@pytest.mark.parametrize(
    ("names", "table"),
    [
        ({"dedup_key": "a"}, {}),
        ({"dedup_key": "old/a"}, {}),
        ({"type": "disk"}, {}),
        ({}, {}),
        ({}, {"identity": "fingerprint"}),
    ],
)
def test_a_renamed_source_finds_its_alerts(names, table):
    router = Router({"sources": {"old": {"token": "secret", **table}}})
    router.send(source="old", title="Disk full", severity="error", **names)
    router.reload({"sources": {"new": {"token": "secret", **table}}})
    assert router.send(source="new", title="Disk full", resolved=True, **names).verdict == "passed"
    assert (router.alerts, len(router.channel.sent[-1].resolved)) == ([], 1)


def test_a_secret_tag_routes_but_shows_only_as_a_stand_in(monkeypatch):
    monkeypatch.setenv("SITE", "bunker-7")
    rules = [
        {"match": {"tags": {"site": pattern}}, "channels": [name], "continue": True}
        for name, pattern in {"exact": "bunker-7", "glob": {"glob": "bunker-*"}, "other": {"not": "bunker-7"}}.items()
    ]
    settings = {
        "sources": {"nvr": {"tags": {"site": {"env": "SITE"}}}},
        "rules": rules,
        "channels": consoles("exact", "glob", "other"),
    }
    router = Router(settings)
    router.send(**fire("a", source="nvr"))
    assert [sent.channel for sent in router.channel.sent] == ["exact", "glob"]
    assert "bunker" not in repr([router.alerts, router.channel.sent, router.audit])


@pytest.mark.parametrize(
    ("fired", "recovered"),
    [
        ({"type": "disk", "source_ref": "nas"}, {"type": "disk", "source_ref": "nas "}),
        ({"dedup_key": " a\n"}, {"dedup_key": "a"}),
        ({"type": "disk", "source_ref": "caf\u00e9"}, {"type": "disk", "source_ref": "cafe\u0301"}),
        ({"title": "\x1b[31mDisk full\x1b[0m"}, {"title": "Disk full"}),
    ],
)
def test_a_recovery_finds_its_alert_however_its_names_are_typed(fired, recovered):
    router = Router()
    router.send(**{"title": "Disk full", "body": "\x1b[1;32m99%\x1b[0m\x1b[K", "severity": "error", **fired})
    assert (router.alerts[0].title, router.alerts[0].body) == ("Disk full", "99%")
    assert router.send(resolved=True, body="99%", **recovered).verdict == "passed"


@pytest.mark.parametrize("restart", [False, True])
def test_a_large_backlog_leaves_as_one_true_digest_under_one_id(restart):
    router = Router(NO_ESCALATION)
    router.channel.answer("console", *[Retry("503", unsure=True)] * 4)
    for number in range(300):
        router.send(**fire(f"k{number}"))
    router.clock.advance("2s")
    router.send(**recover("k7"))
    router.clock.advance("2s")
    if restart:
        router.restart()
    router.clock.advance("1h")
    router.restart()
    [sent] = router.channel.sent
    assert (len(sent.firing), sent.resolved) == (299, ["k7"])
    assert [each.id for each in router.channel.attempts[-3:]] == [sent.id] * 3
