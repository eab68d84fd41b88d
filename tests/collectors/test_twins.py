"""Different items under one id."""

import random

import pytest

from hushbell_plugins.collectors._ledger import mark_of

FEED = {"type": "feed", "url": "http://127.0.0.1:1/"}


@pytest.fixture
def router(hushbell_router):
    return hushbell_router({"sources": {"s": {"collector": FEED}}})


def item(title, **fields):
    return {"id": "g", "title": title, **fields}


def taken(router, items):
    """The titles of the alerts that a listing opens."""
    before = {alert.id for alert in router.alerts}
    router.act("collected", source="s", items=[item(each) if isinstance(each, str) else each for each in items])
    router.clock.advance("15m")
    return "".join(sorted(alert.title for alert in router.alerts if alert.id not in before and alert.source == "s"))


@pytest.mark.parametrize(
    ("listings", "arrivals"),
    [
        ("abc abc cba b a", ["abc", "", "", "", ""]),
        ("a ab b c", ["a", "b", "", "c"]),
        ("a ba", ["a", "b"]),
        ("aab", ["ab"]),
        ("a bc", ["a", "bc"]),
        ("a e ef", ["a", "", "f"]),  # e is an edit of a
    ],
)
def test_each_arrives_once(router, listings, arrivals):
    for listing, expected in zip(listings.split(), arrivals, strict=True):
        assert taken(router, listing) == expected, listing
        router.restart()


@pytest.mark.parametrize("other", [{"body": "b"}, {"url": "https://example.org/"}, {"at": 5}, {"tags": {"a": "b"}}])
def test_any_difference_tells_them_apart(router, other):
    assert taken(router, [item("a", id="g" * 1000), item("a", id="g" * 1000, **other)]) == "aa"


def test_a_backfill_takes_them_all_and_the_next_listing_none(hushbell_router):
    router = hushbell_router({"sources": {"s": {"collector": FEED, "expect": {"per_day": 3}}}})
    router.clock.advance("2d")
    answer = router.act("backfilled", source="s", day="2026-01-06", items=[item(title) for title in "abc"])
    assert (answer["status"], answer["taken"], taken(router, "cba")) == ("backfilled", 3, "")


def test_a_mark_of_the_first_release_holds(router):
    def as_first_release():
        router._simulation.engine.world.memory.put("sources/seen/s", mark_of("g"), b"true")

    assert taken(router, "b") == "b"
    as_first_release()
    assert taken(router, "b") == ""
    as_first_release()
    assert (taken(router, "abc"), taken(router, "cba")) == ("ac", "")


@pytest.mark.parametrize(
    ("dates", "arrivals"),
    [(["01-01", "01-02", "01-03"], "ab"), (["01-01", "01-06", "01-07"], "bc"), ([None] * 3, "abc")],
)
def test_a_mark_of_the_first_release_whose_alert_has_expired(router, dates, arrivals):
    taken(router, [])
    router._simulation.engine.world.memory.put("sources/seen/s", mark_of("g"), b"true")
    router.clock.advance("3d")
    items = [item(title, at=day and f"2026-{day}") for title, day in zip("abc", dates, strict=True)]
    assert (taken(router, items), taken(router, items)) == (arrivals, "")


@pytest.mark.parametrize("seed", range(15))
def test_none_is_lost_or_repeated_through_quotas_and_a_full_queue(hushbell_router, seed):
    rng = random.Random(seed)
    sources = {"s": {"collector": FEED | {"quota": rng.randint(1, 4)}}}
    router = hushbell_router({"sources": sources, "collection": {"max_waiting": rng.choice([1, 3, 100])}})
    items = [item(title, id=rng.choice("gh"), at=rng.randint(1, 9)) for title in "abcdefghijkl"]
    arrived = "".join(taken(router, rng.sample(items, len(items))) for _ in range(14))
    arrived += "".join(taken(router, rng.sample(items, rng.randint(1, 3))) for _ in range(10))
    assert "".join(sorted(arrived)) == "abcdefghijkl"
