"""From an event to its alert: identity, the open set, the rule."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from sys import intern
from typing import Any

import msgspec
from msgspec.structs import replace

from hushbell._alerts.chain import Chain, Decision
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runner import PluginFailed, Runner, Slot
from hushbell._delivery.outbox import Outbox
from hushbell._spec.errors import Refused
from hushbell._spec.event import OWN_SOURCE, Event, Receipt, Severity
from hushbell._spec.text import gist, mask_numbers
from hushbell._state.journal import EventRow
from hushbell._state.records import NOTHING, Record, interned, join_key

IDS_KEPT_FOR = 86400.0


def default_key(event: Event) -> str:
    name = event.type or hashlib.sha256(f"{event.title}\n{event.body}".encode()).hexdigest()[:12]
    return f"{event.source}/{name}/{event.source_ref}"


def _identified(event: Any) -> Event:
    if not isinstance(event, Event) or not isinstance(event.dedup_key, str):
        raise TypeError(f"identify must return an Event, not {event!r:.60}")
    return event


def _standing(alert: Record) -> tuple[object, ...]:
    """What a match can tell about an alert, short of the numbers in its title."""
    return alert.rule, alert.severity, alert.kind, alert.tags, mask_numbers(alert.title)


class Intake:
    def __init__(self, runner: Runner, chain: Chain, lifecycle: Lifecycle, outbox: Outbox) -> None:
        self._runner, self._chain, self._lifecycle, self._outbox = runner, chain, lifecycle, outbox
        self._world = runner.world
        self._sources = runner.world.config.settings.sources
        self._claimant = lru_cache(maxsize=10_000)(self._identity)

    def take(self, event: Event, *, inside: bool = False) -> Receipt:
        """`inside` marks what Hushbell and its plugins submit."""
        world = self._world
        mark = event.id and join_key((event.source, event.id))
        if mark and (earlier := world.memory.get("_ids", mark)):
            first = Receipt(*earlier)
            return replace(first, reason=f"a retry of an event that is stored: {first.reason}")
        world.next_batch()
        try:
            receipt = self._take(event, inside)
        finally:
            self._runner.event, self._runner.keep_alive = None, False
        if mark and receipt.verdict != "refused":
            world.memory.put("_ids", mark, msgspec.structs.astuple(receipt), world.now + IDS_KEPT_FOR)
        return receipt

    def _take(self, sent: Event, inside: bool) -> Receipt:
        world, runner = self._world, self._runner
        if sent.source == OWN_SOURCE and not inside:
            return self._record(
                sent, None, None, Decision("refused", None, f"source: {OWN_SOURCE} is kept for own alerts")
            )
        source = self._sources.get(sent.source)
        event = sent.replace(tags={**source.tags, **sent.tags}) if source and source.tags else sent
        slot = self._claimant(event.source) if source is None else runner.identities.get(source.identity)
        try:
            if slot or not event.dedup_key:
                event = self._identify(slot, event)
        except Refused as refusal:
            return self._record(sent, None, None, Decision("refused", slot.name if slot else None, str(refusal)))
        runner.event = event
        alert = world.alerts.by_key(event.source, event.dedup_key)
        runner.keep_alive = bool(
            alert
            and not event.resolved
            and event.kind == alert.kind == "state"
            and event.severity == alert.sent_severity
        )
        failure = runner.notify("on_event", None, event)
        if event.resolved:
            return self._recover(sent, event, alert)
        return self._fire(sent, event, alert if alert and alert.state == "open" else None, failure)

    def _identity(self, source: str) -> Slot | None:
        config = self._world.config
        for name, slot in self._runner.identities.items():
            with suppress(Exception):  # an identity that cannot say claims nothing
                if config.identities[name].claims(source, config.settings):
                    return slot
        return None

    def _identify(self, slot: Slot | None, event: Event) -> Event:
        if slot is not None:
            try:
                if slot.skip_until > self._world.now:
                    raise PluginFailed(slot.name, "skipped")
                event = self._runner.call(slot, "identify", None, event, check=_identified)
            except PluginFailed:
                if not event.resolved:
                    return event.replace(dedup_key=f"{event.source}/unidentified/{self._world.count('unidentified')}")
        return event if event.dedup_key else event.replace(dedup_key=default_key(event))

    def _fire(self, sent: Event, event: Event, alert: Record | None, failure: PluginFailed | None) -> Receipt:
        keep_alive = self._runner.keep_alive
        if alert is None:
            alert, moved = self._open(event), False
        else:
            moved = self._absorb(alert, event)
        trail: list[str] = []
        decision = self._chain.take_event(alert, trail, failure)
        if moved and decision.verdict == "merged" and not alert.held and self._untold_somewhere(alert):
            self._world.rerun(alert)
        return self._record(
            sent, event.dedup_key, alert, decision, trail, row=not keep_alive or decision.verdict == "passed"
        )

    def _untold_somewhere(self, alert: Record) -> bool:
        return any(name not in alert.told for name in self._lifecycle.route(alert))

    def _open(self, event: Event) -> Record:
        world = self._world
        number = world.count("alert")
        alert = Record(
            id=f"a{number}",
            number=number,
            source=intern(event.source),
            dedup_key=event.dedup_key,
            type=intern(event.type),
            source_ref=intern(event.source_ref),
            title=event.title or " ".join(filter(None, (event.source_ref, event.type))),
            body=event.body,
            url=event.url,
            tags=interned(event.tags),
            severity=event.severity,
            sent_severity=event.severity,
            kind=event.kind,
            opened_at=world.now,
            last_seen=world.now,
            ends_at=event.ends_at,
            told=NOTHING,
            added_tags=NOTHING,
            remarks=NOTHING,
            notes=NOTHING,
        )
        world.alerts.add(alert)
        self._lifecycle.recoveries.cancel(alert.key)
        self._match(alert)
        return alert

    def _absorb(self, alert: Record, event: Event) -> bool:
        """Returns whether the alert may have another route now."""
        alerts, keep_alive = self._world.alerts, self._runner.keep_alive
        alerts.touch(alert, self._world.now, event.ends_at)
        title, body = event.title or alert.title, event.body
        if keep_alive and title == alert.title and body == alert.body and event.tags.items() <= alert.tags.items():
            return False
        before = _standing(alert), alert.enriched
        if title != alert.title or body != alert.body:
            self._reworded(alert, event.kind, title, body)
        severity = Severity.CRITICAL if alert.escalated else event.severity
        alerts.change(
            alert,
            title=title,
            body=body,
            url=event.url or alert.url,
            kind=event.kind,
            severity=severity,
            sent_severity=event.severity,
            tags={**(event.tags or alert.tags), **alert.added_tags},
        )
        self._match(alert)
        if _standing(alert) != before[0]:
            for waiting in alerts.held_on(alert):
                self._world.rerun(waiting)
        return (_standing(alert), alert.enriched) != before

    def _reworded(self, alert: Record, kind: str, title: str, body: str) -> None:
        """New words, beyond new numbers, end an enrichment and make a message news."""
        if (kind == "message" or alert.enriched) and gist(title, body) != gist(alert.title, alert.body):
            self._world.alerts.change(alert, enriched=None)
            if kind == "message":
                self._world.alerts.change(alert, revision=alert.revision + 1, changed=alert.told_at is not None)

    def _match(self, alert: Record) -> None:
        rules = self._world.router.match(alert)
        tags = alert.tags
        for rule in rules:
            if rule.tags:
                tags = {**rule.tags, **tags}
        self._world.alerts.change(alert, rule=rules[0].name, tags=tags)
        self._lifecycle.arm_expiry(alert)

    def _recover(self, sent: Event, event: Event, alert: Record | None) -> Receipt:
        key, recoveries = (event.source, event.dedup_key), self._lifecycle.recoveries
        if alert is not None:
            channels = self._lifecycle.close(alert, "resolved", "", "")
        elif expired := self._outbox.words.of(key).expired:
            alert = replace(expired, state="resolved", closed_at=self._world.now)
            self._outbox.words.alert_closed(alert, queued=True)
            channels = recoveries.tell(alert)
        else:
            return self._record(
                sent,
                event.dedup_key,
                None,
                Decision("recorded", None, "no alert is open for this key"),
                row=event.kind != "state",
            )
        waiting = recoveries.delayed(key)
        if waiting:
            decision = Decision("held", next(iter(waiting.timers)), "the alert is closed; telling so is delayed")
        elif channels := channels or self._outbox.recovering(alert):
            decision = Decision("passed", None, f"the alert is closed; the recovery goes to {', '.join(channels)}")
        else:
            never = self._world.router.rule_of(alert).notify_recovery == "never"
            cause = 'its rule has notify_recovery = "never"' if never else "no channel had been told that it fired"
            decision = Decision("recorded", None, f"the alert is closed; {cause}")
        return self._record(sent, event.dedup_key, alert, decision)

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
        rule = alert.rule if alert else None
        if row:
            world.journal.events.append(EventRow(world.now, event, receipt, rule, trail or []))
        world.journal.tallies[
            int(world.now // 3600), event.source, rule or "", decision.verdict, decision.by or ""
        ] += 1
        return receipt
