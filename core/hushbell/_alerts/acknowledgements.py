"""Taking an alert, and the ways in which that ends."""

from functools import partial

from msgspec.structs import replace

from hushbell._alerts import summons
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._delivery.outbox import Outbox
from hushbell._spec.actor import Acted
from hushbell._spec.event import OPERATOR
from hushbell._spec.reason import Reason
from hushbell._spec.times import NEVER, format_time
from hushbell._state.records import Record, shared
from hushbell._state.world import Cause, World


class Acknowledgements:
    def __init__(self, world: World, outbox: Outbox, lifecycle: Lifecycle) -> None:
        self._world, self._outbox, self._lifecycle = world, outbox, lifecycle
        lifecycle.runner.draft.unacknowledge = partial(self.end, ring=False)

    def begin(self, alert: Record, cause: Cause, length: float | None, comment: str) -> bool:
        """Acknowledge an alert, and return whether that changed anything. Another actor takes it over."""
        world, actor = self._world, cause.actor or OPERATOR
        if alert.acknowledged and length is None and actor in (alert.acknowledged_by, OPERATOR):
            if comment:
                world.audit("note", actor, comment, alert)
            return False
        until = None if length is None else world.now + length
        self._set(alert, actor, until)
        world.alerts.change(alert, summoned=None)
        usual = Reason("no more repeats, and no escalation")
        if until:
            usual = Reason("no more repeats, and no escalation, until %(time)s", time=format_time(until))
        world.audit("acknowledged", actor, comment or usual, alert, **({"until": format_time(until)} if until else {}))
        self._withdraw(alert)
        self._outbox.alert_changed(alert, acknowledgement=True)
        return True

    def end(self, alert: Record, cause: Cause, reason: str, *, ring: bool = True) -> None:
        """End an acknowledgement, and send the rings that it withdrew. With `ring`, unpaid channels ring again."""
        if not alert.acknowledged:
            return
        world, withdrawn = self._world, alert.withdrawn or {}
        self._set(alert, None, None)
        world.alerts.change(alert, withdrawn=None)
        world.audit("unacknowledged", cause.actor or "core", reason, alert)
        self._outbox.alert_changed(alert)
        for channel, marked in withdrawn.items():
            summons.summon(world, alert, [channel], marked)
        self._lifecycle.runner.notify("on_action", alert, Acted("unack", cause.actor or "core", alert), cause)
        if ring and alert.state == "open":
            self._ring_again(alert)

    def _ring_again(self, alert: Record) -> None:
        """Ring those who were told. People whom the alert no longer calls for, as after a handover, hear quietly."""
        world, route = self._world, self._lifecycle.route(alert)
        personal = {name for actor in world.config.actors.values() for name in actor.channels} if route else set()
        relieved = [name for name in alert.queued if name in personal.difference(route, alert.summoned or ())]
        world.alerts.change(alert, relieved=tuple(relieved))
        summons.summon(world, alert, [name for name in alert.queued if name not in relieved], marked=False)
        world.rerun(alert)

    def end_if_worse(self, alert: Record, cause: Cause) -> None:
        """End the acknowledgement if the alert is now more severe than when it was taken, and make it news."""
        taken_at = alert.acknowledged_severity or alert.told_severity or alert.severity
        if alert.own_severity <= taken_at:
            return
        queued = ((name, replace(each, severity=min(each.severity, taken_at))) for name, each in alert.queued.items())
        told = alert.told_severity and min(alert.told_severity, taken_at)
        self._world.alerts.change(alert, queued=shared(*queued), told_severity=told)
        reason = Reason("it has become %(severity)s, and needs attention again", severity=alert.own_severity)
        self.end(alert, cause, reason, ring=False)

    def _set(self, alert: Record, by: str | None, until: float | None) -> None:
        """Record who has the alert from now on, if anybody."""
        at, severity = (self._world.now, alert.own_severity) if by else (None, None)
        self._world.alerts.change(alert, acknowledged=bool(by), acknowledged_by=by, acknowledged_at=at)
        self._world.alerts.change(alert, acknowledged_until=until, acknowledged_severity=severity)
        self._world.timers.set("_core/unack", until or NEVER, alert)

    def _withdraw(self, alert: Record) -> None:
        """Call off the rings that have not left. They are owed again if the acknowledgement ends."""
        owed = dict(alert.withdrawn or {})
        for channel, item in self._outbox.withdraw(alert):
            self._world.audit("skipped", channel, Reason("it was acknowledged before this ring left"), alert)
            if not item.is_copy:
                owed[channel] = item.escalated
        self._world.alerts.change(alert, withdrawn=owed or None)
