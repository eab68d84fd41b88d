"""Who hears of a recovery, and when."""

from collections.abc import Collection

from msgspec.structs import replace

from hushbell._delivery.outbox import Outbox
from hushbell._spec.reason import Reason
from hushbell._spec.times import format_time
from hushbell._state.records import Key, Record, brief, join_key, split_key
from hushbell._state.world import Batch, World

LONGEST_DELAY = 86400.0


class Recoveries:
    """Tells recoveries, and keeps the delayed ones: each is the closed alert, with its delays as its `timers`.

    A delay is named `PROCESSOR`, or `PROCESSOR/CHANNEL` if it is for one channel.
    """

    def __init__(self, world: World, outbox: Outbox) -> None:
        self._world, self._outbox = world, outbox
        self._messages: dict[tuple[str, str], set[Key]] = {}  # those whose recovery is delayed, by their sender's key
        for key in map(split_key, world.memory.spaces.get("_delayed", ())):
            self._list(key)

    def begin(self, alert: Record) -> None:
        """Keep a recovery, so that processors may delay it until `release`."""
        if alert.state == "resolved":
            self._world.memory.put("_delayed", join_key(alert.key), alert)

    def delayed(self, key: Key) -> Record | None:
        memory = self._world.memory
        waiting: Record | None = memory.get("_delayed", join_key(key)) if "_delayed" in memory.spaces else None
        return waiting

    def delay(self, alert: Record, by: str, channels: Collection[str] | None, until: float) -> None:
        world, waiting = self._world, self.delayed(alert.key)
        until = min(until, (alert.closed_at or 0) + LONGEST_DELAY)
        firing = self._outbox.last_firing(alert.key)
        delays = [by] if channels is None else [f"{by}/{name}" for name in channels if name in firing]
        if waiting and waiting.id == alert.id and until > world.now and firing and delays and not alert.resolved_by:
            self._keep(replace(waiting, timers={**waiting.timers, **dict.fromkeys(delays, until)}))
            reason = Reason("the recovery is told by %(time)s", time=format_time(until))
            world.audit("recovery_delayed", by, reason, alert, **({"channels": channels} if channels else {}))

    def expect_refire(self, alert: Record, until: float) -> None:
        _, so_far = self._world.memory.spaces.get("_earlier", {}).get(join_key(alert.key), (None, 0))
        may_refire = alert.state == "resolved" and not (alert.resolved_by or alert.digest)
        if may_refire and until > max(self._world.now, so_far):
            kept = replace(brief(alert), notes=alert.notes, queued=alert.queued)
            self._world.memory.put("_earlier", join_key(alert.key), kept, until)

    def take_expected(self, key: Key) -> Record | None:
        """Return and forget the closed alert that was waiting for a refire of this key."""
        memory = self._world.memory
        earlier: Record | None = memory.get("_earlier", join_key(key)) if "_earlier" in memory.spaces else None
        if earlier:
            memory.delete("_earlier", join_key(key))
        return earlier

    def release_all(self, source: str, dedup_key: str, batch: Batch, by: str, channels: Collection[str] | None) -> None:
        """Release the recoveries of a key's problem and of each of its messages."""
        for key in ((source, dedup_key, 0), *sorted(self._messages.get((source, dedup_key), ()))):
            self.release(key, batch, by, channels)

    def cancel(self, key: Key) -> Record | None:
        """Cancel the delayed recovery of a key that fires again, and return that recovery's alert."""
        if waiting := self.delayed(key):
            self._forget(key)
            reason = Reason("it fired again before the recovery was told")
            self._world.audit("recovery_replaced", "core", reason, waiting)
        return waiting

    def release(self, key: Key, batch: Batch, by: str = "", channels: Collection[str] | None = None) -> list[str]:
        """End one processor's delays and those that are over, and tell the channels that no delay is left for."""
        waiting = self.delayed(key)
        if waiting is None:
            return []

        def ends(delay: str) -> bool:
            owner, _, channel = delay.partition("/")
            return owner == by and (channels is None or channel in channels)

        delays = {name: until for name, until in waiting.timers.items() if until > self._world.now and not ends(name)}
        if delays:
            self._keep(replace(waiting, timers=delays))
        else:
            self._forget(key)
        held_back = {name.partition("/")[2] for name in delays}
        return [] if "" in held_back else self.tell(replace(waiting, timers={}), batch, held_back)

    def tell(self, alert: Record, batch: Batch, held_back: Collection[str] = ()) -> list[str]:
        router, outbox = self._world.router, self._outbox
        policy = router.rule_of(alert).notify_recovery
        channels = outbox.last_firing(alert.key)
        if policy == "never":
            waiting = [
                n for n, item in outbox.owing(alert).items() if item.is_firing and not outbox.under_way(n, alert.key)
            ]
            channels = [name for name in waiting if not outbox.heard.firing_on(name, alert.key)]
            outbox.heard.forget(alert.key)
        elif outbox.gone_channels_miss(alert) or policy == "always":
            channels += [name for name in router.channels(alert) if not outbox.knows(name, alert, recovered=True)]
        channels = [name for name in dict.fromkeys(channels) if name not in held_back]
        if channels and alert.unreported and (now := router.channels(alert)) and not set(channels) <= set(now):
            # A lapse rings, so it goes to whoever has the alert's route now. Those told earlier get a quiet word.
            outbox.queue_recovery(alert, [name for name in channels if name not in now], batch, quiet=True)
            outbox.queue_recovery(alert, now := [name for name in now if name not in held_back], batch)
            return list(dict.fromkeys(channels + now))
        outbox.queue_recovery(alert, channels, batch)
        return channels

    def _keep(self, waiting: Record) -> None:
        name = join_key(waiting.key)
        whole = [until for delay, until in waiting.timers.items() if "/" not in delay]
        self._world.memory.put("_delayed", name, waiting)
        self._list(waiting.key)
        self._world.timers.set(f"_recovery/{name}", max(whole) if whole else min(waiting.timers.values()))

    def _list(self, key: Key) -> None:
        if key[2]:
            self._messages.setdefault(key[:2], set()).add(key)

    def _forget(self, key: Key) -> None:
        if listed := self._messages.get(key[:2]):
            listed.discard(key)
            if not listed:
                del self._messages[key[:2]]
        self._world.memory.delete("_delayed", join_key(key))
        self._world.timers.cancel(f"_recovery/{join_key(key)}")
