"""Running alerts through the processors, and acting on their verdicts."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from hushbell._alerts.lifecycle import Lifecycle, is_news_on
from hushbell._alerts.runner import RETRY_AFTER, Step
from hushbell._alerts.runs import Decision, Run, RunGroup, Stop
from hushbell._delivery.outages import is_outage
from hushbell._delivery.outbox import Outbox
from hushbell._plugins.guard import PluginFailed
from hushbell._spec.alert import Held
from hushbell._spec.reason import Reason, pack, placed
from hushbell._spec.times import NEVER
from hushbell._spec.verdict import Pass
from hushbell._state.records import Record, as_shown
from hushbell._state.world import Cause, World

_WAITING = ("confirm", "calm", "group", "pace")  # the phases that word of a dead channel skips
_said = lru_cache(maxsize=1024, typed=True)(placed)  # a line of an alert's trail


@lru_cache(maxsize=1024)
def _passed(rule: str, channels: str) -> Decision:
    return Decision("passed", None, Reason('rule "%(rule)s" sends it to %(channels)s', rule=rule, channels=channels))


@lru_cache(maxsize=1024)
def _only_recorded(rule: str) -> Decision:
    return Decision("recorded", None, Reason('rule "%(rule)s" names no channel', rule=rule))


class Chain:
    def __init__(self, world: World, outbox: Outbox, lifecycle: Lifecycle) -> None:
        self._world, self._outbox, self._lifecycle, self._runner = world, outbox, lifecycle, lifecycle.runner
        self._phases = world.config.phases
        self._names = [slot.name for slot in self._runner.having["process"]]
        self._place = {name: number for number, name in enumerate(self._names)}
        self._labellers = [step for step in self._runner.steps("process", "default") if self._labels(step)]
        self._steps: dict[str, list[Step]] = {}

    def label(self, run: Run, cause: Cause) -> bool:
        """Run the processors of the phase `label`. Return whether they changed what a rule can match."""
        if not self._labellers:
            return False
        alert = run.alert
        tags, severity = alert.tags, alert.severity
        self._walk(run, self._labellers, cause)
        return alert.state == "open" and (alert.tags is not tags or alert.severity != severity)

    def take_event(self, run: Run, cause: Cause) -> Decision:
        """Show an event's alert to the observers, run the rest of the chain, and act on the verdict."""
        alert = run.alert
        run.failure = self._runner.notify("observe", alert, alert, cause) or run.failure
        if run.goes_on and alert.state == "open":
            if not self._world.router.records_only(alert):
                self._walk(run, self._steps_of(alert), cause)
            elif cause.keep_alive and not (alert.held or alert.summoned or alert.escalated):
                return _only_recorded(alert.rule)
        return self._conclude(run, cause)

    def run_again(self, wanted: dict[str, bool], cause: Cause) -> None:
        """Run alerts through the chain again, a gathering as one. `wanted` says by id whether to repeat a ring."""
        for group in self._groups(wanted):
            for run in group.members:
                if self.label(run, cause):
                    self._lifecycle.choose_rule(run.alert)
            for runs, places in group.stages(self._names):
                for run in (each for each in runs if each.goes_on and self._is_told_at_all(each.alert)):
                    steps = self._steps_of(run.alert)
                    if len(places) < len(self._names):
                        steps = [step for step in steps if self._place[step[0].name] in places]
                    self._walk(run, steps, cause)
            for run in group.members:
                self._conclude_again(run, cause)

    def bypass(self, alert: Record, failure: PluginFailed, cause: Cause, *, repeat: bool = True) -> Decision:
        """Tell the default group at once, since a plugin failed. The alert's own route follows later."""
        self._hold(alert, None, cause)
        route, default = self._lifecycle.route(alert), self._world.router.default_channels(alert)
        if not self._lifecycle.tell(alert, default, default if repeat else (), cause):
            self._lifecycle.tell(alert, route, route if repeat else (), cause)
        if alert.state == "open" and any(name not in alert.queued for name in route):
            self._world.timers.set("_core/wake", alert.timers.get("_core/wake", self._world.now + RETRY_AFTER), alert)
        reason = Reason("pipeline_degraded: %(cause)s; sent to the default group", cause=failure.cause)
        return Decision("passed", failure.plugin, reason)

    def has_news(self, alert: Record) -> bool:
        return any(is_news_on(name, alert, as_shown(alert).severity) for name in self._lifecycle.route(alert))

    def release(self, alert: Record, cause: Cause) -> list[str]:
        """Tell an alert now, whatever the processors say. If it is no news, it rings again."""
        held, route = alert.held, self._lifecycle.route(alert)
        self._hold(alert, None, cause)
        if held and alert.told_at is not None:  # what the hold postponed is still due when it would have ended
            self._world.timers.set("_core/wake", held.until or self._world.now + RETRY_AFTER, alert)
        return self._lifecycle.tell(alert, route, () if self.has_news(alert) else route, cause)

    def _labels(self, step: Step) -> bool:
        return self._phases[step[0].name] == "label"

    def _steps_of(self, alert: Record) -> list[Step]:
        rule = alert.rule
        if rule not in self._steps:
            self._steps[rule] = [step for step in self._runner.steps("process", rule) if not self._labels(step)]
        if is_outage(alert):
            return [step for step in self._steps[rule] if self._phases[step[0].name] not in _WAITING]
        return self._steps[rule]

    def _is_told_at_all(self, alert: Record) -> bool:
        return alert.state == "open" and not self._world.router.records_only(alert)

    def _groups(self, wanted: dict[str, bool]) -> Iterable[RunGroup]:
        groups: dict[str, RunGroup] = {}
        for alert in sorted(filter(None, map(self._world.alerts.get, wanted)), key=lambda each: each.number):
            gathering, end = alert.gathering, len(self._names)
            group = RunGroup(self._place.get(gathering.by, end) + 1 if gathering else end)
            groups.setdefault(gathering.id if gathering else alert.id, group).members.append(
                Run(alert, alert.queued, wanted[alert.id])
            )
        return groups.values()

    def _walk(self, run: Run, steps: list[Step], cause: Cause) -> None:
        run.failure = self._runner.each("process", steps, run.alert, run.alert, cause, run, self._stops) or run.failure

    def _stops(self, run: Run, cause: Cause, by: str, stop: Pass | Stop) -> bool:
        if not isinstance(stop, Stop):
            run.trail.append(_said(by, stop.reason))
            run.quiet = bool(stop.quiet)
            return run.quiet
        world = self._world
        if stop.for_evidence:
            deadline = self._runner.deadline(run.alert, by, cause)
            if deadline <= world.now:
                run.trail.append(_said(by, Reason("it is due, so it no longer waits: %(reason)s", reason=stop.reason)))
                return False
            stop = replace(stop, until=min(stop.until, deadline))
        if stop.verdict == "held":
            on = tuple(each for each in stop.on if each.state == "open" and not world.alerts.waits_on(each, run.alert))
            if stop.until <= world.now or (stop.on and not on):
                world.check_time(by, "Hold(until=)", stop.until)
                ended = Reason("its hold has ended, or would wait in a circle: %(reason)s", reason=stop.reason)
                run.trail.append(_said(by, ended))
                return False
            stop = replace(stop, on=on)
        if stop.channels is None:
            run.stop = by, stop
            return True
        world.check_names(by, "a verdict", stop.channels)
        for name in stop.channels:
            run.muted.setdefault(name, (by, stop))
        run.trail.append(_said(by, stop.reason))
        return False

    def _conclude_again(self, run: Run, cause: Cause) -> None:
        alert = run.alert
        before = alert.held
        decision, held = self._conclude(run, cause), alert.held
        other_parent = before and held and before.on and held.on and before.by == held.by
        if decision.verdict == "passed" or (held != before and not other_parent):
            by = decision.by or (before.by if before else "core")
            kind = "announced" if decision.verdict == "passed" else "held" if held else "released"
            self._world.audit(kind, by, decision.reason, alert, trail=list(map(pack, run.trail)), rule=alert.rule)

    def _conclude(self, run: Run, cause: Cause) -> Decision:
        alert = run.alert
        if alert.state != "open":
            return Decision("recorded", None, Reason("a processor closed the alert"))
        if run.failure:
            return self.bypass(alert, run.failure, cause, repeat=run.repeat)
        if run.stop:
            return self._stop(alert, *run.stop, cause)
        self._hold(alert, None, cause)
        route = open_to = self._lifecycle.route(alert)
        if run.muted:
            if ends := [stop.until for _, stop in run.muted.values() if stop.verdict == "held"]:
                self._world.timers.set("_core/wake", min(ends), alert)
            open_to = [name for name in route if name not in run.muted]
            if alert.enriched and not open_to:
                open_to = [name for name in self._world.router.channels(alert) if name not in run.muted]
        taken_over = alert.queued.keys() - run.queued.keys() if alert.queued is not run.queued else ()
        again = [name for name in open_to if name not in taken_over] if run.repeat and not alert.acknowledged else ()
        if told := self._lifecycle.tell(alert, [] if alert.is_taken else open_to, again, cause, run.muted, run.quiet):
            run.trail += self._world.router.explain(alert)
            return _passed(alert.rule, ", ".join(told))
        return self._untold(run, route)

    def _untold(self, run: Run, route: list[str]) -> Decision:
        alert = run.alert
        if not route and self._world.router.records_only(alert):
            return _only_recorded(alert.rule)
        if not route:
            reason = Reason('rule "%(rule)s" has no channel whose min_severity it reaches', rule=alert.rule)
            return Decision("recorded", None, reason)
        for name in route:
            if name in run.muted:
                by, stop = run.muted[name]
                return Decision(stop.verdict, by, stop.reason)
        if alert.acknowledged:
            return Decision("merged", "ack", Reason("the alert is acknowledged"))
        return Decision("merged", None, Reason("every channel of its route has been told"))

    def _stop(self, alert: Record, by: str, stop: Stop, cause: Cause) -> Decision:
        if stop.verdict == "held":
            until, on = None if stop.until == NEVER else stop.until, tuple(other.id for other in stop.on)
            held = Held(by, pack(stop.reason), until, on, self._phases[by], stop.watching, stop.for_evidence)
            self._hold(alert, held, cause)
        elif cause.event is None or (alert.held and alert.held.by == by and stop.verdict == "dropped"):
            self._hold(alert, None, cause)
        elif alert.held and self._place.get(alert.held.by, -1) < self._place[by]:
            self._world.rerun(alert)  # the gate that held it has just let it pass
        if stop.verdict == "dropped" and not cause.keep_alive:
            self._world.audit("dropped", by, stop.reason, alert)
        return Decision(stop.verdict, by, stop.reason)

    def _hold(self, alert: Record, held: Held | None, cause: Cause) -> None:
        before, silenced = alert.held, alert.silenced
        if before == held:
            return
        self._world.alerts.hold(alert, held)
        self._world.timers.set("_core/hold", held.until if held and held.until else NEVER, alert)
        if alert.queued and (silenced or alert.silenced):
            self._outbox.alert_changed(alert)
        if held and not before:
            self._runner.notify("on_hold", alert, alert, cause)
