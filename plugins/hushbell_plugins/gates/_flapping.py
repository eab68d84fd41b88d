"""Flap damping: a key that keeps firing and recovering gives one notice, then its true state once it is stable.

The notice is a firing, and recoveries wait behind it, so the last word is never a false all-clear.
"""

from typing import TYPE_CHECKING

from hushbell import Alert, Context, Hold, Verdict, format_duration

if TYPE_CHECKING:
    from hushbell_plugins.gates.cooldown import Cooldown


def _key(alert: Alert) -> str:
    return ascii((alert.source, alert.dedup_key))


def damp(alert: Alert, ctx: "Context[Cooldown.Settings]") -> Verdict | None:
    settings = ctx.settings
    if not settings.flap_count or alert.told_at is not None:
        return None
    noticed = ctx.state.part("flapping").get(_key(alert))
    if noticed is not None:
        until = alert.opened_at + settings.flap_stable
        if alert.severity > noticed or until <= ctx.now:
            return None
        ctx.state.part("flapping").set(_key(alert), noticed, ttl=until - ctx.now)
        stable = format_duration(settings.flap_stable)
        return Hold(until=until, reason=f"it is flapping, and is told once stable (cooldown.flap_stable = {stable})")
    recoveries = _recent(alert, ctx)
    if len(recoveries) >= settings.flap_count and ctx.now < alert.opened_at + settings.flap_stable:
        ctx.tag(alert, "flapping", "true")
        ctx.remark(alert, "flapping", count=len(recoveries) + 1)
    elif "flapping" in alert.tags:
        ctx.tag(alert, "flapping", None)
    return None


def told(alert: Alert, ctx: "Context[Cooldown.Settings]") -> None:
    settings = ctx.settings
    if not settings.flap_count:
        return
    flapping = ctx.state.part("flapping")
    if ctx.now >= alert.opened_at + settings.flap_stable:
        flapping.delete(_key(alert))
    elif "flapping" in alert.tags or flapping.get(_key(alert)) is not None:
        flapping.set(_key(alert), alert.severity, ttl=settings.flap_stable)


def closed(alert: Alert, ctx: "Context[Cooldown.Settings]") -> None:
    settings = ctx.settings
    if not settings.flap_count or alert.state != "resolved":
        return
    times = [*_recent(alert, ctx), ctx.now][-settings.flap_count :]
    ctx.state.part("recoveries").set(_key(alert), times, ttl=settings.flap_window)
    flapping = ctx.state.part("flapping")
    noticed = flapping.get(_key(alert))
    if noticed is not None:
        flapping.set(_key(alert), noticed, ttl=settings.flap_stable)
        ctx.delay_recovery(alert, ctx.now + settings.flap_stable)


def _recent(alert: Alert, ctx: "Context[Cooldown.Settings]") -> list[float]:
    times = ctx.state.part("recoveries").get(_key(alert), ())
    return [time for time in times if time > ctx.now - ctx.settings.flap_window]
