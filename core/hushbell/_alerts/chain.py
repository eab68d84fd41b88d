"""Running alerts through the processors and acting on their verdicts."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from hushbell._alerts.context import names, record, seconds
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runner import RETRY_AFTER, PluginFailed, Runner
from hushbell._spec.alert import Held
from hushbell._spec.times import NEVER
from hushbell._spec.verdict import Drop, Hold, Merge, Pass, Verdict
from hushbell._state.records import Record


class Decision(Struct, frozen=True, gc=False):
    verdict: Literal["passed", "held", "merged", "dropped", "recorded", "refused"]
    by: str | None
    reason: str


def _checked(verdict: Any) -> Verdict:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"process must return Pass(), Hold(), Merge() or Drop(), not {verdict!r:.60}")
    if not isinstance(verdict.reason, str) or "\0" in verdict.reason:
        raise TypeError("a verdict's reason must be text")
    verdict.reason.encode()  # half a surrogate pair must fail this call, not the commit
    if isinstance(verdict, Merge):
        return verdict
    if isinstance(verdict, Hold):
        if verdict.until is None and (verdict.channels is not None or not verdict.on):
            raise TypeError("a Hold needs `until` or `on`")
        until = NEVER if verdict.until is None else seconds(verdict.until)
        verdict = replace(verdict, until=until, on=[record(each) for each in verdict.on])
    if isinstance(verdict, Hold | Drop) and verdict.channels is not None:
        verdict = replace(verdict, channels=frozenset(names(verdict.channels)))
    checked: Verdict = verdict
    return checked


class _Run:
    """One alert's way through the chain."""

    __slots__ = ("alert", "failure", "muted", "repeat", "stop", "trail")

    def __init__(self, alert: Record, repeat: bool, trail: list[str]) -> None:
        self.alert, self.repeat, self.trail = alert, repeat, trail
        self.muted: dict[str, tuple[str, Hold | Drop]] = {}
        self.stop: tuple[str, Hold | Merge | Drop] | None = None
        self.failure: PluginFailed | None = None


class Chain:
    def __init__(self, runner: Runner, lifecycle: Lifecycle) -> None:
        self._runner, self._lifecycle, self._world = runner, lifecycle, runner.world
        self._slots = runner.having["process"]
        self._place = {slot.name: number for number, slot in enumerate(self._slots)}

    def take_event(self, alert: Record, trail: list[str], failure: PluginFailed | None) -> Decision:
        run = _Run(alert, True, trail)
        run.failure = self._runner.notify("observe", alert, alert) or failure
        self._walk(run)
        return self._conclude(run)

    def run_again(self, wanted: dict[str, bool]) -> None:
        """Alerts of one gathering go as one, from the processor that gathered them on."""
        alerts = sorted(filter(None, map(self._world.alerts.get, wanted)), key=lambda each: each.number)
        groups: dict[str, list[_Run]] = {}
        for alert in alerts:
            name = alert.gathering.id if alert.gathering else alert.id
            groups.setdefault(name, []).append(_Run(alert, wanted[alert.id], []))
        for runs in groups.values():
            gathering = runs[0].alert.gathering
            split = self._place.get(gathering.by, len(self._slots)) + 1 if gathering else len(self._slots)
            for run in runs:
                self._walk(run, range(split) if gathering else None)
            self._walk_together([run for run in runs if not (run.stop or run.failure)], split)
            for run in runs:
                self._conclude_again(run)

    def _walk(self, run: _Run, places: range | None = None) -> None:
        alert = run.alert
        if run.failure or alert.state != "open" or self._world.router.records_only(alert):
            return
        steps = self._runner.steps("process", alert.rule)
        if places is not None:
            steps = [step for step in steps if self._place[step[0].name] in places]
        for by, verdict in self._runner.each("process", steps, alert, alert, _checked):
            if isinstance(verdict, Pass):
                run.trail.append(f"{by}: {verdict.reason}")
            elif isinstance(verdict, PluginFailed):
                run.failure = verdict
                return
            elif self._stops(run, by, verdict):
                return

    def _walk_together(self, runs: list[_Run], first: int) -> None:
        for place, slot in enumerate(self._slots[first:], first):
            for run in runs:
                self._walk(run, range(place, place + 1))
            if all(run.stop or run.failure for run in runs):
                return
            for run in runs:
                if run.stop:
                    run.trail.append(f"{slot.name}: would stop it alone, but it is told with the others")
                    run.stop = None

    def _stops(self, run: _Run, by: str, verdict: Hold | Merge | Drop) -> bool:
        if isinstance(verdict, Hold):
            alerts = self._world.alerts
            on = [o for o in map(record, verdict.on) if o.state == "open" and not alerts.waits_on(o, run.alert)]
            if seconds(verdict.until or 0) <= self._world.now or (verdict.on and not on):
                run.trail.append(f"{by}: its hold has ended, or would wait in a circle: {verdict.reason}")
                return False
            verdict = replace(verdict, on=on)
        if not isinstance(verdict, Merge) and verdict.channels is not None:
            run.muted |= dict.fromkeys(verdict.channels, (by, verdict))
            run.trail.append(f"{by}: {verdict.reason}")
            return False
        run.stop = by, verdict
        return True

    def _conclude_again(self, run: _Run) -> None:
        before = run.alert.held
        decision = self._conclude(run)
        if decision.verdict == "passed" or run.alert.held != before:
            by = decision.by or (before.by if before else "core")
            kind = "announced" if decision.verdict == "passed" else "released" if not run.alert.held else "held"
            self._world.audit(kind, by, decision.reason, run.alert, trail=run.trail, rule=run.alert.rule)

    def _conclude(self, run: _Run) -> Decision:
        alert = run.alert
        if alert.state != "open":
            return Decision("recorded", None, "a processor closed the alert")
        if run.failure:
            return self.bypass(alert, run.failure, repeat=run.repeat)
        if run.stop:
            return self._stop(alert, *run.stop)
        self._hold(alert, None)
        ends = [seconds(v.until or 0) for _, v in run.muted.values() if isinstance(v, Hold)]
        if ends:
            self._world.timers.set("_core/wake", min(ends), alert)
        route = self._lifecycle.route(alert)
        open_to = [name for name in route if name not in run.muted]
        if alert.enriched and not open_to:
            open_to = [name for name in self._world.router.channels(alert) if name not in run.muted]
        told = self._lifecycle.tell(alert, open_to, run.repeat and not alert.acknowledged, run.muted)
        if told:
            return Decision("passed", None, f'rule "{alert.rule}" sends it to {", ".join(told)}')
        return self._untold(run, route)

    def _untold(self, run: _Run, route: list[str]) -> Decision:
        alert = run.alert
        if not route:
            cause = (
                "names no channel"
                if self._world.router.records_only(alert)
                else "has no channel whose min_severity it reaches"
            )
            return Decision("recorded", None, f'rule "{alert.rule}" {cause}')
        for name in route:
            if name in run.muted:
                by, verdict = run.muted[name]
                return Decision("held" if isinstance(verdict, Hold) else "dropped", by, verdict.reason)
        if alert.acknowledged:
            return Decision("merged", "ack", "the alert is acknowledged")
        return Decision("merged", None, "every channel of its route has been told")

    def bypass(self, alert: Record, failure: PluginFailed, *, repeat: bool = True) -> Decision:
        """The default group hears at once. The alert's own route follows later, even if the plugin still fails."""
        self._hold(alert, None)
        route = self._lifecycle.route(alert)
        if not self._lifecycle.tell(alert, self._world.router.default_channels(alert), repeat):
            self._lifecycle.tell(alert, route, repeat)
        if alert.state == "open" and any(name not in alert.told for name in route):
            self._world.timers.set("_core/wake", alert.timers.get("_core/wake", self._world.now + RETRY_AFTER), alert)
        return Decision("passed", failure.name, f"pipeline_degraded: {failure.cause}; sent to the default group")

    def release(self, alert: Record) -> list[str]:
        """Tell a held alert now, whatever the processors say."""
        self._hold(alert, None)
        return self._lifecycle.tell(alert, self._lifecycle.route(alert), False)

    def _stop(self, alert: Record, by: str, verdict: Hold | Merge | Drop) -> Decision:
        if isinstance(verdict, Hold):
            until = None if verdict.until == NEVER else seconds(verdict.until or 0)
            self._hold(alert, Held(by, verdict.reason, until, tuple(other.id for other in verdict.on)))
            return Decision("held", by, verdict.reason)
        if self._runner.event is None or (alert.held and alert.held.by == by and isinstance(verdict, Drop)):
            self._hold(alert, None)
        elif alert.held and self._place.get(alert.held.by, -1) < self._place[by]:
            self._world.rerun(alert)  # the gate that held it has just let it pass
        if isinstance(verdict, Merge):
            return Decision("merged", by, verdict.reason)
        if not self._runner.keep_alive:
            self._world.audit("dropped", by, verdict.reason, alert)
        return Decision("dropped", by, verdict.reason)

    def _hold(self, alert: Record, held: Held | None) -> None:
        if alert.held != held:
            self._world.alerts.hold(alert, held)
            self._world.timers.set("_core/hold", held.until if held and held.until else NEVER, alert)
