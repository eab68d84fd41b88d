"""The identity `conditions`: each round lists all that a source sees, and what it stops listing closes itself."""

from typing import Any

from pydantic import Field

from hushbell import (
    Alert,
    Context,
    Event,
    Hold,
    Identity,
    Options,
    Pass,
    Processor,
    Reason,
    Refused,
    Settings,
    Severity,
    Verdict,
    action,
    format_duration,
    format_time,
    hookimpl,
)
from hushbell_plugins.machines._text import as_state, fingerprint
from hushbell_plugins.machines.registry import round_as_event, settings_lines
from hushbell_plugins.machines.settings import MachineSource, identity_of

MOST_CONDITIONS = 5000
_WHOLE_EVERY = 3600.0  # an export may begin at any round, so even an unchanged one is recorded whole this often
_TAG = "unregistered"
_PASS = Pass()


class Conditions(Identity):
    name = "conditions"

    def identify(self, event: Event, ctx: Context[Any]) -> Event:
        table = ctx.config.source(event.source, MachineSource)
        key = _key_of(event, table)
        if not table.registers(key):
            event = event.replace(tags={**event.tags, _TAG: "true"})
        return as_state(event, f"{event.source}/{key}")


def _key_of(event: Event, table: MachineSource) -> str:
    if event.dedup_key:
        return event.dedup_key.removeprefix(f"{event.source}/")
    if event.source_ref and table.registers(narrow := f"{event.type}:{event.source_ref}"):
        return narrow
    return event.type or fingerprint(event, table.fingerprint).key


class Condition(Options):
    """All but `key` are checked as an event's fields are."""

    key: str
    title: Any = None
    body: Any = None
    severity: Any = None
    source_ref: Any = None
    tags: Any = None
    url: Any = None


class Round(Options):
    source: str = Field(min_length=1, max_length=1000)
    conditions: list[Condition] = Field(max_length=MOST_CONDITIONS, fail_fast=True)


class SameRound(Options):
    source: str


class Rounds(Processor):
    """Its note on an alert is the time of the first round that lacked it."""

    name = "conditions"
    phase = "absent"

    def __init__(self) -> None:
        self._recorded: dict[str, tuple[float, Round]] = {}

    @classmethod
    def is_idle(cls, own: object, config: Settings) -> bool:
        return all(each.identity != "conditions" for each in config.sources.values())

    @action("round", Round)
    def take(self, request: Round, ctx: Context[Any]) -> dict[str, Any]:
        source, identity = request.source, identity_of(request.source, ctx.config)
        events, warnings = _events(request)
        answer: dict[str, Any] = {"source": source, "events": [], "missing": [], "warnings": warnings}
        if identity == "unregistered":
            ctx.submit(round_as_event(source, list(events)))
            self._record(request, events, ctx)
            return answer
        if identity == "conditions":
            table = ctx.config.source(source, MachineSource)
            warnings += [
                Reason(
                    'the key "%(key)s" is not registered; add it to sources.%(name)s.conditions', key=key, name=source
                )
                for key in events
                if not table.registers(key)
            ]
            answer["missing"] = _compare(source, events, table, ctx)
        elif identity == "fingerprint" and source not in ctx.config.sources:
            lines = settings_lines(source, list(events))
            warnings.append(Reason("nothing closes until the source is registered:\n\n%(lines)s", lines=lines))
        else:
            lines = settings_lines(source, list(events))
            raise Refused("source: to send rounds it needs these settings:\n\n%(lines)s", lines=lines)
        for event in events.values():
            ctx.submit(event)
        self._record(request, events, ctx)
        return answer

    @action("same_round", SameRound)
    def take_again(self, request: SameRound, ctx: Context[Any]) -> dict[str, Any]:
        """An export's short form of a round that is the same as the one before."""
        earlier = self._recorded.get(request.source)
        return self.take(earlier[1], ctx) if earlier else {}

    def _record(self, request: Round, events: dict[str, Event], ctx: Context[Any]) -> None:
        source = request.source
        at, earlier = self._recorded.get(source, (0, None))
        if earlier == request and 0 <= ctx.now - at < _WHOLE_EVERY:
            ctx.record("same_round", {"source": source})
            return
        conditions = [
            {"key": key} | {name: value for name, value in event.to_json().items() if name in Condition.model_fields}
            for key, event in events.items()
        ]
        ctx.record("round", {"source": source, "conditions": conditions})
        if source in ctx.config.sources:
            self._recorded[source] = ctx.now, request

    def observe(self, alert: Alert, ctx: Context[Any]) -> None:
        if ctx.note(alert) is not None:
            self._no_longer_missing(alert, ctx)

    def process(self, alert: Alert, ctx: Context[Any]) -> Verdict:
        """Escalation happens at the end of the chain, so holding a told alert postpones it."""
        if ctx.event is not None or (since := ctx.note(alert)) is None:
            return _PASS
        if alert.is_news or alert.severity < Severity.ERROR or alert.escalated or alert.acknowledged:
            return _PASS
        reason = Reason("%(cause)s; its escalation waits", cause=_missing(alert, ctx))
        return Hold(until=since + _grace(alert, ctx), reason=reason)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        if alert and ctx.note(alert) is not None:
            ctx.close(alert, _missing(alert, ctx), remark="no_longer_reported")

    def on_start(self, ctx: Context[Any]) -> None:
        for alert in ctx.alerts:
            if (since := ctx.note(alert)) is None:
                continue
            if identity_of(alert.source, ctx.config) == "conditions":
                if since > ctx.now:  # the clock has stepped back
                    ctx.set_note(alert, since := ctx.now)
                ctx.set_timer("grace", since + _grace(alert, ctx), alert)
            else:
                self._no_longer_missing(alert, ctx)

    def _no_longer_missing(self, alert: Alert, ctx: Context[Any]) -> None:
        ctx.set_note(alert, None)
        ctx.cancel_timer("grace", alert)
        if alert.held and alert.held.by == self.name:
            ctx.rerun(alert)


def _events(request: Round) -> tuple[dict[str, Event], list[str]]:
    """By condition key, with warnings. Any bad condition refuses the round before it has an effect."""
    events: dict[str, Event] = {}
    twice: dict[str, str] = {}
    for number, condition in enumerate(request.conditions):
        key = condition.key.strip()
        try:
            if not key:
                raise Refused("key: it cannot be empty")
            named = {"source": request.source, "type": key, "dedup_key": f"{request.source}/{key}"}
            event = Event.parse({**dict(condition), **named}, kind="state")
        except Refused as refusal:
            raise Refused("conditions[%(number)s].%(cause)s", number=number, cause=refusal.reason) from None
        if key in events:
            twice[key] = Reason('the key "%(key)s" is listed more than once; the most severe entry counts', key=key)
        if key not in events or event.severity > events[key].severity:
            events[key] = event
    return events, list(twice.values())


def _compare(source: str, events: dict[str, Event], table: MachineSource, ctx: Context[Any]) -> list[dict[str, str]]:
    """Start the grace period of what the round lacks, and list all that is missing."""
    missing = []
    for alert in [alert for alert in ctx.alerts if alert.source == source]:
        key = alert.dedup_key.removeprefix(f"{source}/")
        if _TAG in alert.tags and table.registers(key):
            ctx.tag(alert, _TAG, None)
        if key in events and key != alert.dedup_key:
            continue
        since = ctx.note(alert)
        if since is None:
            since = ctx.now
            ctx.set_note(alert, since)
            ctx.set_timer("grace", since + table.grace, alert)
        closes_at = format_time(since + table.grace)
        missing.append({"alert_id": alert.id, "dedup_key": alert.dedup_key, "closes_at": closes_at})
    return missing


def _grace(alert: Alert, ctx: Context[Any]) -> float:
    return ctx.config.source(alert.source, MachineSource).grace


def _missing(alert: Alert, ctx: Context[Any]) -> str:
    grace = f"sources.{alert.source}.grace = {format_duration(_grace(alert, ctx))}"
    return Reason("no longer reported since %(time)s (%(setting)s)", time=format_time(ctx.note(alert)), setting=grace)


@hookimpl
def hushbell_identities() -> list[type[Identity]]:
    return [Conditions]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Rounds]
