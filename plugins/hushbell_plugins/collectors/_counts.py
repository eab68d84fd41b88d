"""Events by source and day. They are kept here, and not read from the history, which is pruned."""

from datetime import date
from typing import Any, NamedTuple

from hushbell import NEVER, Context
from hushbell_plugins.collectors._calendar import day_of
from hushbell_plugins.collectors._settings import KEPT_FOR, zone_of

MOST_UNLISTED = 1000


class Tally(NamedTuple):
    events: int
    first: float
    last: float


class Counts:
    def __init__(self, ctx: Context[Any]) -> None:
        self._ctx, self._config = ctx, ctx.config
        self._heard = ctx.state.part("heard")

    def add(self, source: str, at: float, heard: float) -> int:
        """Count an event on the day of `at`, and return that day's count. `heard` is when it showed life."""
        ctx, listed = self._ctx, source in self._config.sources
        before = self._heard.get(source)
        if before is None and not listed and self._full():
            return 0
        if before is None or heard > before:
            self._heard.set(source, heard, ttl=NEVER if listed else KEPT_FOR)
        ttl = at + KEPT_FOR - ctx.now
        if ttl <= 0:
            return 0
        days = ctx.state.part(f"days/{source}")
        day = day_of(at, zone_of(self._config, source) if listed else self._config.timezone).isoformat()
        events, first, last = days.get(day) or (0, at, at)
        days.set(day, [events + 1, min(first, at), max(last, at)], ttl=ttl)
        return int(events + 1)

    def heard(self, source: str) -> float | None:
        last: float | None = self._heard.get(source)
        return last

    def days(self, source: str) -> dict[date, Tally]:
        return {date.fromisoformat(day): Tally(*row) for day, row in self._ctx.state.part(f"days/{source}").items()}

    def sources(self) -> list[str]:
        """Those in the settings, then the others that have been heard from lately."""
        recent = (name for name, last in self._heard.items() if last > self._ctx.now - KEPT_FOR)
        return list(dict.fromkeys([*self._config.sources, *recent]))

    def _full(self) -> bool:
        state = self._ctx.state
        if not state.get("full") and len(self.sources()) >= MOST_UNLISTED + len(self._config.sources):
            state.set("full", True, ttl=3600)
        return bool(state.get("full"))
