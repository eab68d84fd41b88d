"""The page of open alerts, and what operators do to alerts."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from hushbell import NotFound, Refused, Severity
from hushbell._runtime.service import Service
from hushbell._state.records import Record
from hushbell._store.rows import alert_number
from hushbell_app.web import open_alerts
from hushbell_app.web.open_alerts import ALSO_OPEN, STATUSES, A
from hushbell_app.web.visit import Problem, Visit, off_loop

MOST_AT_ONCE = 1000
_ACTIONS = ("ack", "resolve", "release", "silence", "false_alarm", "real")


def _filters(visit: Visit) -> list[Any]:
    filters = open_alerts.matching(visit.field("q"))
    columns = {"source": A.source, "rule": A.rule, "zone": A.gathering}
    filters += [column == visit.field(name) for name, column in columns.items() if visit.field(name)]
    if visit.field("severity"):
        filters.append(A.severity == Severity.parse(visit.field("severity")).value)
    if visit.field("status") in STATUSES:
        filters.append(STATUSES[visit.field("status")])
    if visit.field("under"):
        filters.append(A.held_on == alert_number(visit.field("under")))
    return filters


async def page(visit: Visit) -> Response:
    def read() -> dict[str, Any]:
        filters = _filters(visit)
        with visit.service.database.snapshot() as connection:
            cards, following = open_alerts.listing(connection, filters, visit.number("after"), visit.now)
            counts = open_alerts.counts(connection)
        return {"cards": cards, "following": following, "counts": counts, "filtered": bool(filters)}

    return await visit.render("alerts", **await off_loop(read))


def _chosen(visit: Visit) -> list[Record]:
    numbers = [alert_number(each) for each in visit.fields.getlist("alert")]
    choices: list[list[Any]] = [[A.number.in_(numbers)], [A.gathering.in_(visit.fields.getlist("zone")), ALSO_OPEN]]
    with visit.service.database.snapshot() as connection:
        found = {a.id: a for each in choices for a in open_alerts.read(connection, *each, limit=MOST_AT_ONCE + 1)}
    if len(found) > MOST_AT_ONCE:
        raise Problem("too_many", 413)
    return list(found.values())


async def act(visit: Visit) -> Response:
    action = visit.field("do")
    if action not in _ACTIONS:
        raise Refused(f"do: expected one of {', '.join(_ACTIONS)}")
    done = await apply(visit.service, action, await off_loop(_chosen, visit), length=visit.field("for") or "1h")
    return visit.redirect(visit.back, done=action if done else "nothing", n=done)


async def apply(service: Service, action: str, alerts: Sequence[Record], length: str = "1h", comment: str = "") -> int:
    """Returns how many alerts it reached. One that has closed meanwhile is passed over."""

    async def one(name: str, body: dict[str, Any], size: int = 1) -> int:
        try:
            await service.act(name, body)
        except NotFound:
            return 0
        return size

    still_open = [alert for alert in alerts if alert.state == "open"]
    if action in ("false_alarm", "real"):
        calls = [one("feedback", {"alert_id": alert.id, "label": action}) for alert in alerts]
    elif action == "silence":
        keys = defaultdict(list)
        for alert in still_open:
            keys[alert.source].append(alert.dedup_key)
        matches = [({"source": s, "dedup_key": k if k[1:] else k[0]}, len(k)) for s, k in keys.items()]
        calls = [one("silence", {"match": match, "for": length, "comment": comment}, size) for match, size in matches]
    else:
        calls = [one(action, {"alert_id": alert.id, "comment": comment}) for alert in still_open]
    return sum(await asyncio.gather(*calls))
