"""From an event to its alert and its verdict."""

from msgspec.structs import astuple, replace

from hushbell._alerts import pictures
from hushbell._alerts.absorbing import Absorber
from hushbell._alerts.acknowledgements import Acknowledgements
from hushbell._alerts.chain import Chain
from hushbell._alerts.context import Ending
from hushbell._alerts.identity import Identified, Identities
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runs import Decision, Run
from hushbell._delivery.outbox import Outbox
from hushbell._plugins.guard import PluginFailed
from hushbell._spec.event import OWN_SOURCE, Event, Receipt
from hushbell._spec.reason import Reason, Refused, pack, unpack
from hushbell._spec.text import mask_numbers
from hushbell._state.journal import EventRow, KeepAliveSpan
from hushbell._state.records import Record, as_shown, join_key
from hushbell._state.world import Batch, Cause, World

IDS_KEPT_FOR = 86400.0
_LONG_GAP = 300.0


def _outline(alert: Record) -> tuple[object, ...]:
    """Return what a match can see of an alert, without its tags and the numbers in its title."""
    return alert.rule, alert.severity, alert.kind, mask_numbers(alert.title)


class Intake:
    def __init__(
        self, world: World, outbox: Outbox, lifecycle: Lifecycle, chain: Chain, acknowledgements: Acknowledgements
    ) -> None:
        self._world, self._outbox, self._lifecycle, self._chain = world, outbox, lifecycle, chain
        self._runner, self._acknowledgements = lifecycle.runner, acknowledgements
        self._identities = Identities(world, lifecycle.runner)
        self._absorber = Absorber(world, outbox, lifecycle.recoveries, acknowledgements)

    def take(self, event: Event, batch: Batch, *, inside: bool = False, derived: bool = False) -> Receipt:
        """Take in an event and return its receipt. One whose `id` has been seen only gets the first receipt again.

        `inside` marks what Hushbell and its plugins submit, and `derived` what they would submit again in a replay.
        """
        if not (event.id or derived):
            return self._take(event, batch, inside)
        world = self._world
        mark = event.id and join_key((event.source, event.id, 0))
        if mark and (earlier := world.memory.get("_ids", mark)):
            reason = Reason("a retry of an event that is stored: %(reason)s", reason=unpack(earlier[-1]))
            return replace(Receipt(*earlier), reason=reason)
        stored = len(world.journal.events)
        receipt = self._take(event, batch, inside)
        if derived and len(world.journal.events) > stored:
            world.journal.events[-1].derived = True
        if mark and receipt.verdict != "refused":
            world.memory.put("_ids", mark, [*astuple(receipt)[:-1], pack(receipt.reason)], world.now + IDS_KEPT_FOR)
        return receipt

    def refuse(self, source: str, reason: str) -> None:
        self._record(Event(source=source), None, None, Decision("refused", None, reason))
        self._world.journal.events[-1].derived = True

    def _take(self, sent: Event, batch: Batch, inside: bool) -> Receipt:
        if sent.source == OWN_SOURCE and not inside:
            reason = Reason("source: %(name)s is kept for own alerts", name=OWN_SOURCE)
            return self._record(sent, None, None, Decision("refused", None, reason))
        try:
            read = self._identities.identify(sent, batch)
        except Refused as refusal:
            by = slot.name if (slot := self._identities.identity_of(sent.source)) else None
            return self._record(sent, None, None, Decision("refused", by, refusal.reason))
        event, alert = read.event, read.alert
        if event.anew and alert and not (event.resolved or read.digest):
            ending = Ending("expired", "core", Reason("its source has reported the problem anew"))
            self._lifecycle.close(alert, ending, Cause(batch, event))
            alert = None
        keep_alive = alert is not None and event.kind == alert.kind == "state" and event.severity == alert.sent_severity
        cause = Cause(batch, event, keep_alive and not event.resolved)
        failure = self._runner.notify("on_event", None, event, cause)
        if event.resolved:
            return self._recover(read, cause)
        return self._fire(read, alert if alert and alert.state == "open" else None, cause, failure)

    def _fire(self, read: Identified, alert: Record | None, cause: Cause, failure: PluginFailed | None) -> Receipt:
        event, digest, before, changed = read.event, read.digest, None, True
        if alert is None:
            alert, earlier = self._absorber.open(event, digest)
            cause = replace(cause, earlier=earlier) if earlier else cause
        else:
            before, changed = replace(alert), not (cause.keep_alive and _says_the_same(event, alert))
            self._world.alerts.touch(alert, self._world.now, event.ends_at)
            if digest and digest != alert.digest:
                self._absorber.update(alert, event, digest, cause)
            elif changed:
                self._absorber.absorb(alert, event, cause)
        if changed and (event.upload or event.image):
            pictures.take(self._world, alert, event)
        run, moved = Run(alert, alert.queued, True, failure), False
        if self._chain.label(run, cause) or changed:
            self._lifecycle.choose_rule(alert)
            if alert.acknowledged:
                self._acknowledgements.end_if_worse(alert, cause)
            moved = before is not None and self._moved(alert, before)
        decision = self._chain.take_event(run, cause)
        if moved and decision.verdict == "merged" and not alert.held and self._untold_somewhere(alert):
            self._world.rerun(alert)
        row = not cause.keep_alive or decision.verdict == "passed" or (bool(read.trail) and read.sent.kind != "state")
        if before and (row := row or _stands_out(alert, before, changed)):
            self._end_span(alert, before)
        return self._record(read.sent, event.dedup_key, alert, decision, read.trail + run.trail, row=row)

    def _end_span(self, alert: Record, before: Record) -> None:
        if alert.state == "open" and "state" in (alert.kind, before.kind):
            self._world.journal.spans += filter(None, [KeepAliveSpan.of(before)])
            self._world.alerts.change(alert, recorded=(alert.dedup_count, alert.last_seen))

    def _moved(self, alert: Record, before: Record) -> bool:
        """Return whether the alert's route may have changed, and rerun the alerts held on it that this affects."""
        alerts = self._world.alerts
        reshaped = _outline(alert) != _outline(before)
        retagged = {name for name, _ in before.tags.items() ^ alert.tags.items()}
        if reshaped or (retagged and alerts.is_watched(alert, retagged)):
            for waiting in alerts.held_on(alert):
                self._world.rerun(waiting)
        return reshaped or bool(retagged) or alert.enriched != before.enriched

    def _untold_somewhere(self, alert: Record) -> bool:
        """Return whether a channel of the route knows less than the others, as after a silence on it alone."""
        told = min(as_shown(alert).severity, alert.told_severity or alert.severity)
        return any(n not in alert.queued or alert.queued[n].severity < told for n in self._lifecycle.route(alert))

    def _recover(self, read: Identified, cause: Cause) -> Receipt:
        """Close all the key's open alerts. The receipt is about the last."""
        event, recoveries, channels = read.event, self._lifecycle.recoveries, []
        alerts = self._world.alerts.all_of(event.source, event.dedup_key)
        if alerts:
            for alert in alerts:
                channels = self._lifecycle.close(alert, Ending("resolved", unreported=event.unreported), cause)
        elif expired := self._outbox.heard.of((event.source, event.dedup_key, 0)).expired:
            alert = replace(expired, state="resolved", closed_at=self._world.now, unreported=event.unreported)
            self._outbox.heard.alert_closed(alert, queued=True)
            channels = recoveries.tell(alert, cause.batch)
        else:
            nothing = Decision("recorded", None, Reason("no alert is open for this key"))
            resent = event.kind == "state" and event.ends_at is not None  # as Prometheus does for a quarter of an hour
            return self._record(read.sent, event.dedup_key, None, nothing, read.trail, row=not resent)
        waiting = recoveries.delayed(alert.key)
        if waiting and waiting.timers and not channels:
            by = next(iter(waiting.timers)).partition("/")[0]
            decision = Decision("held", by, Reason("the alert is closed; telling so is delayed"))
        elif channels := channels or [name for name, item in self._outbox.owing(alert).items() if item.recovery]:
            reason = Reason("the alert is closed; the recovery goes to %(channels)s", channels=", ".join(channels))
            decision = Decision("passed", None, reason)
        elif self._world.router.rule_of(alert).notify_recovery == "never":
            decision = Decision("recorded", None, Reason('the alert is closed; its rule has notify_recovery = "never"'))
        else:
            decision = Decision("recorded", None, Reason("the alert is closed; no channel had been told that it fired"))
        return self._record(read.sent, event.dedup_key, alert, decision, read.trail)

    def _record(
        self,
        event: Event,
        key: str | None,
        alert: Record | None,
        decision: Decision,
        trail: list[str] | None = None,
        *,
        row: bool = True,
    ) -> Receipt:
        world = self._world
        receipt = Receipt(alert.id if alert else None, key, decision.verdict, decision.by, decision.reason)
        rule, hour = alert.rule if alert else None, int(world.now // 3600)
        if row:
            stored = pictures.as_stored(event, world) if event.upload or event.image else event
            world.record_event(EventRow(world.now, stored, receipt, rule, trail or [], alert.title if alert else ""))
        world.journal.tallies[hour, event.source, rule or "", decision.verdict, decision.by or ""] += 1
        return receipt


def _stands_out(alert: Record, before: Record, changed: bool) -> bool:
    """Whether a keep-alive is stored as an event after all, because evenly spaced copies would not replay it."""
    now = alert.last_seen
    lapsed = before.ends_at and before.last_seen < before.ends_at < now
    if lapsed or (changed and _outline(alert) != _outline(before)):
        return True
    if now - before.last_seen < _LONG_GAP:
        return False
    span = KeepAliveSpan.of(before)
    return span is not None and now - before.last_seen > 3 * (span.at - span.after) / span.times


def _says_the_same(event: Event, alert: Record) -> bool:
    same_words = (event.title or alert.title) == alert.title and event.body == alert.body
    return same_words and (event.tags is alert.tags or event.tags.items() <= alert.tags.items())
