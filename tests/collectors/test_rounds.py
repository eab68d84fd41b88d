import random
from collections import Counter

import pytest

from hushbell import Processor, Refused, hookimpl


class Books:
    """A router whose collectors are played by the test. `stored` is every event that was taken in."""

    def __init__(self, make, clock, quotas, **collection):
        self.clock, self.stored = clock, []
        stored = self.stored

        class Recorder(Processor):
            name = "recorder"

            def on_event(self, event, ctx):
                if event.source != "hushbell":
                    stored.append((event.source, event.id))

        class Plugin:
            @hookimpl
            def hushbell_processors(self):
                return [Recorder]

        feed = {"type": "feed", "url": "http://127.0.0.1:1/"}
        sources = {name: {"collector": feed | {"quota": quota}} for name, quota in quotas.items()}
        self.router = make({"sources": sources, "collection": collection}, plugins=[Plugin()])

    def offer(self, source, ids=None, **more):
        items = [{"id": str(each), "title": f"{source} {each}"} for each in ids or ()]
        return self.router.act("collected", source=source, items=items, unchanged=ids is None, **more)

    def round(self, **listings):
        before = len(self.stored)
        for source, ids in listings.items():
            self.offer(source, ids)
        self.clock.advance("15m")
        return self.stored[before:]

    def figures(self, source):
        return next(row for row in self.router.act("sources")["items"] if row["source"] == source)

    def marks(self, source):
        return self.router._simulation.engine.world.memory.items(f"sources/seen/{source}")


@pytest.fixture
def books(hushbell_router, hushbell_clock):
    return lambda quotas, **collection: Books(hushbell_router, hushbell_clock, quotas, **collection)


def order(taken):
    return "".join(source for source, _ in taken)


def test_sources_take_turns_and_the_start_rotates(books):
    b = books(dict.fromkeys("abc", 20), round_limit=4)
    assert order(b.round(a=range(50), b=range(50), c=range(50))) == "abca"
    assert order(b.round(a=None, b=None, c=None)) == "bcab"
    assert order(b.round(a=None, b=None, c=None)) == "cabc"


def test_a_limit_below_the_number_of_sources_serves_the_unserved_first(books):
    b = books(dict.fromkeys("abcde", 20), round_limit=2)
    listings = dict.fromkeys("abcde", range(9))
    assert [order(b.round(**listings)) for _ in range(4)] == ["ab", "cd", "ea", "bc"]


def test_a_quota_leaves_the_rest_of_the_round_to_others(books):
    b = books({"a": 1, "b": 20}, round_limit=5)
    assert order(b.round(a=range(9), b=range(9))) == "abbbb"


def test_what_was_cut_is_taken_after_it_has_left_the_feed_and_while_the_source_fails(books):
    b = books({"a": 2})
    b.round(a=range(5))
    b.router.restart()
    b.round(a=[])
    b.router.act("collected", source="a", error="the server answered 500")
    b.round()
    assert b.stored == [("a", str(n)) for n in range(5)]


def test_the_figures_and_the_audit(books):
    b = books({"a": 2})
    b.round(a=range(5))
    b.round(a=range(6))
    figures = {"offered": 8, "taken": 4, "deferred": 3, "already_seen": 2, "waiting": 2}
    assert b.figures("a").items() >= figures.items()
    audit = b.router.act("seen_audit", since=b.clock.now - 3600, until=b.clock.now)["items"]
    assert [(row["by"], row["count"]) for row in audit] == [("seen:a", 2), ("seen:a", 3)]
    assert b.router.act("seen_audit", since=b.clock.now + 3600) == {"items": []}


def test_marks_expire_but_not_while_the_item_is_listed(books):
    b = books({"a": 20}, seen_for="2d")
    b.round(a=["stays", "leaves"])
    b.round(a=["stays"])
    b.clock.advance("1d")
    b.round(a=None)
    assert len(b.marks("a")) == 2
    b.clock.advance("30d")
    assert b.round(a=["stays", "leaves"]) == [("a", "leaves")]


def test_a_full_queue_refuses_items_unmarked_and_keeps_the_cursor(books):
    b = books({"a": 2}, max_waiting=3)
    assert b.offer("a", range(5), cursor={"etag": "1"}) == {"cursor": {}, "waiting": 3}
    assert [alert.type for alert in b.router.alerts] == ["source_overflow"]
    b.round()
    assert b.offer("a", range(5), cursor={"etag": "1"})["cursor"] == {"etag": "1"}
    b.round(), b.round(a=None)
    assert b.stored == [("a", str(n)) for n in range(5)]
    assert "source_overflow" not in [alert.type for alert in b.router.alerts]


def test_a_backlog_is_one_digest_and_news_does_not_wait_for_it(books, hushbell_channel):
    b = books({"a": 10})
    b.round(a=range(25))
    assert hushbell_channel.take() == []
    b.round(a=[*range(25), "news"])
    assert [sent.firing for sent in hushbell_channel.take()] == [["a/news"]]
    b.round(a=None)
    [digest] = hushbell_channel.take()
    assert sorted(digest.firing) == sorted(f"a/{n}" for n in range(25))


def test_a_long_backlog_gives_one_digest_for_each_max_hold(books, hushbell_channel):
    b = books({"a": 1})
    for _ in range(10):
        b.round(a=range(10))
    assert [len(sent.firing) for sent in hushbell_channel.sent] == [4, 4, 2]


@pytest.mark.parametrize("own", ["waiting", "true", "team-a"])
def test_an_items_own_tag_backlog_decides_nothing(books, hushbell_channel, own):
    b = books({"a": 1})
    items = [{"id": name, "title": name, "tags": {"backlog": own}} for name in ("old", "older", "new")]
    for listed, told in (2, []), (2, [["a/old", "a/older"]]), (3, [["a/new"]]):
        b.router.act("collected", source="a", items=items[:listed])
        b.clock.advance("5m")
        assert [sorted(sent.firing) for sent in hushbell_channel.take()] == told
    assert [alert.tags["backlog"] for alert in b.router.alerts] == [own.replace("waiting", "true")] * 2 + [own]


def test_a_rule_can_record_backlogs_only(hushbell_router):
    rule = {"match": {"tags": {"backlog": ["waiting", "true"]}}, "channels": []}
    router = hushbell_router({"rules": [rule], "sources": {"a": {"collector": {"type": "command", "command": ["x"]}}}})
    for name in "old", "new":
        router.act("collected", source="a", items=[{"id": name, "title": name}])
        router.clock.advance("2h")
    assert (len(router.alerts), [sent.firing for sent in router.channel.sent]) == (2, [["a/new"]])


def test_a_failing_collector_raises_its_own_alert_and_recovers(books, hushbell_channel):
    b = books({"a": 1}, alert_after=2)
    b.router.act("collected", source="a", error="the server answered 500")
    assert hushbell_channel.sent == []
    b.router.act("collected", source="a", error="the server answered 500")
    b.round(a=[])
    failing, recovered = hushbell_channel.sent
    assert "answered 500" in failing.body
    assert failing.firing == recovered.resolved == ["hushbell/collector_failing/a"]


def test_items_without_ids_and_with_one_title_stay_apart(books):
    b = books({"a": 20})
    items = [{"title": "Filing", "url": f"https://example.org/{n}"} for n in (1, 2, 2)]
    for _ in range(2):
        b.router.act("collected", source="a", items=items)
        b.round()
    assert len(b.router.alerts) == len(b.stored) == 2


def test_a_listing_with_a_bad_item_changes_nothing(books):
    b = books({"a": 20})
    with pytest.raises(Refused, match="title"):
        b.router.act("collected", source="a", items=[{"title": "fine"}, {"id": "1"}])
    assert b.figures("a")["offered"] == 0


@pytest.mark.parametrize("seed", range(25))
def test_nothing_is_marked_that_was_not_stored_and_nobody_starves(books, seed):
    rng = random.Random(seed)
    quotas = {name: rng.choice([1, 2, 5, 40]) for name in rng.sample("abcdefg", rng.randint(1, 7))}
    limit = rng.choice([1, 2, 3, 7, 30])
    b = books(quotas, round_limit=limit)
    volumes, published = {name: rng.choice([0, 1, 3, 8]) for name in quotas}, Counter()
    offered, passed_over = set(), Counter()
    for number in range(10_000):
        asked = [name for name in rng.sample(list(quotas), len(quotas)) if rng.random() < 0.8]
        for name in asked:
            published[name] += rng.randint(0, volumes[name]) if number < 12 else 0
            window = list(range(published[name]))[-rng.randint(1, 12) :] if number < 12 else []
            b.offer(name, rng.sample(window, len(window)))
            offered |= {(name, str(each)) for each in window}
            if rng.random() < 0.05:
                b.router.restart()
        due = [name for name in asked if b.figures(name)["waiting"]]
        taken = Counter(source for source, _ in b.round())
        assert taken.total() <= limit and all(count <= quotas[name] for name, count in taken.items())
        for name in quotas:
            passed_over[name] = 0 if taken[name] else passed_over[name] + (name in due)
            assert passed_over[name] <= (len(quotas) - 1) // limit
            assert len(b.marks(name)) == sum(source == name for source, _ in b.stored)
        if number >= 12 and len(b.stored) >= len(offered):
            break
    assert sorted(b.stored) == sorted(offered)
