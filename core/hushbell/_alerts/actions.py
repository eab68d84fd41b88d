"""What actors can do: the core's actions on alerts, and those that processors bring."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

from msgspec.structs import replace
from pydantic import Field, ValidationError

from hushbell._alerts.acknowledgements import Acknowledgements
from hushbell._alerts.chain import Chain
from hushbell._alerts.context import Ending
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runner import Slot
from hushbell._plugins.guard import PluginFailed
from hushbell._spec.actor import Acted
from hushbell._spec.event import OPERATOR, OWN_SOURCE
from hushbell._spec.mistakes import explain
from hushbell._spec.options import Duration, Options, unknown_name
from hushbell._spec.reason import NotFound, Reason, Refused
from hushbell._spec.times import NEVER
from hushbell._state.codec import Answer, decode_json, encode, encode_json
from hushbell._state.open_set import OpenSet
from hushbell._state.plugin_state import PluginState, copy_of, storable
from hushbell._state.records import Record
from hushbell._state.world import Cause, World

ONCE_FOR = 7 * 86400.0
_REOPEN_FOR = 600.0
_JITTER = 0.001  # an export rounds its times
Handler = tuple[type[Options], Callable[[Any, Cause], Answer]]


class AlertTarget(Options):
    """An open alert by its id, all those of a key, or with `alert_ids` those of several that are still open.

    With `opened_at`, a key stands only for its message of that time. Exports name messages so.
    """

    alert_id: str | None = None
    alert_ids: list[str] | None = None
    dedup_key: str | None = None
    source: str | None = None
    opened_at: float | None = None
    comment: str = Field(default="", max_length=1000)


class Acknowledgement(AlertTarget):
    length: Duration | None = Field(default=None, alias="for", gt=0)


class Note(AlertTarget):
    text: str = Field(min_length=1, max_length=4000)


class Feedback(Options):
    """A mark on an alert. A `label` of `None` takes the mark back."""

    alert_id: str = Field(pattern=r"^a[1-9][0-9]{0,17}$")
    label: Literal["false_alarm", "real"] | None


class Remembered(Options):
    """A durable value that a task or a route keeps. `None` deletes it."""

    plugin: str = Field(pattern="^[^_]")
    key: str
    value: Any
    ttl: float | None


def _done(action: str, count: int) -> Reason:
    one, several = {
        "ack": (Reason("Acknowledged."), Reason("Acknowledged %(count)s alerts.", count=count)),
        "unack": (Reason("Taken back."), Reason("Taken back for %(count)s alerts.", count=count)),
        "resolve": (Reason("Resolved."), Reason("Resolved %(count)s alerts.", count=count)),
        "reopen": (Reason("It is open again."), Reason("%(count)s alerts are open again.", count=count)),
        "release": (Reason("Told now."), Reason("Told %(count)s alerts now.", count=count)),
        "note": (Reason("Noted."), Reason("Noted on %(count)s alerts.", count=count)),
    }[action]
    return one if count == 1 else several


def _checked_answer(answer: Any) -> Answer:
    storable(answer := dict(answer))
    copy: Answer = decode_json(encode_json(answer))
    return copy


class Actions:
    """Checks and runs actions. `others` are the core's actions that are not about alerts."""

    def __init__(
        self, world: World, lifecycle: Lifecycle, chain: Chain, acks: Acknowledgements, others: Mapping[str, Handler]
    ) -> None:
        self._world, self._lifecycle, self._chain, self._acknowledgements = world, lifecycle, chain, acks
        self._runner = lifecycle.runner
        self._known: dict[str, Handler] = {
            "ack": (Acknowledgement, partial(self._on_alerts, "ack", self._acknowledge)),
            "unack": (AlertTarget, partial(self._on_alerts, "unack", self._unacknowledge)),
            "note": (Note, partial(self._on_alerts, "note", self._note)),
            "resolve": (AlertTarget, partial(self._on_alerts, "resolve", self._resolve)),
            "reopen": (AlertTarget, partial(self._on_alerts, "reopen", self._reopen)),
            "release": (AlertTarget, partial(self._on_alerts, "release", self._release)),
            "feedback": (Feedback, self._feedback),
            "_note_closed": (Note, self._note_closed),
            "_remember": (Remembered, self._remember),
            **others,
        }
        for name, offered in world.config.actions.items():
            if slot := self._runner.slots.get(offered.processor):
                self._known[name] = offered.body, partial(self._by_plugin, name, slot, offered.method)

    def run(self, name: str, body: Mapping[str, Any], cause: Cause, once: str | None) -> Answer:
        memory, mark = self._world.memory, once and f"{name}/{once}"
        if mark and (earlier := memory.get("_once", mark)) is not None:
            return dict(copy_of(earlier))
        if name not in self._known:
            raise Refused(unknown_name(Reason("action"), name, self._known, "action"))
        model, handler = self._known[name]
        try:
            if b"\\u0000" in encode([body, cause.actor, once]).replace(b"\\\\", b""):
                raise Refused("text cannot hold a NUL character")
            request = model.model_validate(dict(body))
        except ValidationError as error:
            raise Refused(explain(error)) from None
        except (TypeError, UnicodeError, RecursionError, OverflowError):
            raise Refused("the action must be JSON in valid Unicode") from None
        answer = handler(request, cause)
        if mark:
            memory.put("_once", mark, encode_json(answer), self._world.now + ONCE_FOR)
        return answer

    def _by_plugin(self, name: str, slot: Slot, method: str, request: Options, cause: Cause) -> Answer:
        if slot.off_everywhere:
            raise Refused("the processor %(name)s is switched off", name=slot.name)
        try:
            answer: Answer = self._runner.call(slot, method, None, cause, request, check=_checked_answer)
        except PluginFailed as failure:
            raise Refused(failure.cause) from None
        self._runner.notify("on_action", None, Acted(name, cause.actor or OPERATOR), cause)
        return answer

    def _on_alerts(
        self, name: str, act: Callable[[Record, Any, Cause], bool], target: AlertTarget, cause: Cause
    ) -> Answer:
        among = self._just_resolved(target) if name == "reopen" else self._world.alerts
        alerts, changed = self._find(target, among), []
        for alert in alerts:
            if alert.state == "open" and act(alert, target, cause):
                changed.append(alert.id)
                if len(changed) == 1 or not target.dedup_key:  # a replay's key reaches all its messages again
                    self._record(name, target, alert, cause)
                if name != "unack":  # which says so itself, as it also happens unasked
                    self._runner.notify("on_action", alert, Acted(name, cause.actor or OPERATOR, alert), cause)
        if target.alert_ids is not None:
            return {"items": changed, "text": _done(name, len(changed))}
        if name == "release" and not changed:
            raise Refused("alert %(id)s is not held", id=alerts[-1].id)
        return alerts[-1].to_json()

    def _record(self, name: str, target: AlertTarget, alert: Record, cause: Cause) -> None:
        """Keep the action for exports. It names the alert by its key, since a replay has other ids."""
        given = target.model_dump(by_alias=True, exclude_defaults=True, exclude={"alert_id", "alert_ids"})
        given |= {"source": alert.source, "dedup_key": alert.dedup_key}
        given |= {"opened_at": alert.opened_at} if alert.digest and not target.dedup_key else {}
        self._world.record_action(name, given, cause.actor, alert)

    def _just_resolved(self, target: AlertTarget) -> OpenSet:
        kept = (alert for _, alert in self._world.memory.items("_resolved"))
        return OpenSet(alert for alert in kept if target.dedup_key in (None, alert.dedup_key))

    def _find(self, target: AlertTarget, alerts: OpenSet) -> list[Record]:
        if target.alert_ids is not None:
            return list(filter(None, map(alerts.get, dict.fromkeys(target.alert_ids))))
        if target.alert_id:
            found = list(filter(None, [alerts.get(target.alert_id)]))
        elif target.dedup_key and target.source:
            found = alerts.all_of(target.source, target.dedup_key)
        elif target.dedup_key:
            found = alerts.in_any_source(target.dedup_key)
        else:
            raise Refused("give an alert_id or a dedup_key")
        if (at := target.opened_at) is not None:
            found = [alert for alert in found if alert.opened_at - _JITTER <= at <= alert.last_seen + _JITTER]
        if len(sources := sorted({alert.source for alert in found})) > 1:
            names = ", ".join(sources)[:200]
            raise Refused("source: this key is open in several sources (%(names)s); name one", names=names)
        if not found:
            raise NotFound('no open alert "%(name)s"', name=f"{target.alert_id or target.dedup_key:.100}")
        return found

    def _acknowledge(self, alert: Record, request: Acknowledgement, cause: Cause) -> bool:
        return self._acknowledgements.begin(alert, cause, request.length, request.comment)

    def _unacknowledge(self, alert: Record, target: AlertTarget, cause: Cause) -> bool:
        if not alert.acknowledged:
            return False
        self._acknowledgements.end(alert, cause, target.comment or Reason("the acknowledgement was taken back"))
        return True

    def _note(self, alert: Record, note: Note, cause: Cause) -> bool:
        self._world.audit("note", cause.actor or OPERATOR, note.text, alert)
        return True

    def _note_closed(self, note: Note, cause: Cause) -> Answer:
        for alert_id in note.alert_ids or ():
            self._world.audit("note", cause.actor or OPERATOR, note.text, alert_id)
        return {}

    def _reopen(self, alert: Record, target: AlertTarget, cause: Cause) -> bool:
        """Take a resolve back, and ring those who were told. Processors that have seen the alert close start anew."""
        world, timers, anew = self._world, alert.timers, {slot.name for slot in self._runner.having["on_close"]}
        if world.alerts.at(alert.key):
            return False
        world.memory.delete("_resolved", alert.id)
        notes = {name: note for name, note in alert.notes.items() if name not in anew}
        summoned = {**(alert.summoned or {}), **{name: each.marked for name, each in alert.queued.items()}}
        alert = replace(alert, notes=notes, timers={}, gathering=None, summoned=summoned or None)
        world.alerts.add(alert := replace(alert, recorded=(alert.dedup_count, alert.last_seen)))
        for name in (each for each in timers if each.partition("/")[0] not in anew):
            world.timers.set(name, timers[name], alert)
        world.audit("reopened", cause.actor or OPERATOR, Reason("resolving it was taken back"), alert)
        world.rerun(alert)
        return True

    def _resolve(self, alert: Record, target: AlertTarget, cause: Cause) -> bool:
        """Resolve an alert by hand. One of Hushbell's own is only dismissed, until its cause is raised again."""
        actor = cause.actor or OPERATOR
        self._world.memory.put("_resolved", alert.id, replace(alert), self._world.now + _REOPEN_FOR)
        if alert.source == OWN_SOURCE:
            usual = Reason("dismissed by hand; no recovery is told until its cause has ended")
            self._lifecycle.close(alert, Ending("expired", actor, target.comment or usual), cause)
            self._world.dismiss(alert)
        else:
            reason, named = target.comment or Reason("resolved by hand"), {"actor": actor} if actor != OPERATOR else {}
            self._world.alerts.change(alert, resolved_by=actor)
            self._lifecycle.close(alert, Ending("resolved", actor, reason, "by_operator", values=named), cause)
        return True

    def _release(self, alert: Record, target: AlertTarget, cause: Cause) -> bool:
        held = alert.held
        if target.dedup_key and alert.digest and not alert.is_news:
            return False  # a key stands only for those of its messages that nobody has heard
        if held is None and not (alert.is_news or self._chain.has_news(alert)):
            return False
        channels = ", ".join(self._chain.release(alert, cause)) or Reason("no channel")
        reason = Reason("released by hand, to %(channels)s", channels=channels)
        self._world.audit("released", cause.actor or OPERATOR, reason, alert, held_by=held and held.by)
        return True

    def _remember(self, request: Remembered, cause: Cause) -> Answer:
        state = PluginState(self._world.memory, request.plugin)
        if request.value is None:
            state.delete(request.key)
        else:
            state.set(request.key, request.value, ttl=NEVER if request.ttl is None else request.ttl)
        return {}

    def _feedback(self, request: Feedback, cause: Cause) -> Answer:
        world = self._world
        world.journal.feedback[request.alert_id] = (world.now, request.label)
        world.audit("marked", cause.actor or OPERATOR, _MARKS[request.label], request.alert_id)
        return request.model_dump()


_MARKS = {
    "false_alarm": Reason("marked as a false alarm"),
    "real": Reason("marked as real"),
    None: Reason("the mark was taken back"),
}
