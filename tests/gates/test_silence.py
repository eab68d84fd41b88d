"""The Silence button, bad requests, and a clock that steps back."""

import random
from contextlib import suppress

import pytest

from hushbell import Refused, format_time
from hushbell.testing import Router

PERSON = {"source": "nvr", "source_ref": "porch", "type": "person", "kind": "message"}


@pytest.fixture
def router():
    return Router({"processors": {"similar": {"enabled": False}, "cooldown": {"window": 0}}})


def silences(router):
    return router.act("silences")["items"]


def problem(router, key, **fields):
    return router.send(dedup_key=key, title=key, severity="error", kind="state", **fields)


def test_for_a_message_the_button_covers_its_device_and_type(router):
    first = router.send(**PERSON, dedup_key="1", title="Person").alert_id
    assert router.act("silence", alert_ids=[first]) == {
        "items": [first],
        "text": 'Silenced "person" from porch for 1 h.',
    }
    others = [{}, {"type": "car"}, {"source_ref": "yard"}, {"source": "other"}]
    verdicts = [router.send(**PERSON | each, dedup_key=f"k{n}", title="Again").verdict for n, each in enumerate(others)]
    assert verdicts == ["held", "passed", "passed", "passed"]


def test_a_message_without_device_or_type_does_not_silence_its_whole_source(router):
    router.act("silence", alert_ids=[router.send(title="Backup done").alert_id])
    assert router.send(title="Disk replaced").verdict == "passed"


def test_a_second_press_lengthens_the_one_silence_and_never_shortens_it(router):
    ids = [problem(router, key).alert_id for key in "abc"]
    router.act("silence", alert_ids=ids)
    router.clock.advance("30m")
    router.send(dedup_key="c", resolved=True)
    router.restart()
    assert router.act("silence", alert_ids=ids) == {"items": ids[:2], "text": "Silenced 2 alerts for 1 h."}
    router.act("silence", {"alert_ids": ids, "for": "5m"})
    assert [each["ends_at"] for each in silences(router)] == [format_time(router.clock.now + 3600)]
    router.clock.advance("59m")
    assert [alert.held.by for alert in router.alerts] == ["silence"] * 2
    router.clock.advance("2m")
    assert [alert.held for alert in router.alerts] == [None] * 2


def test_a_press_leaves_other_silences_alone(router):
    one, two = (problem(router, key).alert_id for key in "ab")
    router.act("silence", {"source": "default", "dedup_key": "a", "for": "10m"})
    router.act("silence", {"alert_ids": [one, two], "for": "20m"})
    before = silences(router)
    router.act("silence", alert_ids=[one])
    assert [each["match"]["dedup_key"] for each in silences(router) if each not in before] == ["a"]
    assert len(silences(router)) == 3


def test_a_press_for_closed_alerts_makes_nothing(router):
    assert router.act("silence", alert_ids=["a9", "junk"])["items"] == []
    assert silences(router) == []


def deep(levels):
    return {"a": deep(levels - 1)} if levels else 1


TIMES = [
    "8999-12-31T23:30:00Z",
    "8999-12-31T23:30",
    "1970-01-01T00:00",
    "1970-01-01",
    "2030-03-31T02:30",
    0,
    "0.00001",
    1e11,
    "x",
]
TEXTS = ["", "a", "*", "\0", "\ud800", "é" * 2000, 7, ["a", {"regex": "("}], {"not": []}, {"glob": "[z-a]"}, deep(40)]
VALUES = {
    "starts_at": TIMES,
    "ends_at": TIMES,
    "for": ["1h", "36500d", "0.000000001", "1ms", 0, -1, "never"],
    "timezone": ["Pacific/Kiritimati", "Etc/GMT+12", "Europe/Berlin", "../x"],
    "daily": ["23:00-06:00", "00:00-24:00", "02:15-02:45", "24:00-01:00", "٢:00-٣:00"],
    "weekdays": [["sun"], [], ["funday"]],
    "channels": [["console"], ["default"], ["nowhere"], []],
    "match": [
        {},
        *({name: text} for name in ("title", "source") for text in TEXTS),
        {"tags": {"": ""}},
        {"title": 1e400},
    ],
    "dedup_key": TEXTS,
    "comment": ["100% %(x)s", *TEXTS],
    "id": ["settings-1", *TEXTS],
    "extra": [{"n": 2**70}, {"n": float("nan")}, deep(10), deep(400), {"\0": 1}],
    "alert_ids": [["a1"], ["a1", "a1", ""], [], "a1"],
    "discard": [True],
}


@pytest.mark.parametrize("seed", range(4))
def test_no_request_makes_the_plugin_fail(router, seed):
    """The router is strict, so a failure of the plugin raises something other than `Refused`."""
    rng, made = random.Random(seed), 0
    problem(router, "a")
    for _ in range(600):
        body = rng.choice([{}, {"match": {}, "for": "1h"}, {"source": "default", "daily": "01:00-23:00"}])
        body = body | {name: rng.choice(VALUES[name]) for name in rng.sample(sorted(VALUES), rng.randint(1, 3))}
        with suppress(Refused):
            answer = router.act("silence", body)
            made += 1
            router.clock.advance(rng.choice([0, 1, 4000]))
            if "id" in answer and rng.random() < 0.8:
                router.act("end_silence", id=answer["id"])
    router.restart()
    assert made > 50
    assert silences(router)


def test_an_end_beyond_the_calendar_is_refused(router):
    with pytest.raises(Refused, match="ends_at: expected a time between the years 1970 and 9000"):
        router.act("silence", {"match": {}, "starts_at": "8999-12-31T23:30:00Z", "for": "1h"})


def test_the_button_records_who_pressed_it(router):
    router.act("silence", alert_ids=[problem(router, "a").alert_id], by="ana")
    assert [each["created_by"] for each in silences(router)] == ["ana"]


@pytest.mark.parametrize(("fixed", "minutes_left"), [(False, 50), (True, 170)])
def test_after_a_step_back_a_length_keeps_what_is_left_and_a_fixed_end_stays(router, fixed, minutes_left):
    router.act("silence", {"match": {}} | ({"ends_at": router.clock.now + 3600} if fixed else {"for": "1h"}))
    router.clock.advance("10m")
    problem(router, "a")
    router.act("clock_step", by="-2h")
    router.clock.advance(minutes_left * 60 - 30)
    assert (problem(router, "b").verdict, router.channel.sent) == ("held", [])
    router.clock.advance(60)
    assert sorted(key for sent in router.channel.sent for key in sent.firing) == ["a", "b"]
    assert [each["state"] for each in silences(router)] == ["ended"]


@pytest.mark.parametrize("early", [True, False])
def test_a_step_back_does_not_revive_a_silence(router, early):
    made = router.act("silence", {"match": {}, "for": "1h"})
    router.clock.advance("30m" if early else "61m")
    if early:
        router.act("end_silence", id=made["id"])
    router.act("clock_step", by="-10m")
    assert problem(router, "a").verdict == "passed"


@pytest.mark.parametrize("restart", [False, True])
def test_a_skip_leaves_out_one_stretch_and_can_be_taken_back(router, restart):
    problem(router, "door")
    name = router.act("silence", dedup_key="door", daily="00:00-24:00")["id"]
    for action, state in (("skip_silence", "pending"), ("resume_silence", "active"), ("skip_silence", "pending")):
        assert router.act(action, id=name)["state"] == state
        if restart:
            router.act("restart")
        assert (problem(router, "door").verdict == "held") == (state == "active")
    router.clock.advance("24h")
    assert [(each["state"], each["resumable"]) for each in silences(router)] == [("active", False)]


def test_an_ended_silence_is_restored_only_within_its_time(router):
    name = router.act("silence", dedup_key="door", **{"for": "1h"})["id"]
    planned = silences(router)[0]["ends_at"]
    router.act("end_silence", id=name)
    router.clock.advance("30m")
    assert router.act("resume_silence", id=name)["ends_at"] == planned
    assert problem(router, "door").verdict == "held"
    router.act("end_silence", id=name)
    router.clock.advance("30m")
    with pytest.raises(Refused, match="nothing to take back"):
        router.act("resume_silence", id=name)
