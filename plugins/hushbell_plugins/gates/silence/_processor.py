"""The gate that holds what a silence covers, and the actions that make and end silences.

An alert's note names the button's silence that has held it, and says whether it has become too severe for that.
"""

from collections.abc import Sequence
from typing import Any

from hushbell import (
    NEVER,
    Alert,
    Context,
    Drop,
    Hold,
    MatchIndex,
    NotFound,
    Pass,
    Processor,
    Reason,
    Refused,
    Severity,
    Verdict,
    action,
    format_time,
)
from hushbell_plugins.gates.silence._button import Scope, described, scopes
from hushbell_plugins.gates.silence._renames import renamed
from hushbell_plugins.gates.silence._requests import (
    NewSilence,
    Recorded,
    SilenceId,
    Wanted,
    completed,
    dump,
)
from hushbell_plugins.gates.silence._schedule import Schedule
from hushbell_plugins.gates.silence._stored import (
    Stored,
    after_step_back,
    can_resume,
    ended_at,
    from_settings,
    listed,
    new_id,
    recorded,
    save,
)

MOST_SILENCES = 100_000
BUTTON_LENGTH = 3600.0
_BEGINS = "begins/"  # before a silence's id, the timer of its next start


class Silence(Processor):
    """Holds an alert until the last silence that covers it ends."""

    name = "silence"
    phase = "mute"

    def __init__(self) -> None:
        self._index: MatchIndex[tuple[str, Schedule]] = MatchIndex()

    def on_start(self, ctx: Context[Any]) -> None:
        for name, schedule in from_settings(ctx).items():
            self._add(name, schedule, ctx)
        sources, channels = ctx.renamed("sources"), ctx.renamed("channels")
        for name, stored in ctx.state.items():
            if (fields := renamed(stored["schedule"], sources, channels)) != stored["schedule"]:
                before = {"before": renamed(stored["before"], sources, channels)} if "before" in stored else {}
                save(name, recorded(name, stored | before | {"schedule": fields}, ctx), ctx)
        for name, stored in ctx.state.items():
            if (fields := after_step_back(stored, ctx.now)) != stored["schedule"]:
                save(name, stored | {"schedule": fields, "updated_at": ctx.now}, ctx)
            if fields.get("ends_at", NEVER) > ctx.now:
                self._add(name, Schedule.model_validate(fields), ctx)
                if "recorded_until" not in stored:  # stored in format 1, which had no exports of actions
                    save(name, recorded(name, ctx.state.get(name), ctx), ctx)

    def process(self, alert: Alert, ctx: Context[Any]) -> Verdict:
        matching = self._index.find(alert)
        if note := ctx.note(alert):
            matching = _without_outgrown(alert, note, matching, ctx)
        if not matching:
            return Pass()
        zone = ctx.config.timezone
        covering = [(end, name, each) for name, each in matching if (end := each.covers_until(ctx.now, zone))]
        whole = [entry for entry in covering if entry[2].channels is None]
        if not covering:
            return Pass()
        # The alert comes through again at each end, so the last covering silence is the one that releases it.
        until, name, schedule = max(whole) if whole else min(covering)
        channels = None if whole else ctx.config.expand([c for _, _, each in covering for c in each.channels or ()])
        stored = ctx.state.get(name, {})
        reason = _reason(name, schedule, until, channels, stored.get("created_by"))
        # What is no news has nothing to announce, so it can be held, which lets an escalation wait for the end.
        announces = alert.is_news if whole else not alert.escalated
        if announces and all(each.discard for _, _, each in whole or covering):
            return Drop(Reason("%(reason)s, with discard = true", reason=reason), channels)
        if whole and schedule.match.max_severity and stored.get("pressed"):
            ctx.set_note(alert, [name, False])
        return Hold(until=until, reason=reason, channels=channels)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        """It comes early if the clock has stepped back. A length has then run out, but a fixed end is yet to come."""
        if name.startswith(_BEGINS):
            _begin(name.removeprefix(_BEGINS), ctx)
            return
        stored = ctx.state.get(name)
        end = stored["schedule"].get("ends_at", NEVER) if stored else ctx.now
        if stored and stored.get("timed"):
            fields = ended_at(stored["schedule"], ctx.now) if end > ctx.now else stored["schedule"]
            save(name, stored | {"schedule": fields, "over": True}, ctx)
            if end > ctx.now:
                ended = Schedule.model_validate(fields)
                _rerun([ended], ctx, only_held=ended.discard)
        elif end > ctx.now:
            if end != NEVER:
                ctx.set_timer(name, end)
            return
        self._index.remove(name)

    @action("silence", NewSilence, button=Reason("Silence 1 h"))
    def create(self, request: NewSilence, ctx: Context[Any]) -> dict[str, Any]:
        if request.alert_ids is not None:
            return self._press(request, ctx)
        schedule = completed(request, ctx)
        replaced = [] if request.id is None else [self._stored(request.id, ctx)]
        self._check_room(1 - len(replaced))
        name = request.id or new_id(ctx)
        timed = {"timed": True} if request.length is not None and request.starts_at is None else {}
        stored = self._keep(name, schedule, {"created_by": request.created_by, "extra": request.extra, **timed}, ctx)
        _audit_creation(name, schedule, ctx)
        for each in (*replaced, schedule):
            _rerun([each], ctx)
        return listed(name, stored, ctx)

    @action("end_silence", SilenceId)
    def end(self, request: SilenceId, ctx: Context[Any]) -> dict[str, Any]:
        schedule, stored = self._stored(request.id, ctx), ctx.state.get(request.id)
        if schedule.ends_at is None or schedule.ends_at > ctx.now:
            self._index.remove(request.id)
            ctx.cancel_timer(request.id)
            _rerun([schedule], ctx, only_held=schedule.discard)
            _audit_break("silence_ended", Reason("ended early"), request.id, schedule, ctx)
            ctx.record("end_silence", {"id": request.id}, until=stored.get("recorded_until", 0))
            before = stored["schedule"]
            stored = stored | {"schedule": ended_at(before, ctx.now), "before": before, "updated_at": ctx.now}
            save(request.id, stored, ctx)
        return listed(request.id, stored, ctx)

    @action("skip_silence", SilenceId)
    def skip(self, request: SilenceId, ctx: Context[Any]) -> dict[str, Any]:
        """Leave out a repeating silence's present stretch, or else its next one."""
        schedule, stored = self._stored(request.id, ctx), ctx.state.get(request.id)
        start = schedule.next_end(ctx.now, ctx.config.timezone) if schedule.repeats else NEVER
        if start >= (schedule.ends_at or NEVER):
            return self.end(request, ctx)
        later = schedule.model_copy(update={"starts_at": start})
        stored = self._keep(request.id, later, stored | {"before": stored["schedule"]}, ctx)
        _rerun([schedule], ctx, only_held=schedule.discard)
        skipped = Reason("skipped until %(time)s", time=format_time(start))
        _audit_break("silence_skipped", skipped, request.id, schedule, ctx)
        return listed(request.id, stored, ctx)

    @action("resume_silence", SilenceId)
    def resume(self, request: SilenceId, ctx: Context[Any]) -> dict[str, Any]:
        """Take back an early end or a skip."""
        self._stored(request.id, ctx)
        stored = ctx.state.get(request.id)
        if not can_resume(stored, ctx.now):
            raise Refused("There is nothing to take back: the silence runs as planned, or its time is over.")
        self._check_room(int(stored["schedule"].get("ends_at", NEVER) <= ctx.now))
        schedule = Schedule.model_validate(stored.pop("before"))
        stored = self._keep(request.id, schedule, stored, ctx)
        _rerun([schedule], ctx)
        ctx.audit("silence_resumed", Reason("it runs as planned again"), by=_author(ctx), id=request.id)
        return listed(request.id, stored, ctx)

    @action("recorded_silence", Recorded)
    def restore(self, request: Recorded, ctx: Context[Any]) -> dict[str, Any]:
        """A silence as an export has it, whether it was made, replaced or lengthened. It keeps its id."""
        earlier = ctx.state.get(request.id)
        replaced = [Schedule.model_validate(earlier["schedule"])] if earlier else []
        self._keep(request.id, request.schedule, {}, ctx)
        for each in (*replaced, request.schedule):
            _rerun([each], ctx)
        return {}

    @action("silences", Wanted)
    def listing(self, request: Wanted, ctx: Context[Any]) -> dict[str, Any]:
        configured = [(name, {"schedule": dump(schedule)}) for name, schedule in from_settings(ctx).items()]
        if request.id is not None:
            one = ctx.state.get(request.id) or dict(configured).get(request.id)
            return {"items": [listed(request.id, one, ctx)] if one else [], "next": None}
        stored = sorted(ctx.state.items(), key=lambda entry: -entry[1]["updated_at"])
        return {"items": [listed(name, each, ctx) for name, each in stored + configured], "next": None}

    def _stored(self, name: str, ctx: Context[Any]) -> Schedule:
        if name in from_settings(ctx):
            raise Refused("%(id)s stands in the settings file; remove it there", id=name)
        stored = ctx.state.get(name)
        if stored is None:
            raise NotFound('no silence "%(id)s"', id=name[:64])
        return Schedule.model_validate(stored["schedule"])

    def _check_room(self, more: int) -> None:
        if more and len(self._index) + more > MOST_SILENCES:
            raise Refused("over the limit of %(count)s silences", count=MOST_SILENCES)

    def _keep(self, name: str, schedule: Schedule, stored: Stored, ctx: Context[Any]) -> Stored:
        stored = recorded(name, stored | {"schedule": dump(schedule), "updated_at": ctx.now}, ctx)
        save(name, stored, ctx)
        if schedule.ends_at is None:
            ctx.cancel_timer(name)
        else:
            ctx.set_timer(name, schedule.ends_at)
        self._add(name, schedule, ctx)
        return stored

    def _add(self, name: str, schedule: Schedule, ctx: Context[Any]) -> None:
        self._index.add(name, schedule.match, (name, schedule))
        _await_start(name, schedule, ctx)

    def _press(self, request: NewSilence, ctx: Context[Any]) -> dict[str, Any]:
        """A silence that an earlier press made for the same alerts is lengthened, and never shortened."""
        alerts = [alert for name in dict.fromkeys(request.alert_ids or ()) if (alert := ctx.alerts.get(name))]
        length = request.length or BUTTON_LENGTH
        asked = {"for": length, "comment": request.comment}
        wanted = [
            (completed(NewSilence.model_validate(asked | {"match": each.match}), ctx), self._pressed(each, ctx))
            for each in scopes(alerts)
        ]
        self._check_room(sum(earlier is None for _, earlier in wanted))
        marks: Stored = {"created_by": ctx.actor or "", "extra": {}, "timed": True, "pressed": True}
        for schedule, earlier in wanted:
            if earlier is None:
                name = new_id(ctx)
                self._keep(name, schedule, marks, ctx)
                _audit_creation(name, schedule, ctx)
            elif (earlier[1].ends_at or NEVER) < (schedule.ends_at or NEVER):
                name, longer = earlier[0], earlier[1].model_copy(update={"ends_at": schedule.ends_at})
                self._keep(name, longer, ctx.state.get(name), ctx)
                until = Reason("until %(time)s", time=format_time(ctx.now + length))
                ctx.audit("silence_extended", until, by=_author(ctx), id=name)
        for alert in alerts:
            ctx.set_note(alert, None)
        _rerun([schedule for schedule, _ in wanted], ctx)
        return {"items": [alert.id for alert in alerts], "text": described(alerts, length)}

    def _pressed(self, scope: Scope, ctx: Context[Any]) -> tuple[str, Schedule] | None:
        """The button's silence with this scope, though some of the alerts that it was made for may have closed."""
        for name, schedule in self._index.find(scope.alerts[0]):
            if ctx.state.get(name, {}).get("pressed"):
                match = schedule.match.to_json()
                keys = match.get("dedup_key")
                if isinstance(keys, list):
                    still = [key for key in keys if ctx.alerts.by_key(match["source"], key)]
                    match["dedup_key"] = still if still[1:] else still[0]
                if scope.match in (match, schedule.match.to_json()):
                    return name, schedule
        return None


def _without_outgrown(
    alert: Alert, note: list[Any], matching: list[tuple[str, Schedule]], ctx: Context[Any]
) -> list[tuple[str, Schedule]]:
    """The button's silence ends for an alert that gets worse, which then rings even if it has been as bad before."""
    name, outgrown = note
    stored = ctx.state.get(name)
    if stored is None or stored["schedule"].get("ends_at", NEVER) <= ctx.now:
        ctx.set_note(alert, None)
        return matching
    if not outgrown and alert.severity > Severity.parse(stored["schedule"]["match"].get("max_severity", "critical")):
        ctx.set_note(alert, [name, outgrown := True])
        if not (alert.is_news or alert.acknowledged):
            ctx.summon(alert, ctx.route(alert))
    return [each for each in matching if not (outgrown and each[0] == name)]


def _await_start(name: str, schedule: Schedule, ctx: Context[Any]) -> None:
    if schedule.channels is None and (start := schedule.next_start(ctx.now, ctx.config.timezone)):
        ctx.set_timer(_BEGINS + name, start)


def _begin(name: str, ctx: Context[Any]) -> None:
    """Hold the told alerts that still call for someone, so that their waits stand still. Others wait for an event."""
    stored = ctx.state.get(name)
    schedule = Schedule.model_validate(stored["schedule"]) if stored else from_settings(ctx).get(name)
    if schedule is None:
        return
    _await_start(name, schedule, ctx)
    if schedule.channels is None and schedule.covers_until(ctx.now, ctx.config.timezone):
        for alert in ctx.alerts.matching(schedule.match):
            if alert.severity >= Severity.ERROR and not (alert.acknowledged or alert.held or alert.is_news):
                ctx.rerun(alert)


def _rerun(schedules: Sequence[Schedule], ctx: Context[Any], *, only_held: bool = False) -> None:
    for schedule in schedules:
        for alert in ctx.alerts.matching(schedule.match):
            if alert.held or not only_held:
                ctx.rerun(alert)


def _audit_creation(name: str, schedule: Schedule, ctx: Context[Any]) -> None:
    comment = schedule.comment or Reason("no comment")
    ctx.audit("silence_created", comment, by=_author(ctx), id=name, match=schedule.match.to_json())


def _audit_break(kind: str, reason: str, name: str, schedule: Schedule, ctx: Context[Any]) -> None:
    """Record that someone has cut a silence short, also in the story of each alert that it held."""
    ctx.audit(kind, reason, by=_author(ctx), id=name)
    if schedule.covers_until(ctx.now, ctx.config.timezone):
        for alert in ctx.alerts.matching(schedule.match):
            if alert.silenced:
                ctx.audit(kind, reason, alert, by=_author(ctx), id=name)


def _author(ctx: Context[Any]) -> str:
    return ctx.actor or "operator"


def _reason(name: str, schedule: Schedule, until: float, channels: Sequence[str] | None, author: str | None) -> str:
    time = format_time(until)
    if channels:
        reason = Reason(
            "silenced on %(channels)s by %(id)s until %(time)s", channels=", ".join(channels), id=name, time=time
        )
    else:
        reason = Reason("silenced by %(id)s until %(time)s", id=name, time=time)
    if author and author != "operator":
        reason = Reason("%(reason)s, at the wish of %(name)s", reason=reason, name=author)
    return Reason("%(reason)s (%(comment)s)", reason=reason, comment=schedule.comment) if schedule.comment else reason
