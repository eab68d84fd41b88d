"""The routes under `/api/v1` that read the history and act on alerts."""

import asyncio
import time
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from hushbell import Call, NotFound, Page, Route, Severity, Time
from hushbell_app.http import discards
from hushbell_app.http.own import Json, Query, Worded, actor, example, own

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service

Word = str | None
Moment = Annotated[Time | None, WithJsonSchema({"type": "string", "description": "RFC 3339, or Unix seconds"})]


class Period(Query):
    since: Moment = None
    until: Moment = None


class _WordedPeriod(Period, Worded):
    pass


class _Paging(_WordedPeriod):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Word = None
    order: Literal["newest", "oldest"] = "newest"


class _Alerts(_Paging):
    state: Literal["open", "closed", "resolved", "expired"] | None = None
    source: Word = None
    dedup_key: Word = None
    severity: Annotated[Severity | None, WithJsonSchema({"enum": [str(each) for each in Severity]})] = None
    rule: Word = None
    held_by: Word = None
    feedback: Word = None
    q: Word = None


class _Events(_Paging):
    source: Word = None
    alert_id: Word = None
    dedup_key: Word = None
    verdict: Literal["passed", "held", "merged", "dropped", "recorded", "refused"] | None = None
    by: Word = None


class _Notifications(_Paging):
    channel: Word = None
    alert_id: Word = None
    status: Literal["sending", "retrying", "sent", "replaced", "rejected"] | None = None


class _Audit(_Paging):
    kind: Word = None
    by: Word = None
    alert_id: Word = None


class _Sample(Query):
    rule: Word = None
    source: Word = None
    limit: int = Field(default=10, ge=1, le=1000)


def _listing(page: Page[Any]) -> Json:
    return {"items": page.items, "next": page.next}


def _no_alert(alert_id: str) -> NotFound:
    return NotFound('no alert "%(id)s"', id=alert_id[:64])


@own("GET /api/v1/alerts", "List alerts", query=_Alerts)
def alerts(hub: "Service", call: Call, **filters: Any) -> Json:
    page = hub.history.alerts(**filters)
    heard = hub.history.heard([alert.id for alert in page.items])
    return {"items": [a.to_json() | {"heard": heard.get(a.id, [])} for a in page.items], "next": page.next}


@own("GET /api/v1/events", "List events with their verdicts", query=_Events)
def events(hub: "Service", call: Call, **filters: Any) -> Json:
    return _listing(hub.history.events(**filters))


@own("GET /api/v1/notifications", "List notifications with their deliveries", query=_Notifications)
def notifications(hub: "Service", call: Call, **filters: Any) -> Json:
    return _listing(hub.history.notifications(**filters))


@own("GET /api/v1/audit", "List audit entries", query=_Audit)
def audit(hub: "Service", call: Call, **filters: Any) -> Json:
    return _listing(hub.history.audit(**filters))


@own("GET /api/v1/audit/summary", "What each gate, limiter and seen set kept back in a period", query=_WordedPeriod)
async def audit_summary(hub: "Service", call: Call, since: float | None, until: float | None) -> Json:
    end = until or time.time() + 1
    return {"items": await discards.summary(hub, end - 86400 if since is None else since, end), "next": None}


@own("GET /api/v1/feedback/rates", "The false-alarm rate by rule and source", query=Period)
def false_alarm_rates(hub: "Service", call: Call, since: float | None, until: float | None) -> Json:
    found = discards.false_alarm_rates(hub.history, since or 0, until or time.time() + 1)
    marked = [row["false_alarms"] + row["real"] for row in found]
    items = [row | {"rate": row["false_alarms"] / n if n else None} for row, n in zip(found, marked, strict=True)]
    return {"items": items, "next": None}


@own("GET /api/v1/feedback/sample", "A random sample of alerts that nobody has marked", query=_Sample)
def feedback_sample(hub: "Service", call: Call, **filters: Any) -> Json:
    page = hub.history.alerts(feedback="unmarked", order="random", **filters)
    return {"items": [alert.to_json() for alert in page.items], "next": None}


@own("GET /api/v1/alerts/{alert_id}", "One alert with its story", query=Worded)
def story(hub: "Service", call: Call) -> Json:
    alert_id = call.request.path_params["alert_id"]
    if (found := hub.history.story(alert_id)) is None:
        raise _no_alert(alert_id)
    return found | {"heard": hub.history.heard([alert_id]).get(alert_id, [])}


def _acting(action: str, summary: str, **body: Any) -> Route:
    """Make the route of a responder's action on an alert. It reads a body only if `body` gives an example."""

    async def act(hub: "Service", call: Call) -> Json:
        return await hub.act(action, (call.json() if body else {}) | call.request.path_params, by=actor(call))

    described = {"requestBody": example(**body)} if body else {}
    return own(f"POST /api/v1/alerts/{{alert_id}}/{action}", summary, "responder", Query, **described)(act)


@own(
    "POST /api/v1/alerts/{alert_id}/feedback",
    "Mark an alert as false or real",
    "admin",
    requestBody=example(label="false_alarm"),
)
async def feedback(hub: "Service", call: Call) -> Json:
    body = call.json() | call.request.path_params
    if await asyncio.to_thread(hub.history.alert, body["alert_id"]) is None:
        raise _no_alert(body["alert_id"])
    if isinstance(body.get("false_alarm"), bool):
        body["label"] = "false_alarm" if body.pop("false_alarm") else "real"
    return await hub.act("feedback", body, by=actor(call))


@own("GET /api/v1/channels", "List channels with their health", query=Worded)
async def channels(hub: "Service", call: Call) -> Json:
    return await hub.act("channels", {})


@own("POST /api/v1/channels/{name}/test", "Send a test notification", "admin", Worded)
async def test_channel(hub: "Service", call: Call) -> Json:
    return await hub.test_channel(call.request.path_params["name"], by=actor(call))


ROUTES = (
    *(alerts, events, notifications, audit, audit_summary, false_alarm_rates, feedback_sample, story),
    _acting("ack", "Acknowledge an alert", comment="On it", **{"for": "1h"}),
    _acting("unack", "Take an acknowledgement back", comment="Not mine"),
    _acting("note", "Add a note to an alert", text="Fuse replaced"),
    _acting("resolve", "Resolve an alert", comment="Fixed"),
    _acting("release", "Tell a held alert now"),
    *(feedback, channels, test_channel),
)
