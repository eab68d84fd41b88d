"""What each channel is still owed: one latest word per key. It is all that the alerts' room knows of delivery."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import takewhile

from msgspec.structs import replace

from hushbell._delivery.heard import HeardIndex
from hushbell._delivery.items import Heard, Item, Notice
from hushbell._delivery.posts import Posts
from hushbell._delivery.queue import Queue
from hushbell._spec.alert import Standing
from hushbell._spec.event import Severity
from hushbell._spec.reason import Reason, unpack
from hushbell._state.records import Key, Record, as_shown, brief
from hushbell._state.world import Batch, World


class Outbox:
    def __init__(self, world: World) -> None:
        self._world = world
        self.heard = HeardIndex(world)
        self.queues = {name: Queue(name, world) for name in world.config.channels}
        self.posts = {name: Posts(name, world) for name in world.config.channels}
        self._following = [name for name, posts in self.posts.items() if posts.kept or posts.abilities.updates]
        for queue in self.queues.values():
            self._drop_strays(queue)

    def queue_firing(
        self, alert: Record, channels: Mapping[str, bool], batch: Batch, *, quiet: bool, muted: Collection[str]
    ) -> None:
        """Queue word that an alert is firing. `channels` says of each whether it is marked as escalated there."""
        first = self._item(alert, as_shown(alert).severity, batch)
        first.quiet, first.muted = quiet, tuple(muted)
        for name, marked in channels.items():
            item = replace(first)
            if marked:
                item.escalated, item.severity = True, Severity.CRITICAL
            queue = self.queues[name]
            item.quiet |= alert.key == queue.outage_key  # if it arrives, it is no longer true
            earlier = queue.items.get(alert.key)
            if earlier and earlier.alert_id == alert.id and not earlier.update:
                item.quiet &= earlier.quiet
                item.escalated |= earlier.escalated
                item.severity = Severity.CRITICAL if item.escalated else item.severity
                item.remarks = {**earlier.remarks, **item.remarks}
            self._put(queue, item, alert)

    def queue_recovery(
        self, alert: Record, channels: Collection[str], batch: Batch, *, rings: bool = False, quiet: bool = False
    ) -> None:
        """Queue word that an alert has closed. It rings for a lapse, or if it replaces a ring that has not left."""
        if not channels:
            return
        first = self._item(alert, max(alert.severity, alert.told_severity or alert.severity), batch)
        for name in channels:
            replaced = self.queues[name].items.get(alert.key)
            lapse = alert.unreported and alert.state == "resolved" and not quiet
            loud = rings or lapse or bool(replaced and replaced.is_ring)
            self._put(self.queues[name], replace(first, closed=alert, recovery=True, rings=loud), alert)

    def queue_notice(self, notice: Notice, channels: Iterable[str]) -> None:
        world = self._world
        for name in channels:
            serial = world.count("serial")
            self.queues[name].put(Item(serial, serial, world.now, "", str(serial), "", Severity.INFO, notice=notice))

    def last_firing(self, key: Key) -> list[str]:
        """The channels whose last word will be "firing" once their queue is sent."""
        heard = self.heard.of(key).channels
        return [
            name
            for name, queue in self.queues.items()
            if (not item.ends_problem if (item := queue.latest(key)) else name in heard and heard[name].firing)
        ]

    def last_word(self, key: Key) -> bool | None:
        """Whether the latest word about a key, heard or still owed, on any channel, is "firing"."""
        words = [(each.serial, each.firing) for each in self.heard.of(key).channels.values()]
        words += [(i.serial, not i.recovery) for queue in self.queues.values() if (i := queue.latest(key))]
        return max(words)[1] if words else None

    def standing(self, key: Key) -> dict[str, Standing]:
        """The channels that have heard "firing" and are owed nothing that says otherwise."""
        return {
            name: Standing(heard.alert_id, heard.severity or Severity.INFO, self.posts[name].can_stand_in(key, heard))
            for name, heard in self.heard.of(key).channels.items()
            if heard.firing and not heard.doubtful and name in self.queues
            if (item := self.queues[name].latest(key)) is None or item.update
        }

    def knows(self, channel: str, alert: Record, *, recovered: bool = False) -> bool:
        """Whether a channel's latest word, heard or owed, is about this alert; with `recovered`, is its recovery."""
        if item := self.queues[channel].latest(alert.key):
            return item.alert_id == alert.id and (item.ends_problem or not recovered)
        heard = self.heard.of(alert.key).channels.get(channel)
        return heard is not None and heard.alert_id == alert.id and not (recovered and heard.firing)

    def owing(self, alert: Record) -> dict[str, Item]:
        """Return by channel the word about this alert that is waiting or under way."""
        latest = ((name, queue.latest(alert.key)) for name, queue in self.queues.items())
        return {name: item for name, item in latest if item and item.alert_id == alert.id}

    def under_way(self, channel: str, key: Key) -> bool:
        return self.queues[channel].status.sending and key in self.queues[channel].flying

    def items_of(self, alert: Record) -> Iterator[tuple[Queue, Item]]:
        """The alert's items that have not left."""
        for queue in self.queues.values():
            if (item := queue.items.get(alert.key)) and item.alert_id == alert.id:
                yield queue, item

    def withdraw(self, alert: Record) -> list[tuple[str, Item]]:
        """Call off the alert's rings that have not left, and return them with their channels."""
        found = []
        for name, queue in self.queues.items():
            flying = queue.flying.get(alert.key)
            if queue.flight and flying and flying.alert_id == alert.id and flying.is_firing and flying.is_ring:
                if queue.status.sending:
                    flying.withdrawn = True
                    queue.save(flying)
                else:
                    self._world.journal.statuses[queue.flight.notification.id] = "replaced"
                    queue.put_back()
            item = queue.items.get(alert.key)
            if item and item.alert_id == alert.id and item.is_firing and item.is_ring:
                queue.remove(item)
                found.append((name, item))
        return found

    def alert_changed(self, alert: Record, *, acknowledgement: bool = False) -> None:
        """Queue edits or quiet updates for the channels that follow an alert, after a change that is no news."""
        for name in self._following:
            queue, posts = self.queues[name], self.posts[name]
            by_update = acknowledgement and posts.abilities.updates and not posts.abilities.edit
            pending = queue.latest(alert.key) if by_update else queue.flying.get(alert.key)
            heard = self.heard.firing_on(name, alert.key)
            pending = pending if pending and pending.alert_id == alert.id and pending.is_firing else None
            if pending and (by_update or posts.abilities.edit):
                pending.outdated = True
                queue.save(pending)
            if by_update and heard and heard.alert_id == alert.id and (pending is None or pending.withdrawn):
                self.queue_update(queue, alert, heard.severity or alert.severity)
            if heard:
                posts.alert_changed(alert, heard)

    def queue_update(self, queue: Queue, alert: Record, severity: Severity) -> None:
        waiting = queue.items.get(alert.key)
        if alert.state == "open" and (waiting is None or waiting.update):
            last = next(reversed(queue.items.values()), None)
            together = last and last.update and last.queued_at == self._world.now
            item = self._item(alert, severity, Batch(number=last.batch if last and together else 0))
            queue.put(replace(item, update=True, remarks={}))

    def alert_closed(self, alert: Record) -> None:
        queued = False
        for queue in self.queues.values():
            for item in (queue.items.get(alert.key), queue.flying.get(alert.key)):
                if item and item.alert_id == alert.id:
                    item.closed, queued = alert, True
                    queue.save(item)
        for name in self._following:
            if heard := self.heard.firing_on(name, alert.key):
                self.posts[name].alert_closed(alert, heard)
        self.heard.alert_closed(alert, queued)

    def take_over(self, alert: Record, channels: Iterable[str]) -> None:
        """Make the channels' standing posts about the alert's key stand for this alert."""
        words = self.heard.of(alert.key)
        for name in channels:
            heard = words.channels[name]
            heard.alert_id = alert.id
            self.posts[name].taken_over(alert, heard)
            self._world.journal.takeovers += [(alert.id, post_id, self._world.now) for post_id in heard.posts]
        self.heard.keep(alert.key, words)

    def gone_channels_miss(self, alert: Record) -> bool:
        """Keep a recovery for the removed channels that last heard "firing", if there are any."""
        words = self.heard.of(alert.key)
        if not any(heard.firing and name not in self.queues for name, heard in words.channels.items()):
            return False
        words.missed = brief(alert)
        self.heard.keep(alert.key, words)
        return True

    def abandon(self, channel: str, item: Item) -> None:
        """Mark the channel's last delivery for this key as unconfirmed."""
        words = self.heard.of(item.key)
        if (heard := words.channels.get(channel)) and not item.update:
            heard.doubtful = True
            self.heard.keep(item.key, words)

    def mark_heard(self, channel: str, item: Item, post_id: str) -> None:
        """Record that a channel has been told an item, or may have been, in a post or by its edit."""
        words, posts = self.heard.of(item.key), self.posts[channel]
        before = words.channels.get(channel)
        earlier = before.posts if before and before.firing else ()
        if item.recovery and before and earlier:
            posts.recovered(item, before, post_id)
        standing = () if item.recovery else posts.extended(item.key, earlier, post_id)
        heard = Heard(not item.ends_problem, item.serial, item.alert_id, item.severity, standing)
        words.channels[channel] = replace(heard, ref=before.ref) if before and before.ref else heard
        words.distinction = item.distinction or words.distinction
        self.heard.keep(item.key, words)

    def copy_to_fallback(self, queue: Queue, items: Iterable[Item], reason: str) -> None:
        name = self._world.config.settings.channels[queue.name].fallback
        if name is None:
            return
        fallback, batch = self.queues[name], Batch()
        for item in [each for each in items if not (each.copied or each.update or each.withdrawn)]:
            item.copied = True
            queue.save(item)
            known = fallback.latest(item.key) or self.heard.of(item.key).channels.get(name)
            if (known.serial if known else 0) < item.serial:
                fresh = replace(item, copied=False, is_copy=True, rejections=0, part=False, by_edit=None, retry_at=0)
                fresh.waited = False
                fresh.batch = item.serial if item.notice else self._world.number(batch)
                fallback.put(fresh)
                copied = Reason("copied to %(channel)s: %(reason)s", channel=name, reason=reason)
                self._world.audit("fallback", queue.name, copied, self.alert_of(item))

    def note_wait(self, queue: Queue) -> None:
        """Audit, once for each item, that it waits for a limit or a retry."""
        unsaid = takewhile(lambda item: not item.waited, reversed(queue.items.values()))
        for item in [*(each for each in queue.flying.values() if not each.waited), *reversed(list(unsaid))]:
            item.waited = True
            queue.save(item)
            self._world.audit("waiting", queue.status.waits_for, unpack(queue.status.wait_reason), self.alert_of(item))

    def alert_of(self, item: Item) -> Record | None:
        """Return an item's alert, or `None` for a notice."""
        return item.closed or self._world.alerts.get(item.alert_id)

    def _item(self, alert: Record, severity: Severity, batch: Batch) -> Item:
        world, (source, dedup_key, message) = self._world, alert.key
        number = world.number(batch)
        item = Item(world.count("serial"), number, world.now, source, dedup_key, alert.id, severity, message=message)
        item.remarks, item.rider = alert.remarks, batch.riders
        return item

    def _put(self, queue: Queue, item: Item, alert: Record) -> None:
        item.waited = queue.status.wait_until > self._world.now
        queue.put(item)
        if item.waited:
            self._world.audit("waiting", queue.status.waits_for, unpack(queue.status.wait_reason), alert)

    def _drop_strays(self, queue: Queue) -> None:
        """Remove or mend the items whose alert is missing, as in a damaged store."""
        if any(not (item.notice or self.alert_of(item)) for item in queue.flying.values()):
            queue.put_back(changed=True)
        for item in [each for each in queue.items.values() if not (each.notice or self.alert_of(each))]:
            queue.remove(item)
            if alert := self._world.alerts.at(item.key):
                queue.put(replace(item, alert_id=alert.id))
