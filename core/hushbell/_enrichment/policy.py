"""Asking enrichers, and holding them to their limits: they may lower and add, never raise, hold or overwrite."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import reduce

from msgspec.structs import replace

from hushbell._delivery.outbox import Outbox
from hushbell._spec.alert import Alert
from hushbell._spec.enricher import Enrichment, Question
from hushbell._spec.event import OWN_SOURCE, Severity
from hushbell._spec.reason import Reason
from hushbell._spec.text import gist, printable
from hushbell._state.cause import Batch
from hushbell._state.records import Enriched, Queued, Record, as_shown, shared
from hushbell._state.world import World

DEADLINE = 2.0
_PATIENCE = DEADLINE + 0.25  # then the alert goes out plain, even if no answer ever reaches the writer
_MOST_SHOWN, _MOST_TAGS, _LONGEST_SUMMARY = 50, 10, 500


@dataclass
class Enquiry:
    """One question, for the enrichers that have budget left."""

    alerts: dict[str, frozenset[str]]  # by id, the channels that a gate keeps it from
    seen: dict[str, tuple[Severity, str]]  # the severity and the text of those in the question
    question: Question
    enrichers: list[str]


@dataclass
class EnricherReply:
    """`charged` is false where the enricher was not called, as for a cached answer. `late` is past the deadline."""

    enricher: str
    enrichment: Enrichment | None = None
    failure: str = ""
    charged: bool = True
    late: bool = False


def _copy(alert: Record) -> Alert:
    plain = Alert(**{name: getattr(alert, name) for name in Alert.__struct_fields__})
    return replace(plain, tags=dict(alert.tags))


def _summed_up(changes: list[Reason], shadow: bool) -> Reason:
    if not changes:
        return Reason("changed nothing")
    text = reduce(lambda first, second: Reason("%(first)s; %(second)s", first=first, second=second), changes)
    return Reason("in shadow mode; it would have %(changes)s", changes=text) if shadow else text


class Enrichments:
    def __init__(self, world: World, outbox: Outbox, *, active: bool) -> None:
        self._world, self._outbox = world, outbox
        self._enrichers = world.config.enrichers if active else {}
        self._waits = any(enricher.settings.mode == "active" for enricher in self._enrichers.values())
        self._asked: dict[str, tuple[list[Record], set[str]]] = {}
        self._muted: dict[str, frozenset[str]] = {}

    def ask(self, alert: Record, channels: list[str], muted: Collection[str]) -> float:
        """The time until which the alert's first telling waits for its enrichment."""
        if not self._enrichers or alert.told_at is not None or alert.source == OWN_SOURCE:
            return 0
        settings = self._world.config.settings
        alerts, languages = self._asked.setdefault(alert.gathering.id if alert.gathering else alert.id, ([], set()))
        alerts.append(alert)
        self._muted[alert.id] = frozenset(muted)
        languages.update(settings.channels[name].language or settings.language for name in channels)
        return self._world.now + _PATIENCE if self._waits else 0

    def take_enquiries(self) -> list[Enquiry]:
        asked, self._asked = self._asked, {}
        enquiries = []
        for alerts, languages in asked.values():
            worst = sorted(alerts, key=lambda each: -each.severity)[:_MOST_SHOWN]
            question = Question(tuple(map(_copy, worst)), tuple(sorted(languages)), DEADLINE)
            names = [name for name in self._enrichers if self._charge(name, alerts[0])]
            seen = {alert.id: (alert.severity, gist(alert.title, alert.body)) for alert in worst}
            enquiries.append(Enquiry({alert.id: self._muted.pop(alert.id) for alert in alerts}, seen, question, names))
        return enquiries

    def answered(self, enquiry: Enquiry, answers: list[EnricherReply]) -> None:
        for answer in answers:
            if not answer.charged:
                self._spend(answer.enricher, -1)
        batch = Batch()
        for alert in filter(None, map(self._world.alerts.get, enquiry.alerts)):
            severity, text = enquiry.seen.get(alert.id, (None, None))
            if text not in (None, gist(alert.title, alert.body)):
                if answers:
                    self._world.audit("enrichment_failed", "core", Reason("the alert's text changed meanwhile"), alert)
            elif answers and answers[0].late:
                self._add_late(alert, answers[0])
            else:
                may_lower = bool(severity and alert.severity <= severity)
                self._apply(alert, answers, enquiry.alerts[alert.id], batch, may_lower=may_lower)
            self._let_go(alert)

    def _apply(
        self, alert: Record, answers: list[EnricherReply], muted: frozenset[str], batch: Batch, *, may_lower: bool
    ) -> None:
        enriched = nothing = Enriched(alert.severity)
        for answer in answers:
            enriched = self._consider(alert, enriched, answer, may_lower and not alert.pinned)
        if enriched == nothing:
            return
        self._world.alerts.change(alert, enriched=enriched)
        waiting = [queue.name for queue, item in self._outbox.items_of(alert) if item.is_ring and not item.rejections]
        if waiting and not alert.pinned:
            self._route_again(alert, waiting, muted, batch)

    def _add_late(self, alert: Record, reply: EnricherReply) -> None:
        """The ring has left, so only the summary counts."""
        so_far = alert.enriched or Enriched(alert.severity)
        if reply.enrichment:
            reply.enrichment = dataclasses.replace(reply.enrichment, tags={}, severity=None)
        if (enriched := self._consider(alert, so_far, reply, may_lower=False)) != so_far:
            self._world.alerts.change(alert, enriched=enriched)
            self._outbox.alert_changed(alert)

    def route(self, alert: Record, own: list[str]) -> list[str]:
        """The route of an enriched alert whose own route is known."""
        enriched = self._world.router.channels(as_shown(alert))
        outgrown = alert.pinned or (alert.enriched and alert.severity > alert.enriched.for_severity)
        return list(dict.fromkeys(own + enriched)) if outgrown else enriched or own

    def abandon(self) -> None:
        """No answer will come to what an earlier engine asked."""
        items = [item for queue in self._outbox.queues.values() for item in queue.items.values()]
        for alert_id in dict.fromkeys(item.alert_id for item in items if item.enrichment_until):
            if alert := self._world.alerts.get(alert_id):
                self._world.audit("enrichment_failed", "core", Reason("Hushbell restarted during the question"), alert)
                self._let_go(alert)

    def _let_go(self, alert: Record) -> None:
        for queue, item in self._outbox.items_of(alert):
            if item.enrichment_until:
                item.enrichment_until = 0
                queue.save(item)

    def _consider(self, alert: Record, so_far: Enriched, answer: EnricherReply, may_lower: bool) -> Enriched:
        proposal, name = answer.enrichment, answer.enricher
        if proposal is None or name not in self._enrichers:
            self._world.audit("enrichment_failed", name, self._world.config.redact(answer.failure), alert)
            return so_far
        taken = {*alert.tags, *so_far.tags, "ai_severity_from"}
        refused = [f'overwriting the tag "{tag:.50}"' for tag in proposal.tags if tag in taken]
        tags = dict([(t[:100], text[:200]) for t, text in proposal.tags.items() if t not in taken][:_MOST_TAGS])
        severity = so_far.severity
        if proposal.severity and proposal.severity > so_far.for_severity:
            refused.append(f"raising the severity to {proposal.severity}")
        elif proposal.severity and proposal.severity < (severity or so_far.for_severity):
            if may_lower:
                severity = proposal.severity
            else:
                refused.append("lowering an alert that has worsened or escalated, or that it was not shown")
        lines = {tag: " ".join(printable(text).split())[:_LONGEST_SUMMARY] for tag, text in proposal.summaries.items()}
        summaries = [(tag, text, proposal.by_model) for tag, text in lines.items() if text][:20]
        changes = [Reason("added the tag %(name)s=%(value)s", name=tag, value=text) for tag, text in tags.items()]
        changes += [Reason("added a summary")] * bool(summaries)
        if severity != so_far.severity:
            changes.insert(
                0, Reason("lowered the severity from %(old)s to %(new)s", old=so_far.for_severity, new=severity)
            )
        shadow = self._enrichers[name].settings.mode == "shadow"
        redact = self._world.config.redact
        self._world.audit(
            "enrichment_shadow" if shadow else "enriched",
            name,
            _summed_up(changes, shadow),
            alert,
            asked=redact(proposal.asked),
            answered=redact(proposal.reason),
            summaries=[text for _, text, _ in summaries],
            refused=refused,
            cached=not answer.charged,
        )
        if shadow:
            return so_far
        return Enriched(so_far.for_severity, severity, {**so_far.tags, **tags}, (*so_far.summaries, *summaries))

    def _route_again(self, alert: Record, waiting: list[str], muted: frozenset[str], batch: Batch) -> None:
        world, queues = self._world, self._outbox.queues
        shown, original = as_shown(alert), world.router.channels(alert)
        route = [n for n in world.router.channels(shown) if n in waiting or not (n in original or n in muted)]
        if not route:
            reason = Reason("the enriched alert would reach no channel; the first route stands")
            world.audit("enriched", "core", reason, alert)
            route = waiting
        model = queues[waiting[0]].items[alert.key]
        told = dict(alert.queued)
        for name in waiting:
            if name not in route:
                queues[name].remove(queues[name].items[alert.key])
                told.pop(name, None)
        for name in route:
            item = queues[name].items.get(alert.key) if name in waiting else None
            if item is None:
                item = replace(model, batch=world.number(batch))
                queues[name].put(item)
            item.severity = shown.severity
            queues[name].save(item)
            told[name] = Queued(shown.severity, alert.revision, False)
        world.alerts.change(alert, queued=shared(*told.items()))

    def _charge(self, name: str, alert: Record) -> bool:
        budget = self._enrichers[name].settings.daily_budget
        if budget is not None and self._spend(name, 0) >= budget:
            reason = Reason("its daily_budget of %(budget)s is used up", budget=budget)
            self._world.audit("enrichment_failed", name, reason, alert)
            return False
        self._spend(name, 1)
        return True

    def _spend(self, name: str, calls: int) -> int:
        world = self._world
        key = f"{name}/{datetime.fromtimestamp(world.now, world.config.settings.timezone).date()}"
        spent: int = max(0, world.memory.get("_enricher_budgets", key, 0) + calls)
        if calls:
            world.memory.put("_enricher_budgets", key, spent, world.now + 2 * 86400)
        return spent
