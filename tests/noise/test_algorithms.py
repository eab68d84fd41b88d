import pytest

from support.timelines import act, fire, recover, told, tuned


def table(cases):
    return pytest.mark.parametrize(("settings", "timeline", "expected"), cases.values(), ids=cases)


def zoned(key, zone="garage", **fields):
    return fire(key, tags={"zone": zone}, **fields)


def device(key, parents=None, severity="critical", **fields):
    return fire(key, severity, source_ref=key, tags={"depends_on": parents} if parents else {}, **fields)


MINOR = fire("a", "warning")


@table(
    {
        "points count under a silence": (
            {},
            [(0, act("silence", match={}, for_="2m")), *[(n, MINOR) for n in (1, 2, 3)]],
            ["2m +a"],
        ),
        "too few of them still wait": (
            {},
            [(0, act("silence", match={}, for_="2m")), (1, MINOR), (300, MINOR), (400, MINOR)],
            ["6m40s +a"],
        ),
        "an error goes at once": ({}, [(0, MINOR), (5, fire("a"))], ["5s +a"]),
        "a state is confirmed already": ({}, [(0, MINOR | {"kind": "state"})], ["0s +a"]),
        "lasts filters a short error": (
            tuned(persist={"lasts": "5m"}),
            [(0, fire("a")), (0, fire("b", kind="state")), (200, recover("a"))],
            ["5m +b"],
        ),
        "lasts spares critical and messages": (
            tuned(persist={"lasts": "5m"}),
            [(0, fire("a", "critical")), (1, fire("b", kind="message"))],
            ["0s +a", "1s +b"],
        ),
        "per rule": (
            {"rules": [{"match": {"dedup_key": "a"}, "processors": {"persist": {"points": 1}}}]},
            [(0, MINOR), (1, fire("b", "warning"))],
            ["0s +a"],
        ),
    }
)
def test_persist(settings, timeline, expected):
    assert told(timeline, settings) == expected


@pytest.mark.parametrize(
    ("earlier_hours", "first_tagged"), [([], 5), ([10], 10), ([10, 0], 7), ([10, 10], 16), ([10] + [0] * 24, 5)]
)
def test_burst_compares_with_the_ewma_of_earlier_hours(hushbell_router, earlier_hours, first_tagged):
    router = hushbell_router()
    for hour, count in enumerate([*earlier_hours, 20]):
        router.channel.take()
        for number in range(count):
            router.send(**fire(f"{hour}-{number}", "critical", type="offline"))
        sent = router.channel.take()
        router.restart()
        router.clock.advance("1h")
    assert ["burst" in each.tags for each in sent] == [number >= first_tagged for number in range(1, 21)]
    assert "one wider fault" in sent[-1].body


def test_burst_counts_no_keep_alive_and_no_recovery(hushbell_router):
    router = hushbell_router()
    for _ in range(9):
        router.send(**fire("a", kind="state"))
        router.send(**recover("b"))
    router.send(**fire("c"))
    assert [each.tags for each in router.channel.sent] == [{}, {}]


@table(
    {
        "at most a window from the first": (
            {},
            [(n * 9, zoned(f"k{n}")) for n in range(8)],
            ["1m +k0 +k1 +k2 +k3 +k4 +k5 +k6", "1m13s +k7"],
        ),
        "later arrivals in one update": (
            {},
            [(0, zoned("a")), (1, zoned("b")), (20, zoned("c")), (45, zoned("d"))],
            ["11s +a +b", "1m +c +d"],
        ),
        "from any source": ({}, [(0, zoned("a", source="x")), (1, zoned("b", source="y"))], ["11s +a +b"]),
        "a missing tag matches nothing": ({}, [(0, fire("a")), (1, fire("b"))], ["0s +a", "1s +b"]),
        "a list of tags needs all": (
            tuned(common_cause={"keys": [["zone", "rack"]]}),
            [(0, zoned("a")), (1, zoned("b"))],
            ["0s +a", "1s +b"],
        ),
        "by alertname": (
            tuned(common_cause={"keys": ["alertname"]}),
            [(n, fire(k, tags={"alertname": k[0]})) for n, k in enumerate(["x1", "y1", "x2"])],
            ["11s +y1", "12s +x1 +x2"],
        ),
        "by a field": (tuned(common_cause={"keys": ["@source"]}), [(0, fire("a")), (1, fire("b"))], ["11s +a +b"]),
        "one that recovers while gathered is never told": (
            {},
            [(0, zoned("a")), (1, zoned("b")), (2, recover("b"))],
            ["11s +a"],
        ),
        "a silenced member stays out": (
            {},
            [(0, zoned("a")), (0, zoned("b")), (0, zoned("c")), (1, act("silence", dedup_key="c", for_="5m"))],
            ["10s +a +b", "5m11s +c"],
        ),
        "recoveries list who changed": (
            {},
            [*[(0, zoned(k)) for k in "abc"], (100, recover("a")), (105, recover("b")), (300, recover("c"))],
            ["10s +a +b +c", "1m55s -a -b", "5m -c"],
        ),
        "firing again cancels a waiting recovery": (
            {},
            [(0, zoned("a")), (0, zoned("b")), (100, recover("a")), (105, zoned("a"))],
            ["10s +a +b", "5m20s +a"],
        ),
        "repeats come as one": (
            {},
            [*[(0, zoned(k)) for k in "ab"], (400, zoned("a")), (405, zoned("b"))],
            ["10s +a +b", "6m55s +a +b"],
        ),
    }
)
def test_common_cause(settings, timeline, expected):
    assert told(timeline, settings) == expected


def test_a_zone_event_escalates_as_one():
    timeline = [(0, zoned("a")), (1, zoned("b")), (30, zoned("late")), (90, act("restart"))]
    assert told(timeline, until="1h") == ["11s +a +b", "1m +late", "15m11s +a +b +late !"]


def test_ten_thousand_devices_give_one_readable_notification(hushbell_router):
    router = hushbell_router()
    for number in range(10_000):
        router.send(**zoned(f"device-{number}", source_ref=f"device-{number}"))
    router.clock.advance("1m")
    (sent,) = router.channel.sent
    assert len(sent.firing) == 10_000
    assert sent.title == "🔴 Error: device-0 is broken (+9999 more · garage)"
    assert len(sent.body) < 4000
    assert "and 9950 more: http://127.0.0.1:9080" in sent.body


@table(
    {
        "no parent reports": ({}, [(0, device("cam", "nvr"))], ["10s +cam"]),
        "a chain": (
            {},
            [(0, device("cam", "nvr")), (1, device("nvr", "ups")), (2, device("ups")), (100, recover("ups"))],
            ["2s +ups", "1m40s -ups", "2m40s +nvr"],
        ),
        "several parents": (
            {},
            [(0, device("a")), (0, device("b")), (1, device("cam", "a, b")), (60, recover("a")), (200, recover("b"))],
            ["0s +a", "0s +b", "1m -a", "3m20s -b", "4m20s +cam"],
        ),
        "a cycle": (
            {},
            [(0, device("a", "b")), (1, device("b", "c")), (2, device("c", "a"))],
            ["10s +a", "11s +b", "12s +c"],
        ),
        "itself": ({}, [(0, device("a", "a"))], ["0s +a"]),
        "a warning is no parent": (
            {},
            [(0, device("nvr", severity="warning", kind="state")), (0, device("cam", "nvr"))],
            ["0s +nvr", "10s +cam"],
        ),
        "nor is a message": (
            {},
            [(0, device("nvr", kind="message")), (0, device("cam", "nvr"))],
            ["0s +nvr", "10s +cam"],
        ),
        "nor one that nobody hears of": (
            {"rules": [{"match": {"source_ref": "nvr"}, "channels": []}]},
            [(0, device("nvr")), (0, device("cam", "nvr"))],
            ["10s +cam"],
        ),
        "a silenced one is": (
            {},
            [(0, act("silence", dedup_key="nvr", for_="1h")), (0, device("nvr")), (0, device("cam", "nvr"))],
            [],
        ),
        "it no longer fits": (
            {},
            [(0, device("nvr")), (1, device("cam", "nvr")), (30, device("nvr", severity="info"))],
            ["0s +nvr", "1m30s +cam"],
        ),
        "max_hold": (
            tuned(dependency={"max_hold": "5m"}),
            [(0, device("nvr")), (1, device("cam", "nvr")), (90, device("cam", "nvr"))],
            ["0s +nvr", "5m1s +cam"],
        ),
        "a zone event is held if all of it is": (
            {},
            [
                (0, device("nvr")),
                *[(1, fire(k, tags={"zone": "z", "depends_on": "nvr"})) for k in "ab"],
                (100, recover("nvr")),
            ],
            ["0s +nvr", "1m40s -nvr", "2m40s +a +b"],
        ),
        "and told whole if not": (
            {},
            [(0, zoned("nvr", source_ref="nvr")), (1, fire("a", tags={"zone": "garage", "depends_on": "nvr"}))],
            ["11s +a +nvr"],
        ),
    }
)
def test_dependency(settings, timeline, expected):
    assert told(timeline, settings) == expected


def test_a_parent_names_the_children_that_reported_first(hushbell_router):
    router = hushbell_router()
    for event in (device("cam-1", "nvr"), device("cam-2", "nvr"), device("nvr")):
        router.send(**event)
    assert "Also covers 2: cam-1 is broken; cam-2 is broken" in router.channel.sent[0].body


def test_a_flapping_parent_cannot_hide_its_child_beyond_max_hold():
    flaps = [pair for n in range(9) for pair in ((n * 600, device("nvr")), (n * 600 + 570, recover("nvr")))]
    timeline = [flaps[0], (1, device("cam", "nvr")), *flaps[1:]]
    assert "1h1s +cam" in told(timeline, tuned(dependency={"max_hold": "1h"}), until="2h")


def test_a_dependency_postpones_an_escalation():
    timeline = [(0, device("cam", "nvr", "error")), (60, device("nvr")), ("30m", recover("nvr"))]
    assert told(timeline, until="1h") == ["10s +cam", "1m +nvr", "30m -nvr", "31m +cam !"]


def test_state_expires_when_all_is_over(hushbell_router):
    router = hushbell_router(tuned(cooldown={"backoff": True, "flap_count": 1}))
    events = [zoned("a"), zoned("b"), device("cam", "nvr"), device("nvr"), fire("x", source_ref="r"), MINOR]
    for event in events * 2:
        router.send(**event)
        router.clock.advance("4s")
    for event in events:
        router.clock.advance("1m")
        router.send(**recover(event["dedup_key"]))
    router.clock.advance("100d")
    assert router._simulation.engine.world.memory.spaces.keys() == {"_clock", "_counters", "_lanes", "_settings"}
