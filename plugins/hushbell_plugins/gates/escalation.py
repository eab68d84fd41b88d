"""A serious alert that nobody takes up becomes critical and reaches more people, once."""

from hushbell import (
    NEVER,
    Alert,
    Context,
    Pass,
    Processor,
    ProcessorSettings,
    Reason,
    Severity,
    Verdict,
    Wait,
    format_duration,
    format_time,
    hookimpl,
)


class Escalation(Processor):
    """Its timer only reruns the alert. `process` escalates, so whatever holds the alert postpones that."""

    name = "escalation"
    phase = "escalate"

    class Settings(ProcessorSettings):
        after: Wait = 900

    def on_told(self, alert: Alert, ctx: Context[Settings]) -> None:
        if ctx.note(alert) is not None or ctx.settings.after == NEVER or not _may_escalate(alert, ctx):
            return
        due = ctx.now + ctx.settings.after
        if alert.gathering:
            shared = ctx.state.get(alert.gathering.id)
            if shared is None:
                ctx.state.set(alert.gathering.id, due, ttl=ctx.settings.after)
            due = shared or due
        _arm(alert, due, ctx)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Settings]) -> None:
        if alert is None or alert.escalated:
            return
        ctx.set_note(alert, min(ctx.note(alert) or ctx.now, ctx.now))  # the clock may have gone back
        if _may_escalate(alert, ctx):
            ctx.rerun(alert)
        elif alert.severity < Severity.ERROR and not alert.acknowledged:
            wait = 900 if ctx.settings.after == NEVER else max(ctx.settings.after, 60)
            _arm(alert, ctx.now + wait, ctx)  # it may be only a dip
        else:
            reason = Reason("it is acknowledged") if alert.acknowledged else Reason("it is critical already")
            ctx.audit("not_escalated", reason, alert)
            ctx.set_note(alert, None)

    def process(self, alert: Alert, ctx: Context[Settings]) -> Verdict:
        due = ctx.note(alert)
        if due is None and ctx.settings.after == 0 and _may_escalate(alert, ctx):
            due = ctx.now
        if due is None or due > ctx.now or alert.escalated:
            return Pass()
        if not _may_escalate(alert, ctx):
            ctx.set_note(alert, None)
            return Pass()
        ctx.escalate(alert)
        after = format_duration(ctx.settings.after)
        return Pass(Reason("due since %(time)s (escalation.after = %(after)s)", time=format_time(due), after=after))


def _arm(alert: Alert, due: float, ctx: Context[Escalation.Settings]) -> None:
    ctx.set_note(alert, due)
    ctx.set_timer("due", due, alert)


def _may_escalate(alert: Alert, ctx: Context[Escalation.Settings]) -> bool:
    if alert.escalated or alert.acknowledged or alert.severity < Severity.ERROR:
        return False
    return (alert.severity < Severity.CRITICAL and alert.kind != "message") or bool(ctx.route(alert, escalation=True))


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Escalation]
