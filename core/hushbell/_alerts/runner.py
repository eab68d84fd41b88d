"""Calling plugins so that one that raises changes nothing and hides nothing."""

import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushbell._alerts.context import PluginContext
from hushbell._spec.errors import Refused
from hushbell._spec.event import OWN_SOURCE, Event
from hushbell._spec.processor import Processor
from hushbell._spec.verdict import Pass
from hushbell._state.records import Record
from hushbell._state.world import World

if TYPE_CHECKING:
    from hushbell._alerts.lifecycle import Lifecycle

STRIKES = 5
RETRY_AFTER = 300.0
_OBSERVERS = ("process", "observe", "on_event", "on_told", "on_close", "on_start")
_PASS = Pass()

Check = Callable[[Any], Any]


class _Calls:
    """For the watchdog's thread: the plugin being called, and a number that tells one input's call from the next's."""

    plugin: str | None = None
    number = 0


CALLS = _Calls()


class PluginFailed(Exception):
    def __init__(self, name: str, cause: str) -> None:
        self.name, self.cause = name, cause


class Slot:
    """One plugin in this engine."""

    def __init__(self, name: str, make: Callable[[], Any], runner: "Runner") -> None:
        self.name, self.make, self._runner = name, make, runner
        self._plugin: Any = None
        self._contexts: dict[str, PluginContext] = {}
        self.settings = {rule: each.get(name) for rule, each in runner.world.config.processor_settings.items()}
        self.off = {rule for rule, settings in self.settings.items() if settings and not settings.enabled}
        self.strikes: Counter[str] = Counter()
        self.skip_until = 0.0
        self.suspect = runner.world.alerts.by_key(OWN_SOURCE, f"{OWN_SOURCE}/pipeline_degraded/{name}") is not None

    @property
    def off_everywhere(self) -> bool:
        return len(self.off) == len(self.settings)

    def context(self, rule: str) -> PluginContext:
        if rule not in self._contexts:
            known = rule if rule in self.settings else "default"
            self._contexts[rule] = PluginContext(self.name, self._runner, known, self.settings[known])
        return self._contexts[rule]

    def method(self, name: str) -> Callable[..., Any]:
        """If the constructor raises, so does each call."""
        try:
            self._plugin = self._plugin or self.make()
        except Exception:
            return lambda *arguments: getattr(self.make(), name)(*arguments)
        bound: Callable[..., Any] = getattr(self._plugin, name)
        return bound


Step = tuple[Slot, Callable[..., Any], PluginContext]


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
        self._steps: dict[tuple[str, str], list[Step]] = {}

    def steps(self, method: str, rule: str) -> list[Step]:
        """The processors that have a method and are on in a rule, ready to be called."""
        steps = self._steps.get((method, rule))
        if steps is None:
            slots = [slot for slot in self.having[method] if rule not in slot.off]
            steps = self._steps[method, rule] = [(slot, slot.method(method), slot.context(rule)) for slot in slots]
        return steps

    def each(
        self, method: str, steps: Iterable[Step], alert: Record | None, subject: object, check: Check | None = None
    ) -> Iterator[tuple[str, Any]]:
        """Call the steps in turn. Yields each `PluginFailed`, and with `check` each result but a plain pass.

        Every event comes through here some twenty times, so a call that changes nothing does as little as it can.
        """
        undo, calls = self.world.memory.undo, CALLS
        undo.clear()
        calls.number += 1
        for slot, function, context in steps:
            if slot.suspect and slot.skip_until > self.world.now:
                continue
            calls.plugin = slot.name
            try:
                result = function(subject, context)
                result = None if check is None or result == _PASS else check(result)
            except (Exception, SystemExit) as error:
                yield slot.name, self._failed(slot, method, alert, error)
                continue
            calls.plugin = None
            if undo or self.effects or slot.suspect:
                self._succeeded(slot, method, alert)
                if check and alert and alert.state != "open":
                    return
            if result is not None:
                yield slot.name, result

    def notify(self, method: str, alert: Record | None, subject: object) -> PluginFailed | None:
        """Call every observer, even after one has failed. Returns the first failure."""
        first = None
        for _, failure in self.each(method, self.steps(method, alert.rule if alert else "default"), alert, subject):
            first = first or failure
        return first

    def call(
        self, slot: Slot, method: str, alert: Record | None, *arguments: object, check: Check | None = None
    ) -> Any:
        """One call. Raises `PluginFailed`; with `check`, the plugin may raise `Refused`, which keeps its effects."""
        self.world.memory.undo.clear()
        CALLS.plugin, CALLS.number = slot.name, CALLS.number + 1
        try:
            result = slot.method(method)(*arguments, slot.context(alert.rule if alert else "default"))
            result = check(result) if check else None
        except (Exception, SystemExit) as error:
            if check and isinstance(error, Refused):
                self._succeeded(slot, method, alert)
                raise
            raise self._failed(slot, method, alert, error) from None
        self._succeeded(slot, method, alert)
        return result

    def _succeeded(self, slot: Slot, method: str, alert: Record | None) -> None:
        CALLS.plugin = None
        self.world.memory.undo.clear()
        if slot.suspect and not (alert and alert.source == OWN_SOURCE):
            self._worked(slot, method)
        if self.effects:
            effects, self.effects, self.notes = self.effects, [], {}
            for effect, arguments in effects:
                effect(*arguments)

    def _failed(self, slot: Slot, method: str, alert: Record | None, error: BaseException) -> PluginFailed:
        """The call's state and effects are discarded."""
        CALLS.plugin = None
        self.effects, self.notes = [], {}
        self.world.memory.roll_back()
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f" ({Path(frame.filename).name}, line {frame.lineno})" if frame.filename != __file__ else ""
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
