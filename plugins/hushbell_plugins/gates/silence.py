"""Silences hold matching alerts until they end. They come from the settings or from operators."""

import hashlib
import uuid
from typing import Any, Self

from pydantic import Field, model_validator

import hushbell
from hushbell import (
    NEVER,
    Alert,
    Context,
    Drop,
    Duration,
    Hold,
    MatchIndex,
    NotFound,
    Options,
    Pass,
    Processor,
    Refused,
    Verdict,
    action,
    format_time,
    hookimpl,
)
from hushbell_plugins.gates._schedule import Schedule

ENDED_KEPT_FOR = 5 * 86400
MOST_SILENCES = 100_000


def _check_channels(schedule: Schedule, config: hushbell.Settings, place: str) -> None:
    for name in schedule.channels or ():
        if not config.expand([name]):
            raise Refused(f'{place}channels: unknown channel or group "{name:.64}"')


class SilenceSettings(hushbell.Settings):
    silences: tuple[Schedule, ...] = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for number, schedule in enumerate(self.silences):
            if not schedule.repeats and schedule.ends_at is None:
                raise ValueError(f"silences[{number}]: give daily, weekdays or ends_at")
            _check_channels(schedule, self, f"silences[{number}].")
        return self


class NewSilence(Schedule):
    """With `id` it replaces that silence. `extra` is kept for the client that made it."""

    length: Duration | None = Field(default=None, alias="for", gt=0)
    dedup_key: str | None = None
    source: str | None = None
    created_by: str = Field(default="", max_length=200)
    id: str | None = None
    extra: dict[str, Any] = Field(default_factory=dict)


class SilenceId(Options):
    id: str


class Wanted(Options):
    id: str | None = None


class Silence(Processor):
    name = "silence"
    phase = "mute"

    def __init__(self) -> None:
        self._index: MatchIndex[tuple[str, Schedule]] = MatchIndex()

    def on_start(self, ctx: Context[Any]) -> None:
        for name, schedule in _configured(ctx).items():
            self._index.add(name, schedule.match, (name, schedule))
        for name, stored in ctx.state.items():
            if stored["schedule"].get("ends_at", NEVER) > ctx.now:
                schedule = Schedule.model_validate(stored["schedule"])
                self._index.add(name, schedule.match, (name, schedule))

    def process(self, alert: Alert, ctx: Context[Any]) -> Verdict:
        matching = self._index.find(alert)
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
        reason = f"silenced {'on ' + ', '.join(channels) + ' ' if channels else ''}by {name} until {format_time(until)}"
        if schedule.comment:
            reason += f" ({schedule.comment})"
        # What is no news has nothing to announce, so it can be held, which lets an escalation wait for the end.
        announces = alert.is_news if whole else not alert.escalated
        if announces and all(each.discard for _, _, each in whole or covering):
            return Drop(f"{reason}, with discard = true", channels)
        return Hold(until=until, reason=reason, channels=channels)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        self._index.remove(name)

    @action("silence", NewSilence)
    def create(self, request: NewSilence, ctx: Context[Any]) -> dict[str, Any]:
        schedule = _completed(request, ctx)
        if request.id is not None:
            self._rerun(self._stored(request.id, ctx), ctx)
        elif len(self._index) >= MOST_SILENCES:
            raise Refused(f"over the limit of {MOST_SILENCES} silences")
        name = request.id or _new_id(ctx)
        stored = {"created_by": request.created_by, "extra": request.extra}
        self._index.add(name, schedule.match, (name, schedule))
        if schedule.ends_at is not None:
            ctx.set_timer(name, schedule.ends_at)
        self._rerun(schedule, ctx)
        ctx.audit("silence_created", request.comment or "no comment", id=name, match=schedule.match.to_json())
        return _save(name, _dump(schedule), stored, ctx)

    @action("end_silence", SilenceId)
    def end(self, request: SilenceId, ctx: Context[Any]) -> dict[str, Any]:
        schedule, stored = self._stored(request.id, ctx), ctx.state.get(request.id)
        if schedule.ends_at is not None and schedule.ends_at <= ctx.now:
            return _listed(request.id, stored, ctx)
        self._index.remove(request.id)
        ctx.cancel_timer(request.id)
        self._rerun(schedule, ctx, only_held=schedule.discard)
        ctx.audit("silence_ended", "ended early", id=request.id)
        times = {"starts_at": min(schedule.starts_at or 0, ctx.now - 0.001), "ends_at": ctx.now}
        return _save(request.id, stored["schedule"] | times, stored, ctx)

    @action("silences", Wanted)
    def listing(self, request: Wanted, ctx: Context[Any]) -> dict[str, Any]:
        configured = [(name, {"schedule": _dump(schedule)}) for name, schedule in _configured(ctx).items()]
        if request.id is not None:
            one = ctx.state.get(request.id) or dict(configured).get(request.id)
            return {"items": [_listed(request.id, one, ctx)] if one else [], "next": None}
        stored = sorted(ctx.state.items(), key=lambda entry: -entry[1]["updated_at"])
        return {"items": [_listed(name, each, ctx) for name, each in stored + configured], "next": None}

    def _stored(self, name: str, ctx: Context[Any]) -> Schedule:
        if name in _configured(ctx):
            raise Refused(f"{name} stands in the settings file; remove it there")
        stored = ctx.state.get(name)
        if stored is None:
            raise NotFound(f'no silence "{name:.64}"')
        return Schedule.model_validate(stored["schedule"])

    def _rerun(self, schedule: Schedule, ctx: Context[Any], *, only_held: bool = False) -> None:
        for alert in ctx.alerts:
            if (alert.held or not only_held) and schedule.match.matches(alert):
                ctx.rerun(alert)


def _configured(ctx: Context[Any]) -> dict[str, Schedule]:
    silences = ctx.config.section(SilenceSettings).silences
    return {f"settings-{n}": each.in_zone(ctx.config.timezone) for n, each in enumerate(silences, 1)}


def _new_id(ctx: Context[Any]) -> str:
    """Shaped as a UUID, which Alertmanager's clients need, and yet the same in every replay."""
    counter = ctx.state.part("counter")
    number = counter.get("next", 1)
    counter.set("next", number + 1, ttl=NEVER)
    return str(uuid.UUID(bytes=hashlib.sha256(f"{number} {ctx.now}".encode()).digest()[:16], version=4))


def _completed(request: NewSilence, ctx: Context[Any]) -> Schedule:
    given = _dump(request.in_zone(ctx.config.timezone))
    fields = {key: value for key, value in given.items() if key in Schedule.model_fields}
    if not request.model_fields_set & {"match", "dedup_key", "source"}:
        raise Refused("match: say what to silence; an empty match silences everything")
    narrowed = {key: value for key in ("dedup_key", "source") if (value := getattr(request, key)) is not None}
    fields["match"] = request.match.to_json() | narrowed
    start = fields.setdefault("starts_at", ctx.now)
    if request.length is not None:
        fields["ends_at"] = start + request.length
    if "ends_at" not in fields and not request.repeats:
        raise Refused('for: give "for", ends_at or daily')
    if fields.get("ends_at", NEVER) <= ctx.now:
        raise Refused("ends_at: it is in the past")
    if fields.get("ends_at", NEVER) <= start:
        raise Refused("ends_at must be later than starts_at")
    _check_channels(request, ctx.config, "")
    return Schedule.model_validate(fields)


def _dump(schedule: Schedule) -> dict[str, Any]:
    return schedule.model_dump(mode="json", exclude_defaults=True)


def _save(name: str, schedule: dict[str, Any], stored: dict[str, Any], ctx: Context[Any]) -> dict[str, Any]:
    stored = stored | {"schedule": schedule, "updated_at": ctx.now}
    ctx.state.set(name, stored, ttl=schedule.get("ends_at", NEVER) - ctx.now + ENDED_KEPT_FOR)
    return _listed(name, stored, ctx)


def _listed(name: str, stored: dict[str, Any], ctx: Context[Any]) -> dict[str, Any]:
    schedule = Schedule.model_validate(stored["schedule"])
    over = schedule.ends_at is not None and schedule.ends_at <= ctx.now
    times = {"starts_at": schedule.starts_at, "ends_at": schedule.ends_at, "updated_at": stored.get("updated_at")}
    return {
        "id": name,
        "state": "ended" if over else "active" if schedule.covers_until(ctx.now, ctx.config.timezone) else "pending",
        "origin": "operator" if "updated_at" in stored else "settings",
        **schedule.model_dump(mode="json"),
        **{key: None if value is None else format_time(value) for key, value in times.items()},
        "match": schedule.match.to_json(),
        "created_by": stored.get("created_by", ""),
        "extra": stored.get("extra", {}),
    }


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Silence]


@hookimpl
def hushbell_settings() -> list[type[hushbell.Settings]]:
    return [SilenceSettings]
