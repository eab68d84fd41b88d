"""The engine's face to the server, to replays and to tests."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Any

from hushbell._alerts.actions import Actions
from hushbell._alerts.chain import Chain
from hushbell._alerts.intake import Intake
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runner import RETRY_AFTER, PluginFailed, Runner, Slot
from hushbell._config.config import Config
from hushbell._delivery.outbox import Outbox, Queue
from hushbell._delivery.planner import Planner
from hushbell._enrichment.policy import Enrichments
from hushbell._spec.event import OWN_SOURCE, Event, Receipt
from hushbell._spec.notification import Outcome
from hushbell._state.journal import Changes, Journal, Snapshot
from hushbell._state.records import Flight, Record
from hushbell._state.world import World

_ROUNDS = 20  # of reruns that cause reruns; the rest wait a second, so that no plugin can spin the writer
_MOST_SUBMITTED = 100_000
_WHILE_OFF = 3600.0  # the timers of a processor that is switched off look this often whether it is back


class Engine:
    """Call `advance` before each input, `dispatch` after it, and store `take_changes` before answering."""

    def __init__(
        self, config: Config, snapshot: Snapshot, now: float, *, without: Collection[str] = (), enrich: bool = False
    ) -> None:
        self.world = World(config, snapshot, now)
        self.runner = Runner(self.world, without)
        self.outbox = Outbox(self.world)
        self.planner = Planner(self.world, self.outbox)
        self.enrichments = Enrichments(self.world, self.outbox, active=enrich)
        self._lifecycle = Lifecycle(self.runner, self.outbox, self.enrichments)
        self._chain = Chain(self.runner, self._lifecycle)
        self._intake = Intake(self.runner, self._chain, self._lifecycle, self.outbox)
        self._actions = Actions(self.runner, self._chain, self._lifecycle, self.planner)
        self._start(without)

    def next_due(self) -> float:
        return min(self.world.timers.next_due(), self.planner.next_due())

    def advance(self, now: float) -> None:
        """Move the clock and fire what is due. All that this causes is one batch."""
        world = self.world
        world.now = world.memory.now = now
        world.memory.sweep()
        if not world.timers.any_due(now):
            return
        world.next_batch()
        world.by_timers = True
        for _ in range(_ROUNDS):
            fired = []
            while world.timers.any_due(now):
                fired.append(world.timers.pop())
            for name, alert in sorted(fired, key=lambda timer: timer[0] == "_core/expire"):
                self._fire(name, alert)
            self._settle()
            if not fired:
                break
        world.by_timers = False

    def submit(self, event: Event) -> Receipt:
        receipt = self._intake.take(event)
        self._after_input()
        return receipt

    def act(self, name: str, body: Mapping[str, Any]) -> dict[str, Any]:
        """Raises `Refused`. The receipts of the events that the action submits join its answer."""
        self.world.next_batch()
        try:
            answer = self._actions.run(name, body)
        finally:
            receipts = self._after_input()
        return {**answer, "events": [receipt.to_json() for receipt in receipts]} if receipts else answer

    def dispatch(self) -> list[Flight]:
        """The attempts to start, once the changes are stored."""
        flights: list[Flight] = []
        while True:
            self.planner.use_fallbacks()
            flights += self.planner.dispatch()
            if not self.world.submitted:
                return flights
            self._settle()

    def finish(self, channel: str, notification_id: str, attempt: int, outcome: Outcome) -> None:
        self.planner.finish(channel, notification_id, attempt, outcome)
        self._settle()

    def take_journal(self) -> Journal:
        journal, self.world.journal = self.world.journal, Journal()
        return journal

    def take_changes(self) -> Changes:
        return Changes(self.take_journal(), *self.world.alerts.take_changes(), *self.world.memory.take_changes())

    def _after_input(self) -> list[Receipt]:
        world = self.world
        receipts = self._settle() if world.submitted or world.reruns else []
        if world.timers.any_due(world.now):
            self.advance(world.now)
        return receipts

    def _settle(self) -> list[Receipt]:
        world, receipts = self.world, []
        for _ in range(_ROUNDS):
            for _ in range(min(len(world.submitted), _MOST_SUBMITTED)):
                event = world.submitted.popleft()
                receipt = self._intake.take(event, inside=True)
                if event.source != OWN_SOURCE:
                    receipts.append(receipt)
            if not (world.reruns or world.submitted):
                return receipts
            wanted, world.reruns = world.reruns, {}
            world.next_batch()
            self._chain.run_again(wanted)
        for alert in filter(None, map(world.alerts.get, world.reruns)):
            world.timers.set("_core/wake", world.now + 1, alert)
        if world.submitted:
            world.audit("dropped", "core", f"{len(world.submitted)} events that plugins kept submitting in a circle")
        world.reruns.clear()
        world.submitted.clear()
        return receipts

    def _fire(self, timer: str, alert: Record | None) -> None:
        if alert and alert.state != "open":
            return
        owner, _, name = timer.partition("/")
        if owner == "_recovery":
            self._lifecycle.recoveries.release(name)
        elif owner == "_core" and alert:
            self._lifecycle.expire_if_idle(alert) if name == "expire" else self.world.rerun(alert)
        elif (slot := self.runner.slots.get(owner)) and slot.skip_until > self.world.now:
            self.world.timers.set(timer, slot.skip_until, alert)
        elif slot and not (slot.off_everywhere or (alert and alert.rule in slot.off)):
            self._call_timer(slot, name, alert)
        elif any(owner == processor.name for processor in self.world.config.processors):
            self.world.timers.set(timer, self.world.now + _WHILE_OFF, alert)

    def _call_timer(self, slot: Slot, name: str, alert: Record | None) -> None:
        self.runner.timer = name
        try:
            self.runner.call(slot, "on_timer", alert, name, alert)
        except PluginFailed as failure:
            if alert:
                self._chain.bypass(alert, failure)
            else:
                self.world.timers.set(f"{slot.name}/{name}", self.world.now + RETRY_AFTER)
        self.runner.timer = None

    def _start(self, without: Collection[str]) -> None:
        world = self.world
        for slot in self.runner.having["on_start"]:
            try:
                if not slot.off_everywhere:
                    self.runner.call(slot, "on_start", None)
            except PluginFailed:
                continue
        for name in without:
            world.raise_alert("pipeline_degraded", name, f"Plugin {name} is failing", "It hung, and is switched off.")
        self.enrichments.abandon()
        digest = self._settings_digest()
        if world.memory.get("_settings", "digest") != digest:
            world.memory.put("_settings", "digest", digest)
            self._adopt_settings(without)
        self._settle()

    def _settings_digest(self) -> str:
        """Secrets print as asterisks, so they are no part of it."""
        return hashlib.sha256(repr((self.world.config.settings, [*self.runner.slots])).encode()).hexdigest()

    def _adopt_settings(self, without: Collection[str]) -> None:
        """Holds are judged again, and what was owed to a channel that is gone finds its new route."""
        world = self.world
        orphans = self._drop_removed_channels()
        for alert in world.alerts:
            self._lifecycle.route(alert)
            self._lifecycle.arm_expiry(alert)
            if alert.held or "_core/wake" in alert.timers or alert.id in orphans:
                world.rerun(alert)
            if alert.source == OWN_SOURCE and alert.type == "pipeline_degraded":
                names = {*self.runner.slots, *(slot.name for slot in self.runner.identities.values()), *without}
                if alert.source_ref not in names:
                    world.clear_alert(alert.type, alert.source_ref)

    def _drop_removed_channels(self) -> set[str]:
        world, orphans = self.world, set()
        for name, _ in world.memory.items("_lanes"):
            if name not in self.outbox.queues:
                gone = Queue(name, world)
                for item in list(gone.owed()):
                    orphans.add(item.alert_id)
                    world.audit("skipped", name, "the channel was removed", self.outbox.alert_of(item))
                for item in list(gone.items.values()):
                    gone.remove(item)
                for alarm in filter(None, ("channel_down", gone.lane.alarm)):
                    world.clear_alert(alarm, name)
                world.memory.delete("_lanes", name)
        return orphans

    def retry_now(self) -> None:
        """After a start or a reload, waiting channels ask again, since their settings may have been put right."""
        for queue in self.outbox.queues.values():
            if queue.lane.down or queue.lane.alarm:
                queue.lane.wait_until = 0
                queue.save_lane()
