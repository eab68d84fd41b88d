"""No wait outlasts its own length when a clock that was fast is put right."""

import pytest

BACK = "-2d"


@pytest.mark.parametrize("expect", [{"every": "1h", "grace": "10m"}, {"cron": "0 * * * *", "grace": "10m"}])
@pytest.mark.parametrize("before", ["nothing", "a ping", "downtime"])
def test_a_source_is_missed_in_time(hushbell_router, expect, before):
    router = hushbell_router({"sources": {"s": {"expect": expect}}})
    if before == "a ping":
        router.act("ping", source="s")
    elif before == "downtime":
        router.act("alive")
        router.restart("5h")
    router.act("clock_step", by=BACK)
    router.clock.advance("69m")
    assert router.alerts == []
    router.clock.advance("1m")
    assert [alert.type for alert in router.alerts] == ["source_quiet"]


@pytest.mark.parametrize("expect", [{"every": "1h"}, {"cron": "0 3 * * *"}, {"per_day": 1}])
def test_a_quiet_source_does_not_recover_by_it(hushbell_router, expect):
    router = hushbell_router({"sources": {"s": {"expect": expect}}})
    router.act("ping", source="s")
    router.clock.advance("37h")
    router.act("clock_step", by=BACK)
    router.restart()
    assert [bool(sent.firing) for sent in router.channel.sent] == [True]
    router.act("ping", source="s")
    assert router.alerts == []


def test_a_run_is_stuck_in_time_and_has_no_negative_length(hushbell_router):
    router = hushbell_router({"sources": {"s": {}}})
    router.act("ping", source="s", signal="start")
    router.act("clock_step", by=BACK)
    router.clock.advance("1h")
    assert [alert.body for alert in router.alerts] == ["It started 1h ago (expect.grace)."]


def test_retry_after_keeps_its_length(hushbell_router):
    router = hushbell_router({"sources": {"s": {"collector": {"type": "feed", "url": "http://127.0.0.1:1/"}}}})
    router.act("collected", source="s", error="429", retry_after=600)
    router.act("clock_step", by=BACK)
    assert router.act("collector_turn", source="s") == {"wait": 600}
    router.clock.advance("10m")
    assert router.act("collector_turn", source="s") == {"wait": 0}


def test_a_backlog_is_held_no_longer_than_max_hold(hushbell_router):
    router = hushbell_router(
        {"sources": {"s": {"collector": {"type": "feed", "url": "http://127.0.0.1:1/", "quota": 1}}}}
    )
    for step in BACK, BACK:
        router.act("collected", source="s", items=[{"title": title} for title in "abc"])
        router.clock.advance("1m")
        router.act("clock_step", by=step)
    router.clock.advance("1h")
    assert sum(len(sent.firing) for sent in router.channel.sent) == 2


def test_a_missing_condition_closes_within_its_grace(hushbell_router):
    router = hushbell_router({"sources": {"m": {"identity": "conditions", "conditions": ["a"], "grace": "1h"}}})
    router.act("round", source="m", conditions=[{"key": "a"}])
    router.act("round", source="m", conditions=[])
    router.act("clock_step", by=BACK)
    router.clock.advance("59m")
    assert len(router.alerts) == 1
    router.clock.advance("1m")
    assert router.alerts == []
