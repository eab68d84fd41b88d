"""An alert's way through the chain, alone or with the others of its gathering."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from hushbell._alerts.context import names, record
from hushbell._plugins.guard import PluginFailed
from hushbell._spec.reason import Reason, placed
from hushbell._spec.times import NEVER
from hushbell._spec.verdict import Drop, Hold, Merge, Pass
from hushbell._state.plugin_state import storable_text, storable_time
from hushbell._state.records import Queued, Record


class Decision(Struct, frozen=True, gc=False):
    """What became of an event, or of an alert's second pass."""

    verdict: Literal["passed", "held", "merged", "dropped", "recorded", "refused"]
    by: str | None
    reason: str


class Stop(Struct, frozen=True, gc=False):
    """A checked `Hold`, `Merge` or `Drop`. With `channels` it stops only those."""

    verdict: Literal["held", "merged", "dropped"]
    reason: str
    channels: frozenset[str] | None = None
    until: float = NEVER
    on: tuple[Record, ...] = ()
    watching: tuple[str, ...] | None = None
    for_evidence: bool = False


def checked(verdict: Any) -> Pass | Stop:
    if not isinstance(verdict, (Merge, Pass, Hold, Drop)):
        raise TypeError(f"process must return Pass(), Hold(), Merge() or Drop(), not {verdict!r:.60}")
    if not isinstance(verdict.reason, str):
        raise TypeError("a verdict's reason must be text")
    reason = storable_text(verdict.reason)
    if isinstance(verdict, Merge):
        return Stop("merged", reason)
    if isinstance(verdict, Pass):
        return verdict
    channels = None if verdict.channels is None else frozenset(names(verdict.channels))
    if isinstance(verdict, Drop):
        return Stop("dropped", reason, channels)
    if verdict.until is None and (channels is not None or not verdict.on):
        raise TypeError("a Hold needs `until` or `on`")
    until = NEVER if verdict.until is None else storable_time(verdict.until)
    watching = None if verdict.watching is None else tuple(sorted(names(verdict.watching)))
    return Stop("held", reason, channels, until, tuple(map(record, verdict.on)), watching, bool(verdict.for_evidence))


class Run(Struct, gc=False):
    """One alert's pass. With `repeat` it is told again where it has been. `muted` has the stops on single channels."""

    alert: Record
    queued: Mapping[str, Queued]  # as the pass began
    repeat: bool
    failure: PluginFailed | None = None
    trail: list[str] = []
    muted: dict[str, tuple[str, Stop]] = {}
    stop: tuple[str, Stop] | None = None
    quiet: bool = False

    @property
    def goes_on(self) -> bool:
        return not (self.stop or self.failure or self.quiet)


class RunGroup:
    """The runs of a gathering's members, or one run.

    From the index `together` of the chain on, a gate stops the group only if it stops every member.
    """

    def __init__(self, together: int) -> None:
        self.members: list[Run] = []
        self._together = together

    def stages(self, chain: list[str]) -> Iterator[tuple[list[Run], range]]:
        """Yield the runs that go on, each time with the range of the chain that they pass next."""
        yield self.members, range(self._together)
        going = [run for run in self.members if run.goes_on]
        for place in range(self._together, len(chain)):
            yield going, range(place, place + 1)
            if not any(run.goes_on for run in going):
                return
            for run in (each for each in going if each.stop):
                run.trail.append(placed(chain[place], Reason("would stop it alone, but it is told with the others")))
                run.stop = None
