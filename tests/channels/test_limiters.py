"""The token bucket and the daily budget, on the virtual clock."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from hushbell import Broken, LimiterContext, Limits, Rate, Rejected, Retry, SettingsError, parse_time
from hushbell_channels.daily_budget import DailyBudget
from hushbell_channels.token_bucket import TokenBucket

NOON, DAY = parse_time("2026-01-05T12:00:00Z"), 86400
SOURCES = (f"s{number}" for number in itertools.count())
SLACK = {"type": "apprise", "url": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"}


def start(hushbell_router, timezone="UTC", **ops):
    rules = [{"match": {"source": "hushbell"}, "channels": ["spare"]}, {"channels": ["ops"]}]
    channels = {"ops": {"type": "console"} | ops, "spare": {"type": "console"}}
    return hushbell_router({"timezone": timezone, "channels": channels, "rules": rules})


def alert(router, times=1):
    for source in itertools.islice(SOURCES, times):
        router.send(source=source, title="Down", severity="critical")


def status(router):
    return router.act("channels")["items"][0]


@pytest.mark.parametrize(
    ("settings", "events", "expected"),
    [
        ({}, [0, 0, 0], [(0, 1), (0, 1), (0, 1)]),
        ({"rate_limit": "2/1m"}, [0, 0], [(0, 1), (0, 1)]),
        ({"rate_limit": "2/1m"}, [0, 0, 0, 1, 29], [(0, 1), (0, 1), (30, 3)]),
        ({"rate_limit": "2/m"}, [0, 0, 30, 31], [(0, 1), (0, 1), (30, 1), (60, 1)]),
        ({"rate_limit": "2/1m"}, [0, 600, 600, 600], [(0, 1), (600, 1), (600, 1), (630, 1)]),
        ({"rate_limit": "3/10s"}, [0, 0, 0, 0], [(0, 1), (0, 1), (0, 1), (3.33, 1)]),
        ({"rate_limit": "1/1m"}, [0, "restart", 1], [(0, 1), (60, 1)]),
        (SLACK, [0, 0, 0], [(0, 1), (1, 2)]),
        (SLACK | {"rate_limit": "100/1s"}, [0, 0], [(0, 1), (1, 1)]),
        (SLACK | {"rate_limit": "2/1m"}, [0, 0, 2], [(0, 1), (1, 1), (30, 1)]),
    ],
)
def test_token_bucket(hushbell_router, settings, events, expected):
    """`events` are seconds from the start; `expected` gives each notification's second and its number of alerts."""
    router = start(hushbell_router, **settings)
    begin = router.clock.now
    for at in events:
        if at == "restart":
            router.restart()
        else:
            router.clock.move_to(begin + at)
            alert(router)
    router.clock.advance("1h")
    assert [(round(each.at - begin, 2), len(each.alerts)) for each in router.channel.sent] == expected


@pytest.mark.parametrize(
    ("outcome", "left"), [(Retry("no"), 4), (Broken("no"), 4), (Rejected("no"), 4), (Retry("no", unsure=True), 3)]
)
def test_only_an_attempt_that_may_have_arrived_counts(hushbell_router, outcome, left):
    router = start(hushbell_router, rate_limit="5/1d", daily_budget=5)
    router.channel.answer("ops", outcome)
    alert(router)
    router.clock.advance("5s")
    assert (status(router)["queued"], status(router)["limits"]) == (0, {"tokens": left, "budget": left})


@pytest.mark.parametrize(
    ("zone", "now", "midnight"),
    [
        ("UTC", "2026-01-05T12:00:00Z", "2026-01-06T00:00:00Z"),
        ("Asia/Shanghai", "2026-01-05T12:00:00Z", "2026-01-05T16:00:00Z"),
        ("Asia/Shanghai", "2026-01-05T16:00:00Z", "2026-01-06T16:00:00Z"),
        ("Europe/Berlin", "2026-03-28T23:30:00Z", "2026-03-29T22:00:00Z"),
        ("Europe/Berlin", "2026-10-24T22:30:00Z", "2026-10-25T23:00:00Z"),
        ("America/Santiago", "2026-09-05T12:00:00Z", "2026-09-06T04:00:00Z"),
    ],
)
def test_the_budget_returns_at_local_midnight(hushbell_router, hushbell_clock, zone, now, midnight):
    hushbell_clock.move_to(now)
    router = start(hushbell_router, zone, daily_budget=2)
    alert(router, 4)
    router.restart()
    router.clock.move_to(parse_time(midnight) + 60)
    sent = [(each.at, len(each.alerts)) for each in router.channel.sent if each.channel == "ops"]
    assert sent == [(parse_time(now), 1), (parse_time(now), 1), (parse_time(midnight), 2)]


@pytest.mark.parametrize("budget", [0, 1])
def test_beyond_the_budget_the_fallback_is_used_and_the_alarm_is_raised_once(hushbell_router, budget):
    router = start(hushbell_router, daily_budget=budget, fallback="spare")
    for _ in range(3):
        alert(router)
        router.clock.advance("10m")
    told = [(each.channel, one.source == "hushbell") for each in router.channel.sent for one in each.alerts]
    assert sorted(told) == [("ops", False)] * budget + [("spare", False)] * (3 - budget) + [("spare", True)]


def test_a_recovery_counts(hushbell_router):
    router = start(hushbell_router, daily_budget=3)
    router.send(dedup_key="k", title="Down", severity="error")
    router.send(dedup_key="k", resolved=True)
    assert status(router)["limits"] == {"budget": 1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate_limit": "20"}, "rate_limit: expected a rate"),
        ({"rate_limit": "0/1m"}, "rate_limit: expected a rate"),
        ({"rate_limit": "5/0s"}, "rate_limit: expected a rate"),
        ({"daily_budget": -1}, "daily_budget"),
        ({"paid": True}, "must have a daily_budget"),
        ({"paid": True, "daily_budget": 5}, "only be in escalate_to"),
    ],
)
def test_bad_settings(hushbell_router, settings, message):
    with pytest.raises(SettingsError, match=message):
        start(hushbell_router, **settings)


class Values(dict):
    """A limiter's state, in which nothing expires."""

    def set(self, key, value, *, ttl):
        self[key] = value

    def delete(self, key):
        del self[key]

    def items(self):
        return sorted(super().items())


def contexts(limiter, limits=None, **settings):
    state, table = Values(), limiter.Settings(**settings)
    return lambda now: LimiterContext(now, datetime.fromtimestamp(now, UTC), table, limits or Limits(), state)


@pytest.mark.parametrize("step", [600, 2 * DAY])
@pytest.mark.parametrize("source", [{"rate_limit": "2/1m"}, {"limits": Limits(Rate(2, 60))}])
def test_after_the_clock_steps_back_the_next_token_takes_its_usual_time(step, source):
    bucket, at = TokenBucket(), contexts(TokenBucket, **source)
    bucket.count(at(NOON + step), 1)
    bucket.count(at(NOON + step), 1)
    assert bucket.check(at(NOON)).until == NOON + 30
    assert bucket.check(at(NOON + 30)) is None


def test_sends_under_a_fast_clock_count_today_and_not_on_the_day_that_it_showed():
    budget, at = DailyBudget(), contexts(DailyBudget, daily_budget=2)
    budget.count(at(NOON), 1)
    budget.count(at(NOON + 2 * DAY), 1)
    assert budget.check(at(NOON)).until == NOON + DAY / 2
    assert budget.status(at(NOON + 2 * DAY)) == {"budget": 2}


@pytest.mark.parametrize(("budget", "edits"), [(0, 0), (1, 0), (2, 1), (5, 4), (10, 8), (12, 9)])
def test_edits_leave_the_last_fifth_of_a_budget_and_raise_no_alarm(budget, edits):
    limiter = DailyBudget()
    ring = contexts(limiter, daily_budget=budget)(NOON)
    edit = replace(ring, editing=True)
    for _ in range(edits):
        assert limiter.check(edit) is None
        limiter.count(edit, 1)
    pause = limiter.check(edit)
    assert (pause.until, pause.alarm) == (NOON + DAY / 2, None)
    assert (limiter.check(ring) is None) == (budget > 0)
