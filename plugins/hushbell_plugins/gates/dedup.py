"""The first event goes at once; repeats within its window are only counted."""

from functools import cache

from hushbell import (
    Alert,
    Context,
    Duration,
    Merge,
    Pass,
    Processor,
    ProcessorSettings,
    Verdict,
    format_duration,
    hookimpl,
)


class Dedup(Processor):
    name = "dedup"
    after = "silence"

    class Settings(ProcessorSettings):
        window: Duration = 60

    def process(self, alert: Alert, ctx: Context[Settings]) -> Verdict:
        window = ctx.settings.window
        if not window:
            return Pass()
        if ctx.keep_alive and alert.told_at is not None:
            # Resends come about once a window; opening one for each would rewrite every alert every time.
            return _merge(window) if 0 <= ctx.now - alert.told_at < window and not alert.is_news else Pass()
        opened = ctx.note(alert)
        within = opened is not None and 0 <= ctx.now - opened[0] < window
        if ctx.event is None:
            if opened is None:
                ctx.set_note(alert, [ctx.now, alert.severity])
            return Pass()
        if not within:
            ctx.set_note(alert, [ctx.now, alert.severity])
            return Pass()
        if alert.changed:
            return Pass("its text has changed")
        if alert.severity > (alert.told_severity or opened[1]):
            return Pass(f"its severity has risen to {alert.severity}")
        return _merge(window)


@cache
def _merge(window: float) -> Merge:
    return Merge(f"a repeat within the window (dedup.window = {format_duration(window)})")


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Dedup]
