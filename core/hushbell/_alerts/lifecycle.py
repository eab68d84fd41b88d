"""Telling, escalating, expiring and closing an alert."""

from collections.abc import Collection
from typing import Literal

from hushbell._alerts.recoveries import Recoveries
from hushbell._alerts.runner import Runner
from hushbell._delivery.outbox import Outbox
from hushbell._enrichment.policy import Enrichments
from hushbell._spec.event import OWN_SOURCE, Severity
from hushbell._spec.times import NEVER, format_duration
from hushbell._state.records import NOTHING, Record, shared
from hushbell._state.routing import as_shown

DAY = 86400.0


class Lifecycle:
    def __init__(self, runner: Runner, outbox: Outbox, enrichments: Enrichments) -> None:
        self._runner, self._world, self._outbox, self._enrichments = runner, runner.world, outbox, enrichments
        self.recoveries = Recoveries(runner.world, outbox)
        runner.lifecycle = self

    def route(self, alert: Record) -> list[str]:
        """Match the rules again, since tags and severity may have changed on the way."""
        router = self._world.router
        rules = router.match(alert)
        if rules[0].name != alert.rule:
            self._world.alerts.change(alert, rule=rules[0].name)
        own = router.channels(alert, rules)
        if alert.enriched is None:
            return own
        enriched = router.channels(as_shown(alert))
        outgrown = alert.escalated or alert.severity > alert.enriched.for_severity
        return list(dict.fromkeys(own + enriched)) if outgrown else enriched or own

    def tell(self, alert: Record, route: list[str], repeat: bool, muted: Collection[str] = ()) -> list[str]:
        """Queue the alert where it is news, and with `repeat` on all of its route."""
        world = self._world
        severity = as_shown(alert).severity
        due = [name for name in route if repeat or self.is_news_on(name, alert, severity)]
        marked = []
        if alert.escalated:
            reach = world.router.wanting([*route, *alert.told, *alert.escalate_to], severity)
            marked = [name for name in reach if name not in muted and not alert.told.get(name, (0, 0, False))[2]]
            due = list(dict.fromkeys(due + marked))
        if not due:
            return []
        self._outbox.queue_firing(alert, due, severity, marked, self._enrichments.ask(alert, due, muted))
        told = {**alert.told, **dict.fromkeys(due, (severity, alert.revision, alert.escalated))}
        world.alerts.change(
            alert,
            told=shared(*told.items()),
            told_at=world.now,
            told_severity=alert.severity,
            changed=False,
            remarks=NOTHING,
        )
        self._runner.notify("on_told", alert, alert)
        return due

    @staticmethod
    def is_news_on(channel: str, alert: Record, severity: Severity) -> bool:
        told = alert.told.get(channel)
        return told is None or severity > told[0] or alert.revision > told[1]

    def escalate(self, alert: Record, by: str) -> None:
        if not alert.escalated:
            extra = tuple(self._world.router.escalation(alert))
            self._world.alerts.change(alert, escalated=True, severity=Severity.CRITICAL, escalate_to=extra)
            self._world.audit("escalated", by, f"now critical; adds {', '.join(extra) or 'no channel'}", alert)
            self._world.rerun(alert)

    def close(
        self, alert: Record, state: Literal["resolved", "expired"], by: str, reason: str, remark: str | None = None
    ) -> list[str]:
        """Returns the channels that were queued a recovery at once."""
        if alert.state != "open":
            return []
        world = self._world
        world.alerts.remove(alert)
        remarks: dict[str, dict[str, object]] = {remark: {}} if remark else {}
        world.alerts.change(alert, state=state, closed_at=world.now, timers={}, remarks=remarks)
        if by:
            world.audit(state, by, reason, alert)
        self._outbox.alert_closed(alert)
        self.recoveries.begin(alert)
        self._runner.notify("on_close", alert, alert)
        for waiting in world.alerts.held_on(alert):
            world.rerun(waiting)
        return self.recoveries.finish(alert)

    def idle_limit(self, alert: Record) -> float:
        if alert.source == OWN_SOURCE:
            return NEVER
        return self._world.router.rule_of(alert).expire_after or (DAY if alert.kind == "message" else 30 * DAY)

    def arm_expiry(self, alert: Record) -> None:
        """Events do not move the timer: it looks again when it fires."""
        due = alert.last_seen + self.idle_limit(alert)
        if due < alert.timers.get("_core/expire", NEVER):
            self._world.timers.set("_core/expire", due, alert)

    def expire_if_idle(self, alert: Record) -> None:
        world, limit = self._world, self.idle_limit(alert)
        hold_ends = (alert.held and alert.held.until) or (alert.id in world.reruns and world.now) or 0
        untold_until = max(hold_ends if alert.is_news else 0, alert.timers.get("_core/wake", 0))
        if alert.last_seen + limit > world.now:
            self.arm_expiry(alert)
        elif untold_until or self._outbox.waiting_for(alert):
            world.timers.set("_core/expire", max(untold_until, world.now) + min(limit, 3600), alert)
        else:
            self.close(alert, "expired", "core", f"no event for {format_duration(limit)} (expire_after)")
