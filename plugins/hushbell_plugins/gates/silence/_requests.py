"""What the settings and the actions may say about silences, and how a request becomes a schedule."""

import math
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

import hushbell
from hushbell import NEVER, Context, Duration, Options, Reason, Refused
from hushbell_plugins.gates.silence._schedule import Schedule

_DEEPEST = 50


def _check_channels(schedule: Schedule, config: hushbell.Settings, place: str) -> None:
    for name in schedule.channels or ():
        if not config.expand([name]):
            raise Refused('%(place)schannels: unknown channel or group "%(name)s"', place=place, name=name[:64])


class SilenceSettings(hushbell.Settings):
    silences: tuple[Schedule, ...] = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for number, schedule in enumerate(self.silences):
            if not schedule.repeats and schedule.ends_at is None:
                raise ValueError(Reason("silences[%(number)s]: give daily, weekdays or ends_at", number=number))
            _check_channels(schedule, self, f"silences[{number}].")
        return self


def _check_json(value: object, place: str, depth: int = 0) -> None:
    """Python reads more as JSON than the store can keep."""
    if depth > _DEEPEST:
        raise ValueError(Reason("%(place)s: over the limit of %(most)s levels", place=place, most=_DEEPEST))
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(Reason("%(place)s: a number must be finite", place=place))
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_json(each, place, depth + 1)


class NewSilence(Schedule):
    """With `id` it replaces that silence. `extra` is kept for the client that made it.

    With `alert_ids` it is a press of the button, and takes only `for` and `comment` besides.
    """

    length: Duration | None = Field(default=None, alias="for", gt=0)
    dedup_key: str | None = None
    source: str | None = None
    created_by: str = Field(default="", max_length=200)
    id: str | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    alert_ids: list[str] | None = None

    @model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        if self.alert_ids is not None and self.model_fields_set - {"alert_ids", "length", "comment"}:
            raise ValueError(Reason('with alert_ids, give only "for" and comment'))
        _check_json(self.extra, "extra")
        _check_json(self.match.model_dump(), "match")
        return self


class SilenceId(Options):
    id: str


class Recorded(Options):
    id: str = Field(min_length=1, max_length=64)
    schedule: Schedule


class Wanted(Options):
    id: str | None = None


def completed(request: NewSilence, ctx: Context[Any]) -> Schedule:
    """The schedule that a request asks for, with its times and its match filled in."""
    given = dump(request.in_zone(ctx.config.timezone))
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
    try:
        return Schedule.model_validate(fields)
    except ValidationError as error:  # a time may have left the range when its zone or the length was applied
        field = error.errors()[0]["loc"][0]
        raise Refused("%(field)s: expected a time between the years 1970 and 9000", field=field) from None


def dump(schedule: Schedule) -> dict[str, Any]:
    return schedule.model_dump(mode="json", exclude_defaults=True)
