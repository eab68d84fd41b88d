"""Flap damping: a key that keeps firing and recovering gives one notice, then its true state once it is stable.

The notice is a firing, and recoveries wait behind it, so the last word is never a false all-clear.
"""

from pydantic import Field

from hushbell import Alert, Context, Duration, Hold, ProcessorSettings, Reason, Verdict, format_duration


class FlapSettings(ProcessorSettings):
    flap_count: int = Field(default=0, ge=0, le=100)
    flap_window: Duration = 3600
    flap_stable: Duration = Field(default=600, le=86400)


def _key(alert: Alert) -> str:
    return ascii((alert.source, alert.dedup_key))


def damp(alert: Alert, ctx: Context[FlapSettings]) -> Verdict | None:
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
        reason = Reason("it is flapping, and is told once stable (cooldown.flap_stable = %(stable)s)", stable=stable)
        return Hold(until=until, reason=reason)
    recoveries, tagged = _recent(alert, ctx), ctx.state.part("tagged")
    if len(recoveries) >= settings.flap_count and ctx.now < alert.opened_at + settings.flap_stable:
        if not tagged.get(alert.id):
            tagged.set(alert.id, "theirs" if "flapping" in alert.tags else "ours")
            if "flapping" not in alert.tags:
                ctx.tag(alert, "flapping", "true")
        ctx.remark(alert, "flapping", count=len(recoveries) + 1)
    elif whose := tagged.get(alert.id):
        tagged.delete(alert.id)
        if whose == "ours":
            ctx.tag(alert, "flapping", None)
    return None


def told(alert: Alert, ctx: Context[FlapSettings]) -> None:
    settings = ctx.settings
    if not settings.flap_count:
        return
    flapping = ctx.state.part("flapping")
    if ctx.now >= alert.opened_at + settings.flap_stable:
        flapping.delete(_key(alert))
    elif ctx.state.part("tagged").get(alert.id) or flapping.get(_key(alert)) is not None:
        flapping.set(_key(alert), alert.severity, ttl=settings.flap_stable)


def closed(alert: Alert, ctx: Context[FlapSettings]) -> None:
    settings = ctx.settings
    ctx.state.part("tagged").delete(alert.id)
    if not settings.flap_count or alert.state != "resolved":
        return
    times = [*_recent(alert, ctx), ctx.now][-settings.flap_count :]
    ctx.state.part("recoveries").set(_key(alert), times, ttl=settings.flap_window)
    flapping = ctx.state.part("flapping")
    noticed = flapping.get(_key(alert))
    if noticed is not None:
        flapping.set(_key(alert), noticed, ttl=settings.flap_stable)
        ctx.delay_recovery(alert, ctx.now + settings.flap_stable)


def _recent(alert: Alert, ctx: Context[FlapSettings]) -> list[float]:
    times = ctx.state.part("recoveries").get(_key(alert), ())
    return [time for time in times if ctx.now >= time > ctx.now - ctx.settings.flap_window]
