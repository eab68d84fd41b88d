"""Calling processors and identities, so that one that fails changes nothing and hides nothing."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from hushbell._alerts.context import Draft, PluginContext
from hushbell._alerts.runs import Run, Stop, checked
from hushbell._plugins.guard import Check, PluginFailed, answer_or, guarded
from hushbell._spec.event import OWN_SOURCE
from hushbell._spec.processor import Processor
from hushbell._spec.reason import Reason, Refused
from hushbell._spec.settings import Rule, Settings
from hushbell._spec.times import NEVER
from hushbell._spec.verdict import Pass
from hushbell._state.plugin_state import PluginState, storable_time
from hushbell._state.records import Record
from hushbell._state.world import Cause, World, own_key

STRIKES = 5
RETRY_AFTER = 300.0
_OBSERVE_KEEP_ALIVE = "observe/keep_alive"
_PASS = Pass()


class _Calls:
    """For the watchdog's thread: the plugin being called, and a number that tells one input's call from the next's."""

    plugin: str | None = None
    number = 0


CALLS = _Calls()


class Slot:
    """One plugin in this engine: its instance, its settings in each rule, and its record of failures."""

    def __init__(self, name: str, make: Any, world: World) -> None:
        self.name, self.make = name, make
        self.state = PluginState(world.memory, name)
        self.settings = {rule: each.get(name) for rule, each in world.config.processor_settings.items()}
        self.off = {rule for rule, settings in self.settings.items() if settings and not settings.enabled}
        self.strikes: Counter[str] = Counter()
        self.skip_until = 0.0
        self.suspect = world.alerts.by_key(OWN_SOURCE, own_key("pipeline_degraded", name)) is not None
        self._plugin: Any = None

    @property
    def off_everywhere(self) -> bool:
        return len(self.off) == len(self.settings)

    def is_idle(self, config: Settings) -> bool:
        return all(answer_or(False, self.make.is_idle, own, config) is True for own in self.settings.values())

    def method(self, name: str) -> Callable[..., Any]:
        """Return one of the plugin's methods. If the constructor raises, so does each call."""
        try:
            self._plugin = self._plugin or guarded(self.name, "__init__", self.make)
        except PluginFailed:
            return lambda *arguments: getattr(self.make(), name)(*arguments)
        bound: Callable[..., Any] = getattr(self._plugin, name)
        return bound


Step = tuple[Slot, Callable[..., Any], Any, Rule]  # a method, with its processor's settings in a rule
Judge = Callable[[Run, Cause, str, Pass | Stop], bool]


class Runner:
    def __init__(self, draft: Draft, without: Collection[str]) -> None:
        self.draft, self._world = draft, draft.world
        config = draft.world.config
        self.slots = {
            each.name: Slot(each.name, each, draft.world) for each in config.processors if each.name not in without
        }
        identities = {name: Slot(f"identity.{name}", each, draft.world) for name, each in config.identities.items()}
        self.identities = {name: slot for name, slot in identities.items() if slot.name not in without}
        busy = [slot for slot in self.slots.values() if not slot.is_idle(config.settings)]
        self.having: dict[str, list[Slot]] = {}
        for name, usual in inspect.getmembers(Processor, inspect.isfunction):
            called = self.slots.values() if name == "on_start" else busy
            self.having[name] = [slot for slot in called if getattr(slot.make, name) is not usual]
        observers = self.having["observe"]
        self.having[_OBSERVE_KEEP_ALIVE] = [each for each in observers if each.make.observes_keep_alives is not False]
        self._steps: dict[tuple[str, str], list[Step]] = {}
        self._repeat_windows: dict[str, float] = {}

    def repeat_window(self, rule: str) -> float:
        """For how long after a message of this rule the same one again is a repeat."""
        if rule not in self._repeat_windows:
            known = rule if rule in self._world.router.rules else "default"
            slots = [slot for slot in self.slots.values() if known not in slot.off]
            windows = [answer_or(0, s.make.repeat_window, s.settings[known], check=float) for s in slots]
            self._repeat_windows[rule] = max(windows, default=0)
        return self._repeat_windows[rule]

    def deadline(self, alert: Record, holder: str, cause: Cause) -> float:
        """Return the earliest deadline that a processor other than the `holder` gives the alert."""
        found = [NEVER]
        for slot, *_ in self.steps("deadline_of", alert.rule):
            if slot.name != holder and slot.skip_until <= self._world.now:
                try:
                    found.append(self.call(slot, "deadline_of", alert, cause, alert, check=_a_time))
                except (PluginFailed, Refused):
                    return self._world.now
        return min(found)

    def steps(self, method: str, rule: str) -> list[Step]:
        """The processors that have a method and are on in a rule, ready to be called."""
        steps = self._steps.get((method, rule))
        if steps is None:
            slots = [slot for slot in self.having[method] if rule not in slot.off]
            steps = self._steps[method, rule] = [self.step(slot, method.partition("/")[0], rule) for slot in slots]
        return steps

    def step(self, slot: Slot, method: str, rule: str) -> Step:
        known = rule if rule in slot.settings else "default"
        return slot, slot.method(method), slot.settings[known], self._world.router.rules[known]

    def each(
        self,
        method: str,
        steps: list[Step],
        alert: Record | None,
        subject: object,
        cause: Cause,
        run: Run | None = None,
        judge: Judge | None = None,
    ) -> PluginFailed | None:
        """Call the steps in turn, and return the first failure.

        In a `run` they give verdicts. The `judge` gets each but a plain pass, and ends the walk by returning true, as a
        failure does. Every event comes through here some twenty times, so this is `guarded` written out.
        """
        draft, undo, calls, first = self.draft, self._world.memory.undo, CALLS, None
        event, keep_alive = cause.event, cause.keep_alive
        undo.clear()
        calls.number += 1
        for slot, function, settings, rule in steps:
            if slot.suspect and slot.skip_until > self._world.now:
                continue
            name = calls.plugin = slot.name
            try:
                result = function(
                    subject, PluginContext(settings, slot.state, rule, name, event, keep_alive, cause, draft)
                )
                verdict = None if judge is None or result == _PASS else checked(result)
            except (Exception, SystemExit) as error:
                failure = self._failed(slot, alert, PluginFailed(name, method, error, function))
                if judge:
                    return failure
                first = first or failure
                continue
            if draft.effects or slot.suspect:
                self._succeeded(slot, method, alert)
                if judge and alert and alert.state != "open":
                    break
            elif undo:
                undo.clear()
            if verdict is not None and run and judge and judge(run, cause, name, verdict):
                break
        calls.plugin = None
        return first

    def notify(self, method: str, alert: Record | None, subject: object, cause: Cause) -> PluginFailed | None:
        """Call every observer, even after one has failed. Returns the first failure."""
        which = _OBSERVE_KEEP_ALIVE if cause.keep_alive and method == "observe" else method
        rule = alert.rule if alert else "default"
        steps = self._steps.get((which, rule)) or self.steps(which, rule)
        return self.each(method, steps, alert, subject, cause) if steps else None

    def call(
        self,
        slot: Slot,
        method: str,
        alert: Record | None,
        cause: Cause,
        *arguments: object,
        check: Check | None = None,
    ) -> Any:
        """Call one method. Raises `PluginFailed`; with `check`, a plugin may raise `Refused` and keep its effects."""
        _, function, settings, rule = self.step(slot, method, alert.rule if alert else "default")
        context = PluginContext(settings, slot.state, rule, slot.name, cause.event, cause.keep_alive, cause, self.draft)
        self._world.memory.undo.clear()
        CALLS.plugin, CALLS.number = slot.name, CALLS.number + 1
        try:
            result = guarded(slot.name, method, function, *arguments, context, check=check)
        except PluginFailed as failure:
            if not (check and isinstance(failure.error, Refused)):
                raise self._failed(slot, alert, failure) from None
            self._succeeded(slot, method, alert)
            raise _fit_to_store(failure.error) from None
        self._succeeded(slot, method, alert)
        return result

    def _succeeded(self, slot: Slot, method: str, alert: Record | None) -> None:
        CALLS.plugin = None
        draft = self.draft
        self._world.memory.undo.clear()
        if slot.suspect and not (alert and alert.source == OWN_SOURCE):
            self._worked(slot, method)
        if draft.effects:
            effects, draft.effects, draft.notes = draft.effects, [], {}
            for effect, arguments in effects:
                effect(*arguments)

    def _failed(self, slot: Slot, alert: Record | None, failure: PluginFailed) -> PluginFailed:
        """Discard a failed call's state and effects, and report the plugin."""
        CALLS.plugin = None
        self.draft.effects, self.draft.notes = [], {}
        slot.suspect = True
        slot.strikes[failure.method] += 1
        skipped = slot.strikes[failure.method] >= STRIKES
        if skipped:
            slot.skip_until = self._world.now + RETRY_AFTER
        failure.cause = self._world.plugin_failed(failure, alert, skipped=skipped)
        report_failing(self._world, slot.name, failure.cause)
        return failure

    def _worked(self, slot: Slot, method: str) -> None:
        slot.strikes.pop(method, None)
        if not slot.strikes and method != "on_start":
            slot.suspect = False
            self._world.clear_alert("pipeline_degraded", slot.name)


def _a_time(moment: Any) -> float:
    return NEVER if moment is None else storable_time(moment)


def _fit_to_store(refusal: Refused) -> Refused:
    text = str(refusal).encode(errors="replace").decode().replace("\0", "")
    return refusal if text == str(refusal) else Refused(text)


def report_failing(world: World, plugin: str, cause: str) -> None:
    world.raise_alert("pipeline_degraded", plugin, Reason("Plugin %(name)s is failing", name=plugin), cause)
