"""The badge that says when an alert will escalate, and the plan in its story."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hushbell import NEVER, Alert, PagePart, Visit, parse_time
from hushbell_plugins.gates.escalation._plan import Plan, hop_in, plan_in

Values = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Stage:
    """One line of a plan. One that is yet to come has no time while the clock stands still."""

    kind: Literal["told", "rung", "passed", "taken", "given_back", "next", "repeat", "unneeded"]
    at: float | None
    names: Sequence[str] = ()
    people: Sequence[str] = ()
    step: int = 0


def due_times(visit: Visit, alerts: Sequence[Alert]) -> Values:
    """An alert that is held or acknowledged has none, because nobody knows when that will end."""
    found: Values = {}
    for alert in (each for each in alerts if each.state == "open" and not (each.held or each.acknowledged)):
        note = visit.hub.history.note("escalation", alert)
        plan, hop = plan_in(note), hop_in(note)
        if hop and hop > visit.now and not alert.escalated:
            found[alert.id] = {"due": hop, "repeat": False}
        elif plan and plan.since is not None and plan.target != NEVER:
            found[alert.id] = {"due": plan.time_of(plan.target, visit.now), "repeat": not plan.has_steps_left}
    return found


def plans(visit: Visit, alerts: Sequence[Alert]) -> Values:
    found: Values = {}
    for alert in alerts:
        if plan := plan_in(visit.hub.history.note("escalation", alert)):
            past = sorted(_past(visit, alert), key=lambda stage: stage.at or 0)
            coming = list(_coming(plan, alert, visit.now))
            standing = alert.state == "open" and plan.since is None and bool(coming)
            found[alert.id] = {"stages": past + coming, "standing": standing}
    return found


def _people(visit: Visit, channels: Sequence[str]) -> list[str]:
    """Each channel's one owner, or else the channel itself."""
    actors = visit.hub.actors.values()
    owners = {channel: [actor.name for actor in actors if channel in actor.channels] for channel in channels}
    return list(dict.fromkeys(names[0] if len(names) == 1 else channel for channel, names in owners.items()))


def _past(visit: Visit, alert: Alert) -> Iterator[Stage]:
    history = visit.hub.history
    kinds = ("escalated", "step_passed", "acknowledged", "unacknowledged")
    entries = history.audit(alert_id=alert.id, kind=kinds, order="oldest", limit=200).items
    stepped = {channel for entry in entries for channel in entry["detail"].get("channels", ())}
    first_step = min((parse_time(entry["at"]) for entry in entries if "step" in entry["detail"]), default=NEVER)
    first: dict[str, float] = {}
    for row in history.notifications(alert_id=alert.id, kind="ring", order="oldest", limit=200).items:
        if row["channel"] not in stepped or parse_time(row["at"]) < first_step:
            first.setdefault(row["channel"], parse_time(row["at"]))
    for minute in dict.fromkeys(at // 60 for at in first.values()):
        channels = [channel for channel, at in first.items() if at // 60 == minute]
        yield Stage("told", first[channels[0]], people=_people(visit, channels))
    for entry in entries:
        at, detail = parse_time(entry["at"]), entry["detail"]
        if "step" in detail:
            kind: Literal["rung", "passed"] = "rung" if detail["channels"] else "passed"
            yield Stage(kind, at, detail["to"], _people(visit, detail["channels"]), detail["step"])
        elif entry["kind"] == "acknowledged":
            yield Stage("taken", at, people=[entry["by"]])
        elif entry["kind"] == "unacknowledged":
            yield Stage("given_back", at)


def _coming(plan: Plan, alert: Alert, now: float) -> Iterator[Stage]:
    is_open = alert.state == "open"
    running = is_open and plan.since is not None
    for number, (after, to) in enumerate(plan.steps[plan.done :], plan.done + 1):
        yield Stage("next" if is_open else "unneeded", plan.time_of(after, now) if running else None, to, step=number)
    if is_open and not plan.has_steps_left and plan.target != NEVER:
        yield Stage("repeat", plan.time_of(plan.target, now) if running else None)


PARTS = [PagePart("badge", "escalation_badge", due_times), PagePart("section", "escalation_plan", plans)]
