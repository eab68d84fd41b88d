"""Anti-flap: after a telling, the same device or key stays quiet for a while."""

from functools import cache
from typing import Any, Literal

from hushbell import (
    Alert,
    Context,
    Duration,
    Hold,
    Merge,
    Pass,
    Processor,
    Reason,
    Severity,
    Verdict,
    Wait,
    format_duration,
    hookimpl,
)
from hushbell_plugins.gates import _flapping


class Cooldown(Processor):
    """Its state is `[time of the latest telling, doublings, severity]`, for each key and for each device."""

    name = "cooldown"
    phase = "calm"

    class Settings(_flapping.FlapSettings):
        window: Duration = 300
        scope: Literal["auto", "source_ref", "key"] = "auto"
        remind_after: Wait = 86400
        remind_samples: bool = False
        backoff: bool = False
        max_window: Duration = 4 * 3600
        holds_from: Severity = Severity.INFO

    def process(self, alert: Alert, ctx: Context[Settings]) -> Verdict:
        if alert.worsened:
            return Pass()
        if alert.is_news:
            if alert.kind != "message" and alert.severity < ctx.settings.holds_from:
                return Pass()
            if alert.held and alert.held.phase == "pace":
                return Pass()  # it has passed here, and a second wait would make it miss its deadline
            return _flapping.damp(alert, ctx) or _hold_news(alert, ctx)
        if ctx.event is None:
            return Pass()
        if _only_reminds(alert, ctx.settings):
            remind_after = ctx.settings.remind_after
            if remind_after and ctx.now < (alert.told_at or 0) + remind_after:
                return _resend(remind_after)
            if remind_after:
                return Pass(Reason("a reminder is due"))
        told_at, window = _window(alert, ctx)
        if ctx.now < told_at + window:
            return Merge(Reason("a repeat within the window (%(setting)s)", setting=_named(window, ctx.settings)))
        return Pass()

    def on_told(self, alert: Alert, ctx: Context[Settings]) -> None:
        settings = ctx.settings
        _flapping.told(alert, ctx)
        if ctx.note(alert) is not None:
            ctx.set_note(alert, None)
        if not settings.window:
            return
        for name in _names(alert, settings):
            doublings, ttl = 0, settings.window
            if settings.backoff:
                told_at, doublings, _ = ctx.state.get(name) or (None, -1, 0)
                doublings = min(doublings + (told_at != ctx.now), 30)
                ttl = 2 * _doubled(doublings, settings)  # the second window is the calm that resets it
            ctx.state.set(name, [ctx.now, doublings, int(alert.severity)], ttl=ttl)

    def on_close(self, alert: Alert, ctx: Context[Settings]) -> None:
        _flapping.closed(alert, ctx)


def _only_reminds(alert: Alert, settings: Cooldown.Settings) -> bool:
    """Whether its repeats say no more than that it is still there."""
    if alert.kind == "sample":
        return settings.remind_samples and alert.severity < Severity.CRITICAL
    return alert.kind == "state"


def _names(alert: Alert, settings: Cooldown.Settings) -> list[str]:
    """The windows that a telling opens. The first is the one that the alert itself waits for."""
    key = _key(alert)
    if not alert.source_ref or settings.scope == "key":
        return [key]
    device = ascii((alert.rule, alert.source, "ref", alert.source_ref))
    return [key, device] if settings.scope == "auto" and alert.severity >= Severity.ERROR else [device, key]


def _key(alert: Alert) -> str:
    return ascii((alert.rule, alert.source, "key", alert.dedup_key))


def _doubled(doublings: int, settings: Cooldown.Settings) -> float:
    longer: float = settings.window * 2**doublings if settings.backoff else 0
    return max(settings.window, min(longer, settings.max_window))


def _window(alert: Alert, ctx: Context[Any]) -> tuple[float, float]:
    entry = ctx.state.get(_names(alert, ctx.settings)[0]) if ctx.settings.window else None
    return (min(entry[0], ctx.now), _doubled(entry[1], ctx.settings)) if entry else (0, 0)


def _hold_news(alert: Alert, ctx: Context[Cooldown.Settings]) -> Verdict:
    """Backoff never makes news wait longer than one plain window from its arrival."""
    told_at, window = _window(alert, ctx)
    if not window:
        return Pass()
    if ctx.event is None and (told_at == ctx.now or alert.gathering):
        return Pass()  # it shares the digest that opened the window, or passed here before it was gathered
    if alert.severity > ctx.state.get(_key(alert), (0, 0, Severity.CRITICAL))[2]:
        return Pass(Reason("it is more severe than its key was last told"))
    plain = ctx.settings.window
    arrived = alert.opened_at if alert.told_at is None else ctx.now
    until = max(told_at + plain, min(told_at + window, arrived + plain))
    until = min(until, ctx.note(alert) or until)
    if until <= ctx.now:
        return Pass()
    ctx.set_note(alert, until)
    reason = Reason("this key or device was told of a moment ago (%(setting)s)", setting=_named(window, ctx.settings))
    return Hold(until=until, reason=reason)


def _named(window: float, settings: Cooldown.Settings) -> str:
    plain = f"cooldown.window = {format_duration(settings.window)}"
    if window > settings.window:
        return Reason("%(setting)s, %(window)s with backoff", setting=plain, window=format_duration(window))
    return plain


@cache
def _resend(remind_after: float) -> Merge:
    return Merge(
        Reason("a resend of a told state (cooldown.remind_after = %(wait)s)", wait=format_duration(remind_after))
    )


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Cooldown]
