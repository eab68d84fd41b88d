"""Closes an alert whose `ends_at` has passed without a resend, unless Hushbell was the one that was away."""

from hushbell import NEVER, Alert, Context, Duration, Processor, ProcessorSettings, format_time, hookimpl

LATE = 1.0  # seconds; a timer later than this means that the writer was not running


class Lapse(Processor):
    """An alert's note is the time of its one timer, which resends do not move.

    While any alert has an end, a pulse timer runs. Downtime of any kind shows as a timer that fires late.
    """

    name = "lapse"

    class Settings(ProcessorSettings):
        grace: Duration = 60

    def observe(self, alert: Alert, ctx: Context[Settings]) -> None:
        if alert.ends_at is None:
            return
        due = ctx.note(alert)
        if due is None or alert.ends_at < due:
            _arm(alert, alert.ends_at, ctx)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Settings]) -> None:
        expected = min(ctx.state.get("pulse", NEVER), (alert and ctx.note(alert)) or NEVER)
        if ctx.now - expected > LATE:
            ctx.state.set("back_at", ctx.now, ttl=NEVER)
        if alert is not None:
            _judge(alert, ctx)
        elif any(each.ends_at is not None for each in ctx.alerts):
            _pulse(ctx)
        else:
            ctx.state.delete("pulse")


def _arm(alert: Alert, at: float, ctx: Context[Lapse.Settings]) -> None:
    due = max(at, ctx.now)
    ctx.set_note(alert, due)
    ctx.set_timer("end", due, alert)
    if ctx.state.get("pulse") is None:
        _pulse(ctx)


def _pulse(ctx: Context[Lapse.Settings]) -> None:
    """Downtime that fits between two pulses goes unseen, so they are well within the grace."""
    due = ctx.now + min(max(ctx.settings.grace / 4, 1), 15)
    ctx.state.set("pulse", due, ttl=NEVER)
    ctx.set_timer("pulse", due)


def _judge(alert: Alert, ctx: Context[Lapse.Settings]) -> None:
    if alert.ends_at is None:
        ctx.set_note(alert, None)
        return
    # After downtime the sender gets again all the time that its last event asked for.
    asked_for = max(alert.ends_at - alert.last_seen, 0)
    end = max(alert.last_seen, ctx.state.get("back_at", 0)) + asked_for
    if ctx.now < end + ctx.settings.grace:
        _arm(alert, end if ctx.now < end else end + ctx.settings.grace, ctx)
    else:
        reason = f"source went quiet: no resend since {format_time(alert.last_seen)} (lapse.grace)"
        ctx.close(alert, reason, remark="went_quiet")


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Lapse]
