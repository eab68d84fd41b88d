"""Alertmanager's inhibit rules: while one kind of alert is open, another with equal tags is held."""

from collections.abc import Iterator
from itertools import chain, islice

from hushbell import (
    Alert,
    Context,
    Duration,
    Hold,
    Match,
    OpenAlerts,
    Options,
    Pass,
    Processor,
    ProcessorSettings,
    Verdict,
    Wait,
    format_duration,
    hookimpl,
)

DAY = 86400
MOST_NAMED = 5

_Place = tuple[tuple[str, ...], bool]  # the values of the equal tags, and whether the alert fits the target too


class Inhibition(Options):
    source: Match
    target: Match
    equal: tuple[str, ...] = ()


class _Sources:
    """The open alerts that fit one rule's source, by their values of its `equal` tags."""

    def __init__(self, rule: Inhibition, alerts: OpenAlerts) -> None:
        self._rule = rule
        self._places: dict[str, _Place] = {}
        self._ids: dict[_Place, dict[str, None]] = {}
        for alert in alerts:
            self.update(alert)

    def update(self, alert: Alert) -> bool:
        """Returns whether the alert has stopped inhibiting what it did. A message never recovers, so it never does."""
        fits = alert.state == "open" and alert.kind != "message" and self._rule.source.matches(alert)
        old = self._places.get(alert.id)
        new = (self._shared(alert), self._rule.target.matches(alert)) if fits else None
        if old == new:
            return False
        if old is not None:
            del self._places[alert.id], self._ids[old][alert.id]
            if not self._ids[old]:
                del self._ids[old]
        if new is not None:
            self._places[alert.id] = new
            self._ids.setdefault(new, {})[alert.id] = None
        return old is not None

    def inhibiting(self, alert: Alert, alerts: OpenAlerts) -> Iterator[Alert]:
        """As in Alertmanager, alerts that fit both sides do not inhibit each other."""
        sides = (False,) if self._rule.source.matches(alert) else (False, True)
        ids = chain.from_iterable(self._ids.get((self._shared(alert), side), ()) for side in sides)
        return filter(None, map(alerts.get, ids))

    def _shared(self, alert: Alert) -> tuple[str, ...]:
        return tuple(alert.tags.get(name, "") for name in self._rule.equal)


class Inhibit(Processor):
    """A target's note is `[held since, settling until]`, the second 0 while it is held."""

    name = "inhibit"
    before = "burst"  # and so ahead of common_cause, behind which a gathered alert cannot be held alone

    class Settings(ProcessorSettings):
        rules: tuple[Inhibition, ...] = ()
        settle: Duration = 60
        max_hold: Wait = DAY

    def __init__(self) -> None:
        self._sources: dict[int, _Sources] = {}  # by the identity of a rule, made when an alert first fits its target

    def on_start(self, ctx: Context[Settings]) -> None:
        for alert in ctx.alerts:
            if alert.held and alert.held.by == self.name:
                ctx.rerun(alert)

    def observe(self, alert: Alert, ctx: Context[Settings]) -> None:
        for sources in self._sources.values():
            if sources.update(alert):
                for held in ctx.alerts.held_on(alert):
                    ctx.rerun(held)

    def on_close(self, alert: Alert, ctx: Context[Settings]) -> None:
        for sources in self._sources.values():
            sources.update(alert)

    def process(self, alert: Alert, ctx: Context[Settings]) -> Verdict:
        if not ctx.settings.rules:
            return Pass()
        for number, rule in enumerate(ctx.settings.rules):
            if rule.target.matches(alert) and (found := self._inhibiting(rule, alert, ctx)):
                return _hold(alert, found, number, ctx)
        return _settle(alert, ctx)

    def _inhibiting(self, rule: Inhibition, alert: Alert, ctx: Context[Settings]) -> list[Alert]:
        if id(rule) not in self._sources:
            self._sources[id(rule)] = _Sources(rule, ctx.alerts)
        return list(islice(self._sources[id(rule)].inhibiting(alert, ctx.alerts), MOST_NAMED))


def _hold(alert: Alert, sources: list[Alert], number: int, ctx: Context[Inhibit.Settings]) -> Verdict:
    since, _ = ctx.note(alert) or (ctx.now, 0)
    ctx.set_note(alert, [since, 0])
    until, longest = since + ctx.settings.max_hold, f"inhibit.max_hold = {format_duration(ctx.settings.max_hold)}"
    if ctx.now >= until:
        return Pass(f"still inhibited, but it has been held long enough ({longest})")
    reason = f"inhibited by {', '.join(each.id for each in sources)} (inhibit.rules[{number}], {longest})"
    # Coming back daily keeps the hold a timed one, under which the alert cannot expire.
    return Hold(until=min(until, since + ((ctx.now - since) // DAY + 1) * DAY), on=sources, reason=reason)


def _settle(alert: Alert, ctx: Context[Inhibit.Settings]) -> Verdict:
    since, until = ctx.note(alert) or (None, 0)
    if since is not None and not until:
        until = min(ctx.now + ctx.settings.settle, since + ctx.settings.max_hold) if alert.held else 0
    if until <= ctx.now:
        ctx.set_note(alert, None)
        return Pass()
    ctx.set_note(alert, [since, until])
    settle = format_duration(ctx.settings.settle)
    return Hold(until=until, reason=f"no longer inhibited, and it may recover too (inhibit.settle = {settle})")


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Inhibit]
