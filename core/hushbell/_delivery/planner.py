"""The delivery planner: what each channel sends next."""

from collections.abc import Callable
from itertools import chain, groupby, islice, takewhile
from operator import attrgetter

from msgspec.structs import replace

from hushbell._delivery import outages
from hushbell._delivery.freshness import Freshness, Refresh
from hushbell._delivery.items import Flight, Item
from hushbell._delivery.limits import Limiters, Paused
from hushbell._delivery.outbox import Outbox
from hushbell._delivery.posts import as_member
from hushbell._delivery.queue import Queue
from hushbell._delivery.render import Renderer
from hushbell._spec.notification import Notification, Post
from hushbell._spec.reason import Reason, pack, unpack
from hushbell._spec.times import NEVER
from hushbell._state.world import Batch, World

BEHIND = 10.0  # a channel this far behind is at a limit of its own, so its queue leaves as a digest
BACKLOG = 50  # a failing channel's flight with more items than this is a light one
# A recovery waits for its edit only this long, through this many failures, and behind this many other edits.
EDIT_PATIENCE, EDIT_TRIES, MOST_EDITS_AHEAD = 60.0, 3, 20
LOOKED_AT = 200  # from each end of the queue, for the most urgent item of a channel that takes one at a time

_BATCH = attrgetter("batch")

Invite = Callable[[str, bool, Batch], None]  # a channel, whether its notification is quiet, and the riders' batch
Departure = tuple[Notification, int]  # with the number of the attempt


def _urgency(item: Item) -> tuple[bool, int]:
    return not item.is_ring, -item.severity


class Planner:
    def __init__(self, world: World, outbox: Outbox, refresh: Refresh, *, texts: bool) -> None:
        self._world, self._outbox = world, outbox
        self._fresh = Freshness(world, outbox, refresh)
        self.renderer = Renderer(world, outbox.heard, texts=texts)
        self.limiters = {name: Limiters(name, world) for name in world.config.channels}
        for flight in (queue.flight for queue in outbox.queues.values() if queue.flight and queue.flight.light):
            flight.notification = self.renderer.with_mentions(flight.notification, flight.items)

    def next_due(self) -> float:
        now, times = self._world.now, [NEVER]
        for queue in self._outbox.queues.values():
            status = queue.status
            if status.sending:
                continue
            if status.wait_until > now:
                times.append(status.wait_until)
            elif queue.items or status.edits_wait_until or status.failed_edits_wait_until:
                times += (status.edits_wait_until, status.failed_edits_wait_until, status.parts_wait_until)
                times += map(self._ready_at, queue.items.values())
        return min(due for due in times if due > now) if len(times) > 1 else NEVER

    def dispatch(self, invite: Invite | None) -> list[Departure]:
        """Start at most one attempt on each idle channel. `invite` asks for riders just before one leaves."""
        started = []
        for queue in self._outbox.queues.values():
            status = queue.status
            if status.sending or status.wait_until > self._world.now or (status.alarm and self._alarm_stands(queue)):
                continue
            owes = queue.items or queue.flight or self._outbox.posts[queue.name].owed
            if owes and (flight := self._next_flight(queue, invite)):
                flight.notification = replace(flight.notification, at=self._world.now)
                status.attempts, status.sending = status.attempts + 1, True
                self.limiters[queue.name].count(1, editing=flight.notification.edits is not None)
                queue.save_status()
                started.append((flight.notification, status.attempts))
        return started

    def use_fallbacks(self) -> None:
        """Copy what is newly stuck on a channel to its fallback, or else tell the other channels of it."""
        for queue in self._outbox.queues.values():
            if queue.uncopied and (queue.status.down or queue.status.alarm):
                items = sorted(filter(None, map(queue.latest, queue.uncopied)), key=lambda i: (i.batch, i.serial))
                queue.uncopied.clear()
                self._outbox.copy_to_fallback(queue, items, unpack(queue.status.wait_reason))
                if queue.status.down:
                    outages.report_newly_stuck(self._world, self._outbox, queue, items)

    def test_message(self, name: str) -> Notification | Paused:
        """Make a test notification. It skips the queue, but counts against the limits."""
        if paused := self.limiters[name].pause():
            return paused
        self.limiters[name].count(1)
        return self.renderer.test_message(name, self._new_id())

    def dissolve(self, queue: Queue, *, changed: bool = False) -> None:
        """Give up a failed notification, so that its items leave in another. `changed` items are stored anew."""
        assert queue.flight is not None
        sent = queue.flight.notification
        if sent.edits:
            self._outbox.posts[queue.name].owe(sent.edits.id)
        queue.put_back(changed=changed)
        self._world.journal.statuses[sent.id] = "replaced"

    def _alarm_stands(self, queue: Queue) -> bool:
        """Return whether a limiter's alarm still holds the channel. If it has ended, its recovery is queued first."""
        status, paused = queue.status, self.limiters[queue.name].pause()
        assert status.alarm is not None
        if paused and paused.alarm == status.alarm:
            status.wait_until = paused.until
        else:
            self._world.clear_alert(status.alarm, queue.name)
            status.alarm = None
        queue.save_status()
        return bool(status.alarm or self._world.submitted)

    def _next_flight(self, queue: Queue, invite: Invite | None) -> Flight | None:
        if queue.flight and queue.status.catching_up and self._fresh.outdated(queue, queue.flight):
            self.dissolve(queue)
        if queue.flight:
            return None if self._must_wait(queue) else queue.flight
        items: list[Item] = []
        while queue.items and not items and (chosen := self._choose(queue)):
            items = self._fresh.worth_sending(queue, chosen)
        if not items:
            return self._next_edit(queue, invite)
        if self._must_wait(queue):
            return None
        posts = self._outbox.posts[queue.name]
        if invite and not (items[0].goes_apart or posts.abilities.one_alert):
            items = self._with_riders(queue, items, invite)
        return self._take_off(queue, self.renderer.post(queue.name, self._new_id(), items, posts)) if items else None

    def _take_off(self, queue: Queue, flight: Flight) -> Flight:
        light = queue.status.failures and len(flight.items) > BACKLOG and not flight.items[0].goes_apart
        stored = queue.take_off(flight, self._world.count("serial") if light else None)
        queue.status.catching_up = False
        self._world.journal.notifications.append(stored.notification)
        return flight

    def _choose(self, queue: Queue) -> list[Item]:
        """The oldest batch that is ready, or all of them if the channel is catching up."""
        now, status = self._world.now, queue.status
        if self._outbox.posts[queue.name].abilities.one_alert:
            ends = islice(queue.items.values(), LOOKED_AT), islice(reversed(queue.items.values()), LOOKED_AT)
            for some in (chain(*ends), queue.items.values()):
                if ready := [item for item in some if self._ready_at(item) <= now and not self._by_edit(queue, item)]:
                    return [min(ready, key=_urgency)]
            return []
        chosen: list[Item] = []
        waiting = (item for item in queue.items.values() if not (item.recovery and self._by_edit(queue, item)))
        for _, batch in groupby(waiting, key=_BATCH):
            items = list(batch)
            if any(self._ready_at(item) > now for item in items) or (items[0].part and status.parts_wait_until > now):
                continue
            if items[0].goes_apart:
                if not chosen:
                    return items
            else:
                chosen += items
                if not (status.catching_up or chosen[0].queued_at < now - BEHIND):
                    break
        return chosen

    def _with_riders(self, queue: Queue, items: list[Item], invite: Invite) -> list[Item]:
        rings = not queue.status.failures and any(item.is_ring and not item.is_copy for item in items)
        batch = Batch(shared=True, riders=True)
        invite(queue.name, not rings, batch)
        if not batch.number:
            return items
        riders = list(takewhile(lambda item: item.batch == batch.number, reversed(queue.items.values())))
        boarding = [item for item in reversed(riders) if not self._by_edit(queue, item) and not (item.is_ring > rings)]
        still_due = [item for item in items if queue.items.get(item.key) is item]
        return still_due + self._fresh.worth_sending(queue, boarding)

    def _by_edit(self, queue: Queue, item: Item) -> bool:
        """Whether an edit stands in for a recovery. It is asked once no send is under way, so the post is known."""
        posts = self._outbox.posts[queue.name]
        if item.by_edit is None and item.recovery and posts.abilities.edit:
            heard = self._outbox.heard.firing_on(queue.name, item.key)
            item.by_edit = not (item.rings or item.goes_apart) and posts.can_stand_in(item.key, heard)
            if heard and item.by_edit:
                posts.owe(heard.posts[-1])
            queue.save(item)
        return bool(item.by_edit)

    def _next_edit(self, queue: Queue, invite: Invite | None) -> Flight | None:
        """Return the next edit. A recovery that no edit can carry goes as a quiet post after all."""
        posts, status, now = self._outbox.posts[queue.name], queue.status, self._world.now
        carrying = any(item.by_edit for item in queue.items.values())
        limited = carrying and self._must_wait(queue)
        if posts.owed and not limited and status.edits_wait_until <= now:
            if paused := self.limiters[queue.name].pause(editing=True):
                status.edits_wait_until = paused.until
                queue.save_status()
            while not paused and (post_id := posts.next_owed(retry=status.failed_edits_wait_until <= now)):
                if flight := self._edit(queue, post_id):
                    return self._take_off(queue, flight)
        resumes = status.edits_wait_until if status.edits_wait_until > now else status.failed_edits_wait_until
        soon = now < resumes <= now + EDIT_PATIENCE and status.edit_failures < EDIT_TRIES
        if not carrying or (0 < len(posts.owed) <= MOST_EDITS_AHEAD and (limited or soon)):
            return None
        for item in (each for each in queue.items.values() if each.by_edit):
            item.by_edit = False
            queue.save(item)
        return None if limited else self._next_flight(queue, invite)

    def _edit(self, queue: Queue, post_id: str) -> Flight | None:
        posts = self._outbox.posts[queue.name]
        post = posts.get(post_id)
        posts.settle(post_id)
        if post is None or not posts.abilities.edit:
            return None
        waiting = [item for each in post.items if (item := queue.items.get(each.key)) and item.by_edit]
        true = [(i, self._outbox.heard.firing_on(queue.name, i.key)) for i in self._fresh.worth_sending(queue, waiting)]
        carried = {item.key: item for item, heard in true if heard and heard.posts[-1:] == (post_id,)}
        members = [as_member(carried[each.key], each) if each.key in carried else each for each in post.items]
        members = [each for each in members if self._outbox.alert_of(each)]
        if not members:
            return None
        lead = members[0]
        members.sort(key=lambda each: (each.recovery, each.key not in carried))
        flight = self.renderer.edit(queue.name, self._new_id(), members, lead, Post(post_id, post.ref), post)
        named = [members[number].key for number in flight.listed]
        return Flight(flight.notification, [carried[key] for key in named if key in carried])

    def _must_wait(self, queue: Queue) -> bool:
        paused = self.limiters[queue.name].pause()
        if paused is None:
            return False
        status, world = queue.status, self._world
        status.waits_for = f"{paused.by}:{queue.name}"
        status.wait_until, status.wait_reason, status.catching_up = paused.until, pack(paused.reason), True
        if paused.alarm:
            status.alarm = paused.alarm
            title = Reason("Channel %(name)s: %(alarm)s", name=queue.name, alarm=paused.alarm.replace("_", " "))
            world.raise_alert(paused.alarm, queue.name, title, paused.reason)
        self._outbox.note_wait(queue)
        queue.save_status()
        return True

    def _ready_at(self, item: Item) -> float:
        errands = self._world.errands.wait_until(item.alert_id)
        return max(item.retry_at, errands) if errands and item.is_firing and not item.rider else item.retry_at

    def _new_id(self) -> str:
        return f"n{int(self._world.now):x}-{self._world.count('notification')}"
