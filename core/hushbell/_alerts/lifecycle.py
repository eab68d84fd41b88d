"""The turns in an alert's life: it is routed, told, and closed or left to expire."""

from collections.abc import Collection

from msgspec.structs import replace

from hushbell._alerts import enriching, summons
from hushbell._alerts.context import Draft, Ending
from hushbell._alerts.recoveries import Recoveries
from hushbell._alerts.runner import Runner
from hushbell._delivery import outages
from hushbell._delivery.outbox import Outbox
from hushbell._spec.event import OWN_SOURCE, Severity
from hushbell._spec.frozen import NOTHING, FrozenDict
from hushbell._spec.reason import Reason
from hushbell._spec.times import NEVER, format_duration
from hushbell._state.journal import KeepAliveSpan
from hushbell._state.records import Queued, Record, as_shown, shared
from hushbell._state.world import Cause, World

DAY = 86400.0


def is_news_on(channel: str, alert: Record, severity: Severity) -> bool:
    queued = alert.queued.get(channel)
    return queued is None or severity > queued.severity or alert.revision > queued.revision


class Lifecycle:
    def __init__(self, world: World, outbox: Outbox, without: Collection[str]) -> None:
        self._world, self._outbox = world, outbox
        self.recoveries = Recoveries(world, outbox)
        self.runner = Runner(Draft(world, outbox, self), without)

    def choose_rule(self, alert: Record) -> None:
        """Give the alert its rule, with the rules' tags and the rule's severity and expiry."""
        rules = self._world.router.match(alert)
        if (severity := rules[0].severity) and severity != alert.severity and not alert.escalated:
            self._world.alerts.change(alert, severity=severity)
        tags = alert.tags
        for rule in rules:
            if rule.tags:
                tags = FrozenDict({**rule.tags, **tags})
        if alert.rule != rules[0].name or tags != alert.tags:
            self._world.alerts.change(alert, rule=rules[0].name, tags=tags)
        self.arm_expiry(alert)

    def route(self, alert: Record) -> list[str]:
        """Return the alert's channels. The rules are matched again, since tags and severity may have changed."""
        router = self._world.router
        rules = router.match(alert)
        if rules[0].name != alert.rule:
            self._world.alerts.change(alert, rule=rules[0].name)
        own = router.channels(alert, rules)
        if outages.is_outage(alert) and not router.records_only(alert):
            return outages.route(self._world, self._outbox, own, alert.source_ref)
        return own if alert.enriched is None else enriching.route(self._world, alert, own)

    def tell(
        self,
        alert: Record,
        route: list[str],
        again: Collection[str],
        cause: Cause,
        muted: Collection[str] = (),
        quiet: bool = False,
    ) -> list[str]:
        """Queue the alert where it is news or summoned, and on the channels in `again` though it is not."""
        severity = as_shown(alert).severity
        due = {name: False for name in route if name in again or is_news_on(name, alert, severity)}
        if alert.summoned or alert.escalated:
            due |= summons.take(self._world, alert, route, severity, muted)
        if due:
            self._outbox.queue_firing(alert, due, cause.batch, quiet=quiet, muted=muted)
            if not quiet:
                self._world.alerts.change(alert, rung_at=self._world.now)
            self._mark_told(alert, list(due), severity, cause)
            if alert.relieved:
                self._tell_relieved(alert, {*due, *muted}, cause)
        return list(due)

    def _tell_relieved(self, alert: Record, but: set[str], cause: Cause) -> None:
        """Say quietly that others are rung now, where no edit has shown that the acknowledgement has ended."""
        world = self._world
        names = [n for n in world.router.unpaid(alert.relieved) if not (n in but or world.config.abilities[n].edit)]
        world.alerts.change(alert, relieved=())
        self._outbox.queue_firing(alert, dict.fromkeys(names, False), cause.batch, quiet=True, muted=())

    def take_over(self, alert: Record, channels: list[str], cause: Cause) -> None:
        """Where a channel still shows this key as firing, reuse that message and send nothing."""
        standing = self._outbox.standing(alert.key)
        channels = [name for name in channels if name in standing and name not in alert.queued]
        if channels and alert.state == "open":
            self._outbox.take_over(alert, channels)
            self._mark_told(alert, channels, max(alert.severity, min(standing[n].severity for n in channels)), cause)

    def close(self, alert: Record, ending: Ending, cause: Cause) -> list[str]:
        """Close an alert, and return the channels for which a recovery was queued at once."""
        if alert.state != "open":
            return []
        world = self._world
        world.alerts.remove(alert)
        if span := KeepAliveSpan.of(alert):
            world.journal.spans.append(span)
        world.alerts.change(
            alert,
            state=ending.state,
            closed_at=world.now,
            unreported=ending.unreported and ending.state == "resolved",
            timers={},
            summoned=None,
            remarks={ending.remark: ending.values} if ending.remark else {},
        )
        if ending.by:
            world.audit(ending.state, ending.by, ending.reason, alert)
        self._outbox.alert_closed(alert)
        self.recoveries.begin(alert)
        self.runner.notify("on_close", alert, alert, cause)
        for waiting in world.alerts.held_on(alert):
            world.rerun(waiting)
        return self.recoveries.release(alert.key, cause.batch) if ending.state == "resolved" else []

    def arm_expiry(self, alert: Record) -> None:
        """Set the timer that expires an idle alert. It checks again when it fires, so events need not move it."""
        due = alert.last_seen + self._idle_limit(alert)
        if due < alert.timers.get("_core/expire", NEVER):
            self._world.timers.set("_core/expire", due, alert)

    def expire_if_idle(self, alert: Record, cause: Cause) -> None:
        world, limit = self._world, self._idle_limit(alert)
        hold_ends = (alert.held and alert.held.until) or (alert.id in world.reruns and world.now) or 0
        untold_until = max(hold_ends if alert.is_news else 0, alert.timers.get("_core/wake", 0))
        if alert.last_seen + limit > world.now:
            self.arm_expiry(alert)
        elif untold_until or any(item.is_firing for item in self._outbox.owing(alert).values()):
            world.timers.set("_core/expire", max(untold_until, world.now) + min(limit, 3600), alert)
        else:
            reason = Reason("no event for %(duration)s (expire_after)", duration=format_duration(limit))
            self.close(alert, Ending("expired", "core", reason), cause)
            if alert.kind == "state" and alert.severity >= Severity.ERROR and not alert.acknowledged:
                self._tell_expiry(alert, cause)

    def _tell_expiry(self, alert: Record, cause: Cause) -> None:
        """Tell those who were waiting for its recovery, quietly, that the problem is no longer reported."""
        router = self._world.router
        if router.rule_of(alert).notify_recovery != "never":
            channels = router.unpaid(self._outbox.last_firing(alert.key))
            self._outbox.queue_recovery(replace(alert, unreported=True), channels, cause.batch)

    def _idle_limit(self, alert: Record) -> float:
        if alert.source == OWN_SOURCE:
            return NEVER
        return self._world.router.rule_of(alert).expire_after or (DAY if alert.kind == "message" else 30 * DAY)

    def _mark_told(self, alert: Record, channels: list[str], severity: Severity, cause: Cause) -> None:
        queued = {**alert.queued, **dict.fromkeys(channels, Queued(severity, alert.revision, alert.escalated))}
        self._world.alerts.change(
            alert,
            queued=shared(*queued.items()),
            told_at=self._world.now,
            told_severity=alert.severity,
            changed=False,
            remarks=NOTHING,
        )
        self.runner.notify("on_told", alert, alert, cause)
