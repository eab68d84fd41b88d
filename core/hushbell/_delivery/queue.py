"""One channel's share of the outbox."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator

from hushbell._delivery.items import Flight, Item, Lane
from hushbell._state.records import Key, join_key
from hushbell._state.world import World


class Queue:
    """A channel's waiting items, oldest first, its flight and its lane.

    A flight is stored once, however often it is tried. A later change to one of its items is a row of its own.
    """

    def __init__(self, name: str, world: World) -> None:
        self.name = name
        self._memory, self._waiting, self._changed = world.memory, f"_outbox/{name}", f"_flying/{name}"
        self.lane: Lane = world.memory.get("_lanes", name) or Lane()
        self.flight: Flight | None = world.memory.get("_flights", name)
        if self.flight:
            changed = {item.key: item for _, item in world.memory.items(self._changed)}
            self.flight.items = [changed.get(item.key, item) for item in self.flight.items]
        else:
            self.lane.sending = False
        self.flying = {item.key: item for item in self.flight.items} if self.flight else {}
        self.items: OrderedDict[Key, Item] = OrderedDict()
        self.arrange(item for _, item in world.memory.items(self._waiting))
        self.uncopied = dict.fromkeys(item.key for item in self.owed())
        self.save_lane()

    def arrange(self, items: Iterable[Item]) -> None:
        self.items = OrderedDict((i.key, i) for i in sorted(items, key=lambda item: (item.batch, item.serial)))

    def put(self, item: Item) -> None:
        key = item.key
        self.items[key] = item
        self.items.move_to_end(key)
        self.uncopied.pop(key, None)
        self.uncopied[key] = None
        self._memory.put(self._waiting, join_key(key), item)

    def save(self, item: Item) -> None:
        space = self._waiting if self.items.get(item.key) is item else self._changed
        self._memory.put(space, join_key(item.key), item)

    def remove(self, item: Item) -> None:
        del self.items[key := item.key]
        self._memory.delete(self._waiting, join_key(key))

    def save_lane(self) -> None:
        self._memory.put("_lanes", self.name, self.lane)

    def take_off(self, flight: Flight) -> None:
        for item in flight.items:
            self.remove(item)
        self.flight, self.flying = flight, {item.key: item for item in flight.items}
        self.lane.attempts, self.lane.unsure = 0, False
        self._memory.put("_flights", self.name, flight)

    def end_flight(self) -> None:
        self.flight, self.flying, self.lane.sending = None, {}, False
        self._memory.delete("_flights", self.name)
        for name, _ in self._memory.items(self._changed):
            self._memory.delete(self._changed, name)
        if not self.items:
            self.uncopied.clear()

    def put_back(self) -> None:
        """End the flight, and let its items wait again where no later word has replaced them."""
        items = list(self.flying.values())
        self.end_flight()
        for item in items:
            later = self.items.get(item.key)
            if later is None or (later.update and not item.update and not item.recovery):
                item.outdated = later is not None
                self.put(item)
            elif later.alert_id == item.alert_id and not later.recovery:
                later.escalated |= item.escalated
                self.save(later)
            elif later.recovery and item.is_ring:
                later.rings = True
                self.save(later)
        self.arrange(self.items.values())
        self.save_lane()

    def latest(self, key: Key) -> Item | None:
        return self.items.get(key) or self.flying.get(key)

    def owed(self) -> Iterator[Item]:
        yield from (item for key, item in self.flying.items() if key not in self.items)
        yield from self.items.values()
