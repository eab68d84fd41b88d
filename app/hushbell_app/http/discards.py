"""What was held or discarded in a period, by whom, and whether it can be recovered."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Any

from hushbell import Refused
from hushbell._runtime.service import Service
from hushbell._store.history import SqlHistory

_OF_EVENTS = {
    "held": "yes: an alert that is still open is told when its hold ends",
    "merged": "yes: each is counted on its alert",
    "dropped": "yes: stored, and `hushbell release` tells an open one",
    "recorded": "yes: stored, with nobody to tell",
    "refused": "no: the sender must send them again",
}
_OF_ALERTS = {
    "waiting": ("alerts delayed", "yes: they leave as a digest when the wait ends"),
    "skipped": ("alerts not sent", "no: they were out of date, and stay in the history"),
    "expired": ("alerts expired", "no: they stay in the history, and a new event opens a new alert"),
}


def _line(by: str, what: str, count: int, recoverable: str) -> dict[str, Any]:
    return {"by": by, "what": what, "count": count, "recoverable": recoverable}


def _stored(history: SqlHistory, since: float, until: float) -> list[dict[str, Any]]:
    events: Counter[tuple[str, str]] = Counter()
    for row in history.tallies(since, until):
        events[row["by"] or "core", row["verdict"]] += row["count"]
    lines = [_line(by, f"events {v}", count, _OF_EVENTS[v]) for (by, v), count in events.items() if v in _OF_EVENTS]
    for (kind, by), count in history.counts("audited_alerts", ("kind", "by"), since=since, until=until).items():
        if kind in _OF_ALERTS:
            lines.append(_line(by, _OF_ALERTS[kind][0], count, _OF_ALERTS[kind][1]))
    held = history.counts("alerts", ["held_by"], state="open", status="held")
    now = "yes: `hushbell release` tells one at once"
    return lines + [_line(by, "alerts held now", count, now) for (by,), count in held.items()]


def false_alarm_rates(history: SqlHistory, since: float, until: float) -> list[dict[str, Any]]:
    """By rule and source: the alerts that opened in a period, and how operators marked them."""
    counts = history.counts("alerts", ("rule", "source", "feedback"), since=since, until=until)
    rates = []
    for rule, source in sorted({key[:2] for key in counts}):
        unmarked, false, real = (counts.get((rule, source, mark), 0) for mark in (None, "false_alarm", "real"))
        rates.append(
            {"rule": rule, "source": source, "alerts": unmarked + false + real, "false_alarms": false, "real": real}
        )
    return rates


async def summary(service: Service, since: float, until: float) -> list[dict[str, Any]]:
    lines = await asyncio.to_thread(_stored, service.history, since, until)
    with suppress(Refused):  # the collectors' plugin may be switched off
        lines += (await service.act("seen_audit", {"since": since, "until": until}))["items"]
    return sorted(lines, key=lambda line: (line["by"], line["what"]))
