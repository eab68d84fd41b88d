"""Whatever an action is given, it works or refuses: no plugin fails, then or later."""

import copy
import random
from contextlib import suppress

import pytest

from hushbell import Refused

ITEM = {"id": "1", "title": "t", "body": "b", "at": "2026-01-06T10:00Z", "ends_at": None, "dedup_key": "", "url": ""}
ITEM |= {"type": "", "source_ref": "", "tags": {"a": "b"}, "severity": "info", "resolved": False}
CONDITION = {"key": "k", "title": "t", "body": "b", "severity": "error", "source_ref": "r", "tags": {}, "url": ""}
GOOD = [
    ("collected", {"source": "feed", "items": [ITEM, ITEM | {"title": "u"}], "cursor": {"a": 1}, "unchanged": False}),
    ("collected", {"source": "feed", "error": "500", "retry_after": 5}),
    ("collector_turn", {"source": "feed"}),
    ("backfilled", {"source": "feed", "day": "2026-01-06", "items": [ITEM]}),
    ("accept_gap", {"source": "job", "day": "2026-01-06", "comment": "c"}),
    ("health", {"days": 90, "source": None}),
    ("seen_audit", {"since": 0, "until": "2026-02-01"}),
    ("ping", {"source": "job", "signal": "start", "rid": "r"}),
    ("ping", {"source": "job", "signal": "fail", "status": 1, "rid": "r", "body": "b"}),
    ("ping", {"source": "job", "signal": "log", "body": "b"}),
    ("round", {"source": "machine", "conditions": [CONDITION]}),
    ("round", {"source": "system-new", "conditions": [CONDITION]}),
    ("self_check", {"differences": ["d"]}),
]
ODD = [None, True, 0, -1, 0.5, 1e308, 10**30, float("nan"), float("inf"), "", " ", "\n", "%s %(x)s", "\0", "\ud800"]
ODD += ["x" * 999, "x" * 1001, "é" * 20_000, "system-" + "x" * 993, "hushbell", "job", "feed", "machine", "a/b", "*"]
ODD += ["0001-01-01", "9999-12-31", "1970-01-01T00:00:00Z", "8999-12-31T23:59:59.9999Z", "2026-01-06T00:00+23:59"]
ODD += [[], [[]], [None], [{}], {}, {"": ""}, {"a": {"b": float("nan")}}, {str(n): "v" for n in range(100)}]
ODD += ["source_quiet", "job_failed", "nonsense", "\x1b[31m"]
SOURCES = {
    "feed": {
        "collector": {"type": "feed", "url": "http://127.0.0.1:1/"},
        "expect": {"per_day": 9, "timezone": "Etc/GMT+12"},
    },
    "job": {"expect": {"cron": ["0 3 * * *", "0 15 * * *"], "as_source": True}},
    "machine": {"identity": "conditions", "conditions": ["k"]},
}


def places(value, path=()):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from places(each, (*path, key))


def spoiled(body, changes):
    body = copy.deepcopy(body)
    for (*path, last), odd in changes:
        with suppress(LookupError, TypeError):
            inner = body
            for key in path:
                inner = inner[key]
            inner[last] = copy.deepcopy(odd)
    return body


@pytest.mark.parametrize(("name", "body"), GOOD)
def test_odd_values_are_taken_or_refused(hushbell_router, name, body):
    router, rng = hushbell_router({"sources": SOURCES}), random.Random(name)
    router.clock.advance("3d")
    router.act(name, **body)
    single = [(place, odd) for place in places(body) for odd in ODD]
    for number, changes in enumerate([*([each] for each in single), *(rng.sample(single, 2) for _ in range(100))]):
        fields = spoiled(body, changes)
        for each in fields.get("items") if isinstance(fields.get("items"), list) else ():
            if isinstance(each, dict) and each.get("id") == "1":
                each["id"] = f"new {number}"
        with suppress(Refused):
            router.act(name, **fields)
        router.clock.advance("1s")
    router.restart()
    router.clock.advance("2d")
    assert len(router.act("health", days=90)["sources"]) >= len(SOURCES)
    assert "pipeline_degraded" not in [alert.type for alert in router.alerts]
    assert [entry for entry in router.audit if "Error" in str(entry)] == []
