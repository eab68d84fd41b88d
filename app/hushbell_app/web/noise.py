"""The noise funnel: what came in, what each processor kept back, and what went out."""

from collections import Counter
from typing import Any

import sqlalchemy as sa
from starlette.responses import Response

from hushbell._store import schema as t
from hushbell_app.http.discards import false_alarm_rates
from hushbell_app.web.story import chain
from hushbell_app.web.visit import Visit, off_loop

PERIODS = {"24h": (24, 1), "7d": (28, 6), "30d": (30, 24)}  # bars, and hours in each
_SOURCES, _RULES = 10, 30

T, N = t.tallies.c, t.notifications.c
_EVENTS = sa.cast(sa.func.coalesce(sa.func.sum(T["count"]), 0), sa.BigInteger)


def _bars(connection: sa.Connection, starts: range) -> list[dict[str, int]]:
    bars = [{"at": start * 3600, "events": 0, "sent": 0} for start in starts]
    hour = (sa.cast(N.at, sa.BigInteger) // 3600).label("hour")
    by_hour = {
        "events": sa.select(T.hour, _EVENTS).where(T.hour >= starts[0]).group_by(T.hour),
        "sent": sa.select(hour, sa.func.count()).where(N.at >= starts[0] * 3600, N.status == "sent").group_by(hour),
    }
    for name, query in by_hour.items():
        for when, count in connection.execute(query):
            bars[min((when - starts[0]) // starts.step, len(bars) - 1)][name] += count
    return bars


def _stages(connection: sa.Connection, since: int, order: list[str]) -> list[tuple[str, int]]:
    """How many events each processor stopped, in the chain's order, and then those that ended otherwise."""
    stopped = Counter(dict.fromkeys(order, 0))
    query = sa.select(T.verdict, T.by, _EVENTS).where(T.hour >= since, T.verdict != "passed")
    for verdict, by, count in connection.execute(query.group_by(T.verdict, T.by).order_by(T.verdict, T.by)):
        stopped[by if by and verdict not in ("recorded", "refused") else f":{verdict}"] += count
    return list(stopped.items())


def _noisiest(connection: sa.Connection, since: int) -> list[Any]:
    passed = sa.cast(sa.func.sum(sa.case((T.verdict == "passed", T["count"]), else_=0)), sa.BigInteger)
    query = sa.select(T.source, _EVENTS.label("events"), passed.label("passed")).where(T.hour >= since)
    return list(connection.execute(query.group_by(T.source).order_by(sa.desc("events"), T.source).limit(_SOURCES)))


def _false_alarms(rates: list[dict[str, Any]]) -> list[tuple[str, Counter[str]]]:
    by_rule: dict[str, Counter[str]] = {}
    for row in rates:
        by_rule.setdefault(row["rule"], Counter()).update({n: row[n] for n in ("alerts", "false_alarms", "real")})
    return sorted(by_rule.items(), key=lambda rule: (-rule[1]["false_alarms"], -rule[1]["alerts"]))[:_RULES]


async def page(visit: Visit) -> Response:
    period = visit.field("period") if visit.field("period") in PERIODS else "24h"
    count, hours = PERIODS[period]
    end = int(visit.now // 3600) + 1
    since = end - count * hours

    def read() -> dict[str, Any]:
        with visit.service.database.snapshot() as connection:
            found = {
                "bars": _bars(connection, range(since, end, hours)),
                "stages": _stages(connection, since, chain(visit.config)),
                "sources": _noisiest(connection, since),
            }
        return found | {"rules": _false_alarms(false_alarm_rates(visit.service.history, since * 3600, end * 3600))}

    return await visit.render("noise", period=period, **await off_loop(read))
