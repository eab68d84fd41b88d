"""What the buttons on alerts do, and to which alerts."""

import asyncio
from typing import Any

from starlette.responses import Response

from hushbell import Alert, History, Reason, Refused
from hushbell_app.web import choices
from hushbell_app.web.buttons import plugin_buttons
from hushbell_app.web.visit import PageVisit

_READ_AT_ONCE = 1000
_LONGEST_NOTE = 4000
_ACTIONS = ("ack", "unack", "resolve", "reopen", "release", "note")
_MARKS = ("false_alarm", "real")
_NOTHING = Reason("Nothing changed: no open alert was chosen.")
_ALREADY = Reason("Nothing changed: that was so already.")
_TOO_LATE = Reason("Nothing changed: its source has spoken since, or it was resolved too long ago.")


def _chosen(visit: PageVisit) -> list[Alert]:
    ids = choices.unpack(visit.fields.getlist("alert"))
    parts = (ids[start : start + _READ_AT_ONCE] for start in range(0, len(ids), _READ_AT_ONCE))
    return [alert for part in parts for alert in visit.hub.history.alerts(alert_id=part, limit=_READ_AT_ONCE).items]


async def act(visit: PageVisit) -> Response:
    action, buttons = visit.field("do"), plugin_buttons(visit.config)
    if action not in (known := (*_ACTIONS, *buttons, *_MARKS, "unmark")):
        raise Refused("%(field)s: expected one of %(names)s", field="do", names=", ".join(known))
    alerts = await visit.read(_chosen, visit)
    if action in (*_MARKS, "unmark"):
        return await _mark(visit, action, [alert.id for alert in alerts])
    if action == "reopen":
        ids = await visit.read(_not_heard_from, visit.hub.history, alerts)
        answer = await visit.act(action, {"alert_ids": ids})
        return visit.redirect(visit.back, done=answer["text"] if answer["items"] else _TOO_LATE)
    if action == "note" and alerts:
        return await _add_note(visit, [alert.id for alert in alerts])
    if not any(alert.state == "open" for alert in alerts):
        return visit.redirect(visit.back, done=_NOTHING)
    body: dict[str, Any] = {"alert_ids": [alert.id for alert in alerts if alert.state == "open"]}
    if action in buttons:
        length = {"for": visit.field("for")} if buttons[action].timed and visit.field("for") else {}
        return visit.redirect(visit.back, done=(await visit.act(action, body | length)).get("text") or Reason("Done."))
    if action == "ack" and visit.field("ack_for"):
        body["for"] = visit.field("ack_for")
    changed = (await visit.act(action, body))["items"]
    taken_before = {alert.id for alert in alerts if alert.acknowledged and action == "ack"}
    opposite, undone = {"ack": "unack", "resolve": "reopen"}.get(action), set(changed) - taken_before
    undo = ("alerts", {"do": opposite, "alert": choices.pack(undone)}) if opposite and undone else None
    return visit.redirect(visit.back, done=_done(action, len(changed)), undo=undo)


def _not_heard_from(history: History, alerts: list[Alert]) -> list[str]:
    """Leave out the problems whose source has spoken since they closed: nothing would end one that has recovered."""
    since = min((alert.closed_at for alert in alerts if alert.closed_at), default=None)
    heard = history.counts("events", ("source", "dedup_key"), since=since) if since else {}
    return [alert.id for alert in alerts if alert.kind == "message" or (alert.source, alert.dedup_key) not in heard]


async def _add_note(visit: PageVisit, ids: list[str]) -> Response:
    """Add a note, even if its alert has closed while it was typed."""
    if not 0 < len(text := visit.field("text").replace("\r\n", "\n")) <= _LONGEST_NOTE:
        raise Refused("A note needs some text, of at most %(count)s characters.", count=_LONGEST_NOTE)
    noted = (await visit.act("note", {"alert_ids": ids, "text": text}))["items"]
    if closed := sorted(set(ids) - set(noted)):
        await visit.act("_note_closed", {"alert_ids": closed, "text": text})
    return visit.redirect(visit.back, done=Reason("The note is added."))


async def _mark(visit: PageVisit, action: str, ids: list[str]) -> Response:
    """`unmark` puts back the marks that the form lists under their names, and takes away all others."""
    visit.require("admin")
    before = await visit.read(visit.hub.history.marks, ids)
    earlier = {each: mark for mark in _MARKS for each in choices.unpack(visit.fields.getlist(mark))}
    wanted = {each: earlier.get(each) if action == "unmark" else action for each in ids}
    changed = [each for each in ids if before.get(each) != wanted[each]]
    # Each is safe to repeat, so it needs no key against being sent twice.
    bodies = ({"alert_id": each, "label": wanted[each]} for each in changed)
    await asyncio.gather(*(visit.hub.act("feedback", body, by=visit.actor.name) for body in bodies))
    marks = {mark: choices.pack([each for each in changed if before.get(each) == mark]) for mark in _MARKS}
    form = {"do": "unmark", "alert": choices.pack(changed), **marks}
    undo = ("alerts", form) if changed and action != "unmark" else None
    return visit.redirect(visit.back, done=_done(action, len(changed)) if ids else _NOTHING, undo=undo)


def _done(action: str, count: int) -> str:
    one, several = {
        "ack": (Reason("Acknowledged 1 alert."), Reason("Acknowledged %(n)s alerts.", n=count)),
        "unack": (Reason("It needs attention again."), Reason("%(n)s alerts need attention again.", n=count)),
        "resolve": (Reason("Resolved 1 alert."), Reason("Resolved %(n)s alerts.", n=count)),
        "release": (Reason("Released."),) * 2,
        "false_alarm": (Reason("Marked as a false alarm."), Reason("Marked %(n)s alerts as false alarms.", n=count)),
        "real": (Reason("Marked as real."), Reason("Marked %(n)s alerts as real.", n=count)),
        "unmark": (Reason("The mark is taken back."), Reason("%(n)s marks are taken back.", n=count)),
    }[action]
    return _ALREADY if not count else one if count == 1 else several
