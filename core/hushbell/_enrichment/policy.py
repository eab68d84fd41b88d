"""Asking enrichers, and holding them to their limits: they may lower and add, never raise, hold or overwrite."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from hushbell._delivery.outbox import Outbox
from hushbell._spec.alert import Alert
from hushbell._spec.enricher import Enrichment, Question
from hushbell._spec.event import OWN_SOURCE, Severity
from hushbell._spec.text import gist, printable
from hushbell._state.records import Enriched, Record
from hushbell._state.routing import as_shown
from hushbell._state.world import World

DEADLINE = 2.0
_PATIENCE = DEADLINE + 0.25  # then the alert goes out plain, even if no answer ever reaches the writer
_MOST_SHOWN, _MOST_TAGS, _LONGEST_SUMMARY = 50, 10, 500


@dataclass
class Job:
    """One question, for the enrichers that have budget left."""

    alerts: dict[str, frozenset[str]]  # by id, the channels that a gate keeps it from
    seen: dict[str, tuple[Severity, str]]  # the severity and the text of those in the question
    question: Question
    enrichers: list[str]


@dataclass
class Answer:
    """`charged` is false where the enricher was not called, as for a cached answer."""

    enricher: str
    enrichment: Enrichment | None = None
    failure: str = ""
    charged: bool = True


def _copy(alert: Record) -> Alert:
    plain = Alert(**{name: getattr(alert, name) for name in Alert.__struct_fields__})
    return replace(plain, tags=dict(alert.tags))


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

    def take_jobs(self) -> list[Job]:
        asked, self._asked = self._asked, {}
        jobs = []
        for alerts, languages in asked.values():
            worst = sorted(alerts, key=lambda each: -each.severity)[:_MOST_SHOWN]
            question = Question(tuple(map(_copy, worst)), tuple(sorted(languages)), DEADLINE)
            names = [name for name in self._enrichers if self._charge(name, alerts[0])]
            seen = {alert.id: (alert.severity, gist(alert.title, alert.body)) for alert in worst}
            jobs.append(Job({alert.id: self._muted.pop(alert.id) for alert in alerts}, seen, question, names))
        return jobs

    def answered(self, job: Job, answers: list[Answer]) -> None:
        for answer in answers:
            if not answer.charged:
                self._spend(answer.enricher, -1)
        self._world.next_batch()
        for alert in filter(None, map(self._world.alerts.get, job.alerts)):
            severity, text = job.seen.get(alert.id, (None, None))
            if text in (None, gist(alert.title, alert.body)):
                self._apply(
                    alert, answers, job.alerts[alert.id], may_lower=bool(severity and alert.severity <= severity)
                )
            elif answers:
                self._world.audit("enrichment_failed", "core", "the alert's text changed meanwhile", alert)
            self._let_go(alert)

    def _apply(self, alert: Record, answers: list[Answer], muted: frozenset[str], *, may_lower: bool) -> None:
        enriched = nothing = Enriched(alert.severity)
        for answer in answers:
            enriched = self._consider(alert, enriched, answer, may_lower and not alert.escalated)
        if enriched == nothing:
            return
        self._world.alerts.change(alert, enriched=enriched)
        waiting = [
            name
            for name, queue in self._outbox.queues.items()
            if (item := queue.items.get(alert.key)) and item.alert_id == alert.id and not item.rejections
        ]
        if waiting and not alert.escalated:
            self._route_again(alert, waiting, muted)

    def abandon(self) -> None:
        """No answer will come to what an earlier engine asked."""
        items = [item for queue in self._outbox.queues.values() for item in queue.items.values()]
        for alert_id in dict.fromkeys(item.alert_id for item in items if item.not_before and not item.rejections):
            if alert := self._world.alerts.get(alert_id):
                self._world.audit("enrichment_failed", "core", "Hushbell restarted during the question", alert)
                self._let_go(alert)

    def _let_go(self, alert: Record) -> None:
        for queue in self._outbox.queues.values():
            if (item := queue.items.get(alert.key)) and item.not_before and not item.rejections:
                item.not_before = 0
                queue.save(item)

    def _consider(self, alert: Record, so_far: Enriched, answer: Answer, may_lower: bool) -> Enriched:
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
        changes = [f"added the tag {tag}={text}" for tag, text in tags.items()] + ["added a summary"] * bool(summaries)
        if severity != so_far.severity:
            changes.insert(0, f"lowered the severity from {so_far.for_severity} to {severity}")
        shadow = self._enrichers[name].settings.mode == "shadow"
        redact = self._world.config.redact
        self._world.audit(
            "enrichment_shadow" if shadow else "enriched",
            name,
            ("in shadow mode; it would have " if shadow and changes else "")
            + ("; ".join(changes) or "changed nothing"),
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

    def _route_again(self, alert: Record, waiting: list[str], muted: frozenset[str]) -> None:
        world, queues = self._world, self._outbox.queues
        shown, original = as_shown(alert), world.router.channels(alert)
        route = [n for n in world.router.channels(shown) if n in waiting or not (n in original or n in muted)]
        if not route:
            world.audit("enriched", "core", "the enriched alert would reach no channel; the first route stands", alert)
            route = waiting
        model = queues[waiting[0]].items[alert.key]
        told = dict(alert.told)
        for name in waiting:
            if name not in route:
                queues[name].remove(queues[name].items[alert.key])
                told.pop(name, None)
        for name in route:
            item = queues[name].items.get(alert.key) if name in waiting else None
            if item is None:
                item = replace(model, batch=world.batch)
                queues[name].put(item)
            item.severity = shown.severity
            queues[name].save(item)
            told[name] = (shown.severity, alert.revision, False)
        world.alerts.change(alert, told=told)

    def _charge(self, name: str, alert: Record) -> bool:
        budget = self._enrichers[name].settings.daily_budget
        if budget is not None and self._spend(name, 0) >= budget:
            self._world.audit("enrichment_failed", name, f"its daily_budget of {budget} is used up", alert)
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
