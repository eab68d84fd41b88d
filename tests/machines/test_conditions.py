import random

import pytest

from hushbell import Refused, Severity
from hushbell_plugins.machines.rounds import read_round

SOURCE = {"identity": "conditions", "conditions": ["a", "b", "c", "stale:*"], "grace": "1h"}


@pytest.fixture
def router(hushbell_router):
    return hushbell_router({"sources": {"m": SOURCE, "other": SOURCE}})


def report(router, *keys, source="m"):
    return router.act("round", source=source, conditions=[{"key": key} for key in keys])


def open_keys(router):
    return {alert.dedup_key for alert in router.alerts}


def test_an_empty_round_closes_only_its_own_source_after_the_grace(router):
    report(router, "a")
    report(router, "a", source="other")
    missing = report(router)["missing"]
    assert missing == [{"alert_id": "a1", "dedup_key": "m/a", "closes_at": "2026-01-05T13:00:00Z"}]
    router.clock.advance("59m")
    assert report(router)["missing"] == missing
    router.clock.advance("1m")
    assert open_keys(router) == {"other/a"}
    assert "stopped finding it" in router.channel.sent[-1].body


def test_the_open_set_follows_random_rounds_and_restarts(router):
    chance, missing_since = random.Random(8), {}
    for _ in range(400):
        seen = [key for key in "abc" if chance.random() < 0.3]
        report(router, *seen)
        now = router.clock.now
        missing_since = {key: since or now for key, since in missing_since.items()} | dict.fromkeys(seen)
        if chance.random() < 0.2:
            router.restart()
        router.clock.advance(chance.choice(["10m", "30m", "1h", "3h"]))
        missing_since = {k: since for k, since in missing_since.items() if not since or router.clock.now < since + 3600}
        assert open_keys(router) == {f"m/{key}" for key in missing_since}


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"type": "a"}, "a"),
        ({"title": "x", "dedup_key": "a"}, "a"),
        ({"title": "x", "dedup_key": "m/a"}, "a"),
        ({"type": "a", "source_ref": "db"}, "a"),
        ({"type": "stale", "source_ref": "db"}, "stale:db"),
    ],
)
def test_a_plain_event_brings_a_missing_condition_back(router, fields, key):
    report(router, key)
    report(router)
    assert router.send(source="m", **fields).alert_id == "a1"
    router.clock.advance("2h")
    assert open_keys(router) == {f"m/{key}"}


def test_an_unregistered_key_is_tagged_told_and_warned_of(router):
    answer = report(router, "stale:db", "new")
    assert answer["warnings"] == ['the key "new" is not registered; add it to sources.m.conditions']
    assert [alert.tags.get("unregistered") for alert in router.alerts] == [None, "true"]
    assert {key for sent in router.channel.sent for key in sent.firing} == {"m/stale:db", "m/new"}


def test_of_a_repeated_key_the_most_severe_counts(router):
    conditions = [{"key": "a", "severity": level} for level in ("info", "error", "warning")]
    assert len(router.act("round", source="m", conditions=conditions)["warnings"]) == 1
    assert [(alert.severity, alert.dedup_count) for alert in router.alerts] == [(Severity.ERROR, 1)]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "conditions: Field required"),
        ({"conditions": None}, "conditions"),
        ({"conditions": {}}, "conditions"),
        ({"conditions": ""}, "conditions"),
        ({"condition": []}, 'did you mean "conditions"'),
        ({"conditions": [{"key": "b"}, {"title": "x"}]}, r"conditions\[1\].key"),
        ({"conditions": [{"key": "b"}, {"key": " "}]}, r"conditions\[1\].key"),
        ({"conditions": [{"key": True}]}, r"conditions\[0\].key"),
        ({"conditions": [{"key": "b"}, {"key": "c", "body": []}]}, r"conditions\[1\].body"),
        ({"conditions": [{"key": "k" * 1000}]}, "limit of 1000"),
        ({"conditions": [{"key": "b"}] * 5001}, "5000"),
    ],
)
def test_a_malformed_round_changes_nothing(router, body, message):
    report(router, "a")
    with pytest.raises(Refused, match=message):
        router.act("round", {"source": "m", **body})
    router.clock.advance("2h")
    assert open_keys(router) == {"m/a"}


def test_a_round_from_another_kind_of_source_shows_the_settings(router):
    with pytest.raises(Refused, match=r'\[sources.nvr\]\nidentity = "conditions"\nconditions = \["a"\]'):
        report(router, "a", source="nvr")


def test_an_admitted_source_loses_no_round(hushbell_router):
    router = hushbell_router({"machines": {"unregistered": "fingerprint"}})
    assert "nothing closes" in report(router, "a", "b", source="system-new")["warnings"][0]
    assert len(router.alerts) == 2


@pytest.mark.parametrize(
    ("data", "conditions"),
    [
        (b"a: Disk: full\n", [("a", "Disk: full")]),
        (b"\xef\xbb\xbf\r\n stale:db : Late \r\n\r\nb:\r\n", [("stale:db", "Late"), ("b", "")]),
        ("a：写入被拒".encode(), [("a", "写入被拒")]),
        (b" []\n", []),
        (b'[{"key": "a", "title": "x"}]', [("a", "x")]),
        (b'{"source": "m", "conditions": [{"key": "a", "title": "x"}]}', [("a", "x")]),
    ],
)
def test_report_reads_lines_and_json(data, conditions):
    assert read_round(data, "m") == {"source": "m", "conditions": [{"key": k, "title": t} for k, t in conditions]}


def test_a_bad_byte_loses_no_round():
    assert read_round(b"a: f\xfcr", "m")["conditions"] == [{"key": "a", "title": "f\ufffdr"}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"a: x\nTraceback (most recent call last):\n", "line 2"),
        (b'[{"key": "a"', "not valid JSON"),
        (b'{"source": "other", "conditions": []}', "another source"),
        ("a: x".encode("utf-16"), "UTF-8"),
        pytest.param(b"a: x\n" * 2**20, "4 MiB", id="large"),
    ],
)
def test_report_refuses_what_is_no_round(data, message):
    with pytest.raises(Refused, match=message):
        read_round(data, "m")
