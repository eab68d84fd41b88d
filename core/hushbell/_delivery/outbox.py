"""What each channel is still owed: one latest word per key."""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from hushbell._delivery.heard import LastWords
from hushbell._spec.event import Severity
from hushbell._state.records import Item, Key, Lane, Record, join_key
from hushbell._state.world import World


class Queue:
    """One channel's waiting items, oldest first, and its lane."""

    def __init__(self, name: str, world: World) -> None:
        self.name = name
        self._memory, self._space = world.memory, f"_outbox/{name}"
        self.lane: Lane = world.memory.get("_lanes", name) or Lane()
        self.items: OrderedDict[Key, Item] = OrderedDict()
        self.flying: dict[Key, Item] = {}
        self.uncopied = True
        self.arrange(item for _, item in world.memory.items(self._space))
        self.save_lane()

    def arrange(self, items: Iterable[Item]) -> None:
        self.items = OrderedDict((i.key, i) for i in sorted(items, key=lambda item: (item.batch, item.serial)))

    def put(self, item: Item) -> None:
        key = item.key
        self.items[key] = item
        self.items.move_to_end(key)
        self.uncopied = True
        self._memory.put(self._space, join_key(key), item)

    def save(self, item: Item) -> None:
        if self.items.get(item.key) is item:
            self._memory.put(self._space, join_key(item.key), item)
        else:
            self._memory.put("_lanes", self.name, self.lane)

    def remove(self, item: Item) -> None:
        del self.items[key := item.key]
        self._memory.delete(self._space, join_key(key))

    def save_lane(self) -> None:
        flight = self.lane.flight
        self.flying = {item.key: item for item in flight.items} if flight else {}
        self._memory.put("_lanes", self.name, self.lane)

    def latest(self, key: Key) -> Item | None:
        return self.items.get(key) or self.flying.get(key)

    def owed(self) -> Iterator[Item]:
        yield from (item for key, item in self.flying.items() if key not in self.items)
        yield from self.items.values()


class Outbox:
    def __init__(self, world: World) -> None:
        self._world = world
        self.words = LastWords(world)
        self.queues = {name: Queue(name, world) for name in world.config.channels}

    def queue_firing(
        self, alert: Record, channels: Iterable[str], severity: Severity, escalated: Collection[str], not_before: float
    ) -> None:
        first = self._item(alert, severity)
        for name in channels:
            item = replace(first, escalated=name in escalated, not_before=not_before)
            queue = self.queues[name]
            earlier = queue.items.get(alert.key)
            if earlier and earlier.alert_id == alert.id:
                item.escalated |= earlier.escalated
                item.remarks = {**earlier.remarks, **item.remarks}
                item.not_before = max(not_before, 0 if earlier.rejections else earlier.not_before)
            self._put(queue, item, alert)

    def queue_recovery(self, alert: Record, channels: Collection[str]) -> None:
        if channels:
            first = self._item(alert, max(alert.severity, alert.told_severity or alert.severity))
            for name in channels:
                self._put(self.queues[name], replace(first, closed=alert, recovery=True), alert)

    def last_firing(self, key: Key) -> list[str]:
        """The channels whose last word will be "firing" once their queue is sent."""
        heard = self.words.of(key).channels
        return [
            name
            for name, queue in self.queues.items()
            if (not item.recovery if (item := queue.latest(key)) else heard.get(name, (False,))[0])
        ]

    def waiting_for(self, alert: Record, *, untold: bool = False) -> list[str]:
        """The channels that are owed this alert as firing; with `untold`, only where no attempt is under way."""
        key = alert.key
        return [
            name
            for name, queue in self.queues.items()
            if (item := queue.latest(key)) and item.alert_id == alert.id and not item.recovery
            if not (untold and key in queue.flying and queue.lane.flight and queue.lane.flight.active)
        ]

    def recovering(self, alert: Record) -> list[str]:
        return [
            name
            for name, q in self.queues.items()
            if (i := q.latest(alert.key)) and i.alert_id == alert.id and i.recovery
        ]

    def alert_closed(self, alert: Record) -> None:
        queued = False
        for queue in self.queues.values():
            for item in (queue.items.get(alert.key), queue.flying.get(alert.key)):
                if item and item.alert_id == alert.id:
                    item.closed, queued = alert, True
                    queue.save(item)
        self.words.alert_closed(alert, queued)

    def copy_to_fallback(self, queue: Queue, items: Iterable[Item], reason: str) -> None:
        name = self._world.config.settings.channels[queue.name].fallback
        if name is None:
            return
        fallback = self.queues[name]
        for item in [each for each in items if not each.copied]:
            item.copied = True
            queue.save(item)
            known = fallback.latest(item.key)
            serial = known.serial if known else self.words.of(item.key).channels.get(name, (False, 0, ""))[1]
            if serial < item.serial:
                fallback.put(replace(item, batch=self._world.batch, copied=False, rejections=0, not_before=0))
                self._world.audit("fallback", queue.name, f"copied to {name}: {reason}", self.alert_of(item))

    def alert_of(self, item: Item) -> Record:
        return item.closed or self._world.alerts.by_id[item.alert_id]

    def _item(self, alert: Record, severity: Severity) -> Item:
        world = self._world
        batch = world.batch
        return Item(world.count("serial"), batch, world.now, *alert.key, alert.id, severity, remarks=alert.remarks)

    def _put(self, queue: Queue, item: Item, alert: Record) -> None:
        queue.put(item)
        if queue.lane.wait_until > self._world.now:
            self._world.audit("waiting", queue.lane.waits_for, queue.lane.wait_reason, alert)
