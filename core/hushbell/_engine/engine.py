"""The engine's face to the server, to replays and to tests."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from hushbell._alerts import pictures
from hushbell._alerts.acknowledgements import Acknowledgements
from hushbell._alerts.actions import Actions
from hushbell._alerts.chain import Chain
from hushbell._alerts.intake import Intake
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runner import RETRY_AFTER, Slot, report_failing
from hushbell._config.config import Config
from hushbell._delivery.items import Notice
from hushbell._delivery.outbox import Outbox
from hushbell._delivery.outcomes import Outcomes
from hushbell._delivery.planner import Departure, Planner
from hushbell._delivery.stored import DECODERS
from hushbell._engine import clock_steps, damage, renames
from hushbell._engine.adoption import Adoption
from hushbell._engine.channel_actions import channel_actions
from hushbell._plugins.guard import PluginFailed
from hushbell._spec.alert import Errand
from hushbell._spec.event import OWN_SOURCE, Event, Receipt
from hushbell._spec.notification import Outcome
from hushbell._spec.reason import Reason, Refused
from hushbell._state.codec import decoder
from hushbell._state.journal import Changes, Journal, Snapshot
from hushbell._state.plugin_state import storable
from hushbell._state.records import Record, decode_record, split_key
from hushbell._state.routing import Pointer
from hushbell._state.world import Batch, Cause, World

_ROUNDS = 20  # of reruns that cause reruns; the rest wait a second, so that no plugin can spin the writer
_MOST_SUBMITTED = 100_000
_WHILE_OFF = 3600.0  # the timers of a processor that is switched off look this often whether it is back
_DECODERS: dict[str, Any] = {
    **DECODERS,
    "_delayed": decode_record,
    "_earlier": decode_record,
    "_resolved": decode_record,
    "_renamed": decoder(dict[str, str]),
    "_names": decoder(Pointer),
    "_counters": decoder(int),
    "_timers": decoder(float),
    "_clock": decoder(float),
}


def _notice_values(values: Any) -> Any:
    return None if values is None else storable(dict(values))


class Engine:
    """Turns inputs and time into state changes and sends. It does no I/O.

    Call `advance` before each input, `dispatch` after it, and store `take_changes` before answering.
    With `live`, its caller runs `world.errands` and brings the answers. Without `texts`, it fills no template.
    """

    def __init__(
        self,
        config: Config,
        snapshot: Snapshot,
        now: float,
        *,
        without: Collection[str] = (),
        live: bool = False,
        texts: bool = True,
    ) -> None:
        world = self.world = World(config, snapshot, now, _DECODERS, live)
        clock_steps.follow(world)
        clock_steps.record_downtime(world)
        renames.follow(world)
        outbox = self.outbox = Outbox(world)
        self._planner = Planner(world, outbox, self._refresh, texts=texts)
        self.outcomes = Outcomes(world, outbox, self._planner)
        lifecycle = self._lifecycle = Lifecycle(world, outbox, without)
        self._runner, self._chain = lifecycle.runner, Chain(world, outbox, lifecycle)
        acks = self._acknowledgements = Acknowledgements(world, outbox, lifecycle)
        self._intake = Intake(world, outbox, lifecycle, self._chain, acks)
        self._actions = Actions(
            world, lifecycle, self._chain, acks, channel_actions(world, self._planner, self.outcomes)
        )
        self._departing = [slot for slot in self._runner.having["on_departure"] if not slot.off_everywhere]
        self._left_behind = False
        self._start(without)

    def next_due(self) -> float:
        return min(self.world.timers.next_due(), self._planner.next_due())

    def advance(self, now: float) -> None:
        """Move the clock and fire what is due. All that this causes is one batch."""
        world = self.world
        world.now = world.memory.now = now
        world.memory.sweep()
        if not world.timers.any_due(now):
            return
        batch = Batch(shared=True)
        for _ in range(_ROUNDS):
            fired = world.timers.take_due(now)
            if not fired:
                break
            for name, alert in sorted(fired, key=lambda timer: timer[0] == "_core/expire"):
                self._fire(name, alert, Cause(batch, timer=name))
            self._settle(batch)

    def submit(self, event: Event) -> Receipt:
        receipt = self._intake.take(event, Batch())
        self._after_input()
        return receipt

    def record_refusal(self, source: str, reason: str) -> None:
        self._intake.refuse(source, reason)

    def act(self, name: str, body: Mapping[str, Any], by: str | None = None, once: str | None = None) -> dict[str, Any]:
        """Run an action. Raises `Refused`. The receipts of the events that the action submits join its answer."""
        recorded = len(self.world.journal.actions)
        try:
            answer = self._actions.run(name, body, Cause(Batch(), actor=by), once)
        finally:
            receipts = self._after_input(replayable=len(self.world.journal.actions) > recorded)
        return {**answer, "events": [receipt.to_json() for receipt in receipts]} if receipts else answer

    def dispatch(self) -> list[Departure]:
        """Return the attempts to start once the changes are stored."""
        started: list[Departure] = []
        while True:
            self._planner.use_fallbacks()
            started += self._planner.dispatch(self._invite if self._departing else None)
            if self.world.memory.damaged:
                damage.report(self.world)
            if not (self.world.submitted or self.world.reruns or self._left_behind):
                return started
            self._left_behind = False
            self._settle(Batch())

    def finish(self, channel: str, notification_id: str, attempt: int, outcome: Outcome) -> None:
        self.outcomes.finish(channel, notification_id, attempt, outcome)
        if self.world.submitted or self.world.reruns:
            self._settle(Batch())

    def answer(self, errands: Iterable[Errand], answer: Any) -> None:
        """Hand one answer to each errand's processor, and let their alerts go."""
        world, cause = self.world, Cause(Batch())
        for errand in errands:
            world.errands.end(errand)
            alert, slot = world.alerts.get(errand.alert.id), self._runner.slots.get(errand.by)
            if alert and errand.by == pictures.FETCH:
                pictures.keep(world, alert, answer)
            elif alert and slot:
                with suppress(PluginFailed):
                    self._runner.call(slot, "on_answer", alert, cause, alert, answer)
        self._after_input()

    def take_changes(self) -> Changes:
        world = self.world
        journal, world.journal = world.journal, Journal()
        world.save_counts()
        alerts, touched = world.alerts.take_changes()
        if alerts or touched or world.memory.has_changes:
            clock_steps.mark(world)
        return Changes(journal, alerts, touched, *world.memory.take_changes())

    def _invite(self, channel: str, quiet: bool, batch: Batch) -> None:
        cause, now = Cause(batch), self.world.now
        for slot in (each for each in self._departing if each.skip_until <= now):
            with suppress(PluginFailed):
                self._runner.call(slot, "on_departure", None, cause, channel, quiet)
        self._settle(batch)
        self._left_behind |= bool(batch.number)  # riders may be owed to a channel whose turn has passed

    def _refresh(self, channel: str, notice: Notice) -> Notice | None:
        slot = self._runner.slots.get(notice.by)
        if slot is None or slot.skip_until > self.world.now:
            return notice
        arguments = channel, notice.template, storable(notice.values)
        try:
            values = self._runner.call(slot, "refresh_notice", None, Cause(Batch()), *arguments, check=_notice_values)
        except (PluginFailed, Refused):
            return notice
        return None if values is None else Notice(notice.template, values, notice.by)

    def _after_input(self, *, replayable: bool = True) -> list[Receipt]:
        world = self.world
        receipts = self._settle(Batch(), replayable=replayable) if world.submitted or world.reruns else []
        if world.timers.any_due(world.now):
            self.advance(world.now)
        return receipts

    def _settle(self, batch: Batch, *, replayable: bool = True) -> list[Receipt]:
        """Do the work that is left. Each event and each round of reruns has its own batch, unless `batch` is shared.

        If a replay meets the same cause, it makes these events again, except the ones with an id, which were fetched.
        """
        world, receipts = self.world, []
        for _ in range(_ROUNDS):
            for _ in range(min(len(world.submitted), _MOST_SUBMITTED)):
                event = world.submitted.popleft()
                receipt = self._intake.take(event, batch.next(), inside=True, derived=replayable and not event.id)
                if event.source != OWN_SOURCE:
                    receipts.append(receipt)
            if not (world.reruns or world.submitted):
                return receipts
            wanted, world.reruns = world.reruns, {}
            self._chain.run_again(wanted, Cause(batch.next()))
        for alert in filter(None, map(world.alerts.get, world.reruns)):
            world.timers.set("_core/wake", world.now + 1, alert)
        if world.submitted:
            reason = Reason("%(count)s events that plugins kept submitting in a circle", count=len(world.submitted))
            world.audit("dropped", "core", reason)
        world.reruns.clear()
        world.submitted.clear()
        return receipts

    def _fire(self, timer: str, alert: Record | None, cause: Cause) -> None:
        if alert and alert.state != "open":
            return
        owner, _, name = timer.partition("/")
        if owner == "_recovery":
            self._lifecycle.recoveries.release(split_key(name), cause.batch)
        elif owner == "_core" and alert:
            self._fire_own(name, alert, cause)
        elif (slot := self._runner.slots.get(owner)) and slot.skip_until > self.world.now:
            self.world.timers.set(timer, slot.skip_until, alert)
        elif slot and not (slot.off_everywhere or (alert and alert.rule in slot.off)):
            self._call_timer(slot, name, alert, cause)
        elif owner in self.world.config.phases:
            self.world.timers.set(timer, self.world.now + _WHILE_OFF, alert)

    def _fire_own(self, name: str, alert: Record, cause: Cause) -> None:
        if name == "expire":
            self._lifecycle.expire_if_idle(alert, cause)
        elif name == "unack":
            self._acknowledgements.end(alert, cause, Reason("the time of the acknowledgement is over"))
        else:
            self.world.rerun(alert)

    def _call_timer(self, slot: Slot, name: str, alert: Record | None, cause: Cause) -> None:
        try:
            self._runner.call(slot, "on_timer", alert, cause, name, alert)
        except PluginFailed as failure:
            if alert:
                self._chain.bypass(alert, failure, cause)
            else:
                self.world.timers.set(f"{slot.name}/{name}", self.world.now + RETRY_AFTER)

    def _start(self, without: Collection[str]) -> None:
        cause = Cause(Batch())
        damage.report(self.world)
        for slot in self._runner.having["on_start"]:
            with suppress(PluginFailed):
                if not slot.off_everywhere:
                    self._runner.call(slot, "on_start", None, cause)
        for name in without:
            report_failing(self.world, name, Reason("It hung, and is switched off."))
        Adoption(self.world, self.outbox, self._lifecycle).adopt(without)
        self._settle(Batch())
