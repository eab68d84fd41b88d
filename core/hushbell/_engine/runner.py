"""Calling plugins so that one that raises changes nothing and hides nothing."""

import traceback
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushbell._engine.context import PluginContext
from hushbell._engine.records import Record
from hushbell._engine.world import World
from hushbell._spec.errors import Refused
from hushbell._spec.event import OWN_SOURCE, Event
from hushbell._spec.processor import Processor

if TYPE_CHECKING:
    from hushbell._engine.lifecycle import Lifecycle

STRIKES = 5
RETRY_AFTER = 300.0
_OBSERVERS = ("process", "observe", "on_event", "on_told", "on_close", "on_start")


class _Calls:
    """For the watchdog's thread: the name of the plugin being called, in a list that is new for each call."""

    current: list[str] | None = None


CALLS = _Calls()


class PluginFailed(Exception):
    def __init__(self, name: str, cause: str) -> None:
        self.name, self.cause = name, cause


class Slot:
    """One plugin in this engine."""

    def __init__(self, name: str, make: Callable[[], Any], runner: "Runner") -> None:
        self.name = name
        self.make = make
        self.plugin: Any = None
        self.context = PluginContext(name, runner)
        self.settings = {rule: each.get(name) for rule, each in runner.world.config.processor_settings.items()}
        self.off = {rule for rule, settings in self.settings.items() if settings and not settings.enabled}
        self.strikes: Counter[str] = Counter()
        self.skip_until = 0.0
        self.suspect = runner.world.alerts.by_key(OWN_SOURCE, f"{OWN_SOURCE}/pipeline_degraded/{name}") is not None


class Runner:
    lifecycle: "Lifecycle"

    def __init__(self, world: World, without: Collection[str]) -> None:
        self.world = world
        self.event: Event | None = None
        self.keep_alive = False
        self.timer: str | None = None
        self.effects: list[tuple[Callable[..., object], tuple[Any, ...]]] = []
        self.notes: dict[str, Any] = {}
        config = world.config
        processors = [each for each in config.processors if each.name not in without]
        self.slots = {each.name: Slot(each.name, each, self) for each in processors}
        self.identities = {
            name: Slot(f"identity.{name}", each, self)
            for name, each in config.identities.items()
            if f"identity.{name}" not in without
        }
        self.having = {
            method: [self.slots[p.name] for p in processors if getattr(p, method) is not getattr(Processor, method)]
            for method in _OBSERVERS
        }

    def call(
        self,
        slot: Slot,
        method: str,
        alert: Record | None,
        *arguments: object,
        check: Callable[[Any], Any] | None = None,
        may_refuse: bool = False,
    ) -> Any:
        """Raises `PluginFailed`, with the call's state and effects discarded, or lets a wanted `Refused` through."""
        context = slot.context
        rule = context.rule_name = alert.rule if alert and alert.rule in slot.settings else "default"
        context.settings = slot.settings[rule]
        undo = self.world.memory.undo
        undo.clear()
        CALLS.current = [slot.name]
        try:
            if slot.plugin is None:
                slot.plugin = slot.make()
            result = getattr(slot.plugin, method)(*arguments, context)
            if check is not None:
                result = check(result)
        except (Exception, SystemExit) as error:
            if may_refuse and isinstance(error, Refused):
                self._apply()
                raise
            self.effects, self.notes = [], {}
            self.world.memory.roll_back()
            raise self._failed(slot, method, alert, error) from None
        finally:
            CALLS.current = None
        if slot.suspect and not (alert and alert.source == OWN_SOURCE):
            self._worked(slot, method)
        if self.effects:
            self._apply()
        return result

    def usable(self, slot: Slot, alert: Record | None) -> bool:
        if slot.off and (alert.rule if alert else "default") in slot.off:
            return False
        return slot.skip_until <= self.world.now

    def notify(self, method: str, alert: Record | None, *arguments: object) -> PluginFailed | None:
        """Call every observer, even after one has failed. Returns the first failure."""
        failure = None
        for slot in self.having[method]:
            if self.usable(slot, alert):
                try:
                    self.call(slot, method, alert, *arguments)
                except PluginFailed as error:
                    failure = failure or error
        return failure

    def _apply(self) -> None:
        effects, self.effects, self.notes = self.effects, [], {}
        for effect, arguments in effects:
            effect(*arguments)

    def _failed(self, slot: Slot, method: str, alert: Record | None, error: BaseException) -> PluginFailed:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f" ({Path(frame.filename).name}, line {frame.lineno})" if frame.name != "call" else ""
        text = f"{slot.name}.{method} raised {type(error).__name__}: {error}{place}"
        cause = self.world.config.redact(text)
        slot.suspect = True
        slot.strikes[method] += 1
        skipped = slot.strikes[method] >= STRIKES
        if skipped:
            slot.skip_until = self.world.now + RETRY_AFTER
        self.world.audit("pipeline_degraded", slot.name, cause, alert, plugin=slot.name, skipped=skipped)
        self.world.raise_alert("pipeline_degraded", slot.name, f"Plugin {slot.name} is failing", cause)
        return PluginFailed(slot.name, cause)

    def _worked(self, slot: Slot, method: str) -> None:
        slot.strikes.pop(method, None)
        if not slot.strikes and method != "on_start":
            slot.suspect = False
            self.world.clear_alert("pipeline_degraded", slot.name)
