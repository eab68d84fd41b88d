"""A new source's backlog, and a backfill, are held until all of it is stored, and then told as one digest."""

from typing import Any

from hushbell import (
    Alert,
    Context,
    Duration,
    Hold,
    Pass,
    Processor,
    ProcessorSettings,
    Verdict,
    format_duration,
    hookimpl,
)

TAG = "backlog"
HELD, RELEASED = "waiting", "true"

_PASS = Pass()


class Backlog(Processor):
    """A source's items share one end of their hold, so a long backlog gives one digest for each `max_hold`."""

    name = "backlog"
    phase = "collect"

    class Settings(ProcessorSettings):
        max_hold: Duration = 3600

    def process(self, alert: Alert, ctx: Context[Settings]) -> Verdict:
        if alert.tags.get(TAG) != HELD:
            return _PASS
        table, max_hold = ctx.config.sources.get(alert.source), ctx.settings.max_hold
        if table is None or table.collector is None:
            return _PASS
        until = ctx.note(alert) or ctx.state.get(alert.source) or ctx.now + max_hold
        if until <= ctx.now:
            ctx.tag(alert, TAG, RELEASED)
            return _PASS
        ctx.state.set(alert.source, until, ttl=until - ctx.now)
        ctx.set_note(alert, until)
        setting = f"backlog.max_hold = {format_duration(max_hold)}"
        return Hold(until=until, reason=f"an earlier item of its source, to be told with the rest ({setting})")


def release(source: str, ctx: Context[Any]) -> None:
    for alert in ctx.alerts:
        if alert.source == source and alert.tags.get(TAG) == HELD:
            ctx.tag(alert, TAG, RELEASED)
            if alert.held:
                ctx.rerun(alert)


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Backlog]
