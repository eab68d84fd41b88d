"""Asking a channel's limiters. One that fails stops nothing."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from hushbell._plugins.guard import Check, PluginFailed, guarded
from hushbell._spec.channel import Limiter, LimiterContext, Pause
from hushbell._spec.times import NEVER
from hushbell._state.plugin_state import PluginState, storable, storable_key, storable_text, storable_time
from hushbell._state.world import World

_ASK_AGAIN = 3600.0  # a limiter that pauses for ever is asked this often whether it still does


class Paused(Struct, frozen=True):
    """A checked `Pause`, with its limiter's name."""

    by: str
    until: float
    reason: str
    alarm: str | None


def _checked(pause: object) -> Pause | None:
    if pause is None:
        return None
    if not isinstance(pause, Pause):
        raise TypeError(f"check must return a Pause or None, not {pause!r:.60}")
    alarm = storable_key(pause.alarm)[:200] if pause.alarm else None
    return Pause(storable_time(pause.until), storable_text(pause.reason), alarm)


class Limiters:
    """The limiters of one channel."""

    def __init__(self, channel: str, world: World) -> None:
        self._channel, self._world = channel, world
        self._settings, self._limits = world.config.settings.channels[channel], world.config.limits[channel]
        self._limiters = [
            limiter
            for limiter in world.config.limiters
            if self._ask(limiter, "applies", self._settings, self._limits, check=bool)
        ]

    def pause(self, *, editing: bool = False) -> Paused | None:
        """The longest pause."""
        now, pauses = self._world.now, []
        for limiter in self._limiters:
            pause = self._ask(limiter, "check", self._context(limiter, editing), check=_checked)
            if pause and pause.until > now:
                until = now + _ASK_AGAIN if pause.until == NEVER else pause.until
                pauses.append(Paused(limiter.name, until, self._world.config.redact(pause.reason), pause.alarm))
            elif pause:
                self._world.check_time(limiter.name, "Pause(until=)", pause.until)
        return max(pauses, key=lambda paused: paused.until, default=None)

    def count(self, sends: int, *, editing: bool = False) -> None:
        for limiter in self._limiters:
            self._ask(limiter, "count", self._context(limiter, editing), sends)

    def figures(self) -> dict[str, Any]:
        answers = (
            self._ask(limiter, "status", self._context(limiter), check=lambda given: dict(storable(given or {})))
            for limiter in self._limiters
        )
        return {name: value for answer in answers for name, value in (answer or {}).items()}

    def _context(self, limiter: Limiter, editing: bool = False) -> LimiterContext[Any]:
        world = self._world
        local_now = datetime.fromtimestamp(world.now, world.config.settings.timezone)
        state = PluginState(world.memory, f"limiter.{limiter.name}/{self._channel}")
        return LimiterContext(world.now, local_now, self._settings, self._limits, state, editing)

    def _ask(self, limiter: Limiter, method: str, *arguments: object, check: Check | None = None) -> Any:
        self._world.memory.undo.clear()
        try:
            return guarded(limiter.name, method, getattr(limiter, method), *arguments, check=check)
        except PluginFailed as failure:
            self._world.plugin_failed(failure)
            return None
