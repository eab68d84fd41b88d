"""Who hears of a recovery, and when."""

from typing import Literal

from msgspec.structs import replace

from hushbell._delivery.outbox import Outbox
from hushbell._spec.times import format_time
from hushbell._state.records import Key, Record, join_key
from hushbell._state.world import World

LONGEST_DELAY = 86400.0


class Recoveries:
    """A delayed recovery is the closed alert, kept with each delaying processor's deadline as its `timers`."""

    def __init__(self, world: World, outbox: Outbox) -> None:
        self._world, self._outbox = world, outbox

    def begin(self, alert: Record) -> None:
        if alert.state == "resolved":
            self._world.memory.put("_delayed", join_key(alert.key), alert)

    def finish(self, alert: Record) -> list[str]:
        waiting = self.delayed(alert.key)
        return self.release(join_key(alert.key)) if waiting and not waiting.timers else []

    def delayed(self, key: Key) -> Record | None:
        waiting: Record | None = self._world.memory.get("_delayed", join_key(key))
        return waiting

    def last_word(self, key: Key) -> Literal["firing", "resolved"] | None:
        words = [(serial, firing) for firing, serial, _ in self._outbox.words.of(key).channels.values()]
        words += [(i.serial, not i.recovery) for queue in self._outbox.queues.values() if (i := queue.latest(key))]
        return ("firing" if max(words)[1] else "resolved") if words else None

    def delay(self, alert: Record, by: str, until: float) -> None:
        world, waiting = self._world, self.delayed(alert.key)
        until = min(until, (alert.closed_at or 0) + LONGEST_DELAY)
        if waiting and waiting.id == alert.id and until > world.now and self._outbox.last_firing(alert.key):
            self._keep(replace(waiting, timers={**waiting.timers, by: until}))
            world.audit("recovery_delayed", by, f"the recovery is told by {format_time(until)}", alert)

    def cancel(self, key: Key) -> None:
        """The key fires again, so "firing" stays the true last word."""
        if waiting := self.delayed(key):
            self._forget(join_key(key))
            self._world.audit("recovery_replaced", "core", "it fired again before the recovery was told", waiting)

    def release(self, name: str, by: str | None = None) -> list[str]:
        waiting: Record | None = self._world.memory.get("_delayed", name)
        if waiting is None:
            return []
        others = {owner: until for owner, until in waiting.timers.items() if owner != by and until > self._world.now}
        if others:
            self._keep(replace(waiting, timers=others))
            return []
        self._forget(name)
        return self.tell(waiting)

    def tell(self, alert: Record) -> list[str]:
        router = self._world.router
        policy = router.rule_of(alert).notify_recovery
        channels = self._outbox.last_firing(alert.key)
        if policy == "never":
            waiting = self._outbox.waiting_for(alert, untold=True)
            channels = [name for name in waiting if not self._outbox.words.firing_on(name, alert.key)]
            self._outbox.words.forget(alert.key)
        elif policy == "always":
            channels = list(dict.fromkeys(channels + router.channels(alert)))
        self._outbox.queue_recovery(alert, channels)
        return channels

    def _keep(self, waiting: Record) -> None:
        name = join_key(waiting.key)
        self._world.memory.put("_delayed", name, waiting)
        self._world.timers.set(f"_recovery/{name}", max(waiting.timers.values()))

    def _forget(self, name: str) -> None:
        self._world.memory.delete("_delayed", name)
        self._world.timers.cancel(f"_recovery/{name}")
