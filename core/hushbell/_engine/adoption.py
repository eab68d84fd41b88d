"""Going on under changed settings. Holds are judged again, and what a removed channel was owed finds its new route."""

import hashlib
from collections.abc import Collection

from hushbell._alerts.context import Ending
from hushbell._alerts.lifecycle import Lifecycle, is_news_on
from hushbell._delivery.items import Item
from hushbell._delivery.outages import is_outage
from hushbell._delivery.outbox import Outbox
from hushbell._delivery.queue import Queue
from hushbell._spec.event import OWN_SOURCE
from hushbell._spec.reason import Reason
from hushbell._state.records import shared
from hushbell._state.world import Batch, Cause, World, own_key


class Adoption:
    def __init__(self, world: World, outbox: Outbox, lifecycle: Lifecycle) -> None:
        self._world, self._outbox, self._lifecycle = world, outbox, lifecycle
        self._cause = Cause(Batch())

    def adopt(self, without: Collection[str]) -> None:
        """If the settings have changed, judge holds again and reroute what removed channels were owed."""
        world, runner = self._world, self._lifecycle.runner
        digest = hashlib.sha256(repr((world.config.settings, [*runner.slots])).encode()).hexdigest()
        before = world.memory.get("_settings", "digest")
        if before == digest:
            return
        if before:
            world.record_action("reload", {}, None)
        world.memory.put("_settings", "digest", digest)
        gone = [name for name, _ in world.memory.items("_lanes") if name not in self._outbox.queues]
        back = [name for name, _ in world.memory.items("_removed") if name in self._outbox.queues]
        for name in gone:
            self._remove(name)
        for name in back:
            self._put_back(name)
        plugins = {*runner.slots, *(slot.name for slot in runner.identities.values()), *without}
        for alert in world.alerts:
            route = self._lifecycle.route(alert)
            self._lifecycle.arm_expiry(alert)
            missed = alert.told_at is not None and any(
                n in route and is_news_on(n, alert, alert.severity) for n in back
            )
            if alert.held or "_core/wake" in alert.timers or missed or is_outage(alert):
                world.rerun(alert)
            if alert.source == OWN_SOURCE and alert.type == "pipeline_degraded" and alert.source_ref not in plugins:
                world.clear_alert(alert.type, alert.source_ref)

    def _remove(self, name: str) -> None:
        world, queue = self._world, Queue(name, self._world)
        owed = list(queue.owed())
        for item in owed:
            world.audit("skipped", name, Reason("the channel was removed"), self._outbox.alert_of(item))
            self._outbox.abandon(name, item)
            self._hand_on(item, name)
        queue.end_flight()
        for item in list(queue.items.values()):
            queue.remove(item)
        reached = [alert for alert in world.alerts if name in alert.queued]
        for alert in reached:
            world.rerun(alert)
        for alarm in filter(None, ("channel_down", "undeliverable", queue.status.alarm)):
            if own := world.alerts.by_key(OWN_SOURCE, own_key(alarm, name)):
                ending = Ending("resolved", "core", Reason("the channel was removed"), "channel_removed")
                self._lifecycle.close(own, ending, self._cause)
        world.memory.delete("_lanes", name)
        world.memory.put("_removed", name, True)
        if owed or reached:
            reason = Reason(
                "the channel %(name)s is gone; %(count)s alerts that it had heard of or was owed go to their new route",
                name=name,
                count=len({item.alert_id for item in owed} | {alert.id for alert in reached}),
            )
            world.audit("settings_changed", "core", reason)

    def _hand_on(self, item: Item, name: str) -> None:
        """Give a removed channel's item to the alert's new route."""
        world, outbox, alert = self._world, self._outbox, self._outbox.alert_of(item)
        if alert is None or item.update:
            return
        if alert.state == "open":
            world.alerts.change(alert, queued=shared(*(pair for pair in alert.queued.items() if pair[0] != name)))
            world.rerun(alert)
        elif alert.state == "resolved" and alert.source != OWN_SOURCE and not world.alerts.at(alert.key):
            outbox.gone_channels_miss(alert)
            unaware = [each for each in world.router.channels(alert) if not outbox.knows(each, alert)]
            outbox.queue_recovery(alert, unaware, self._cause.batch, rings=item.is_ring)

    def _put_back(self, name: str) -> None:
        """Queue the recoveries that a channel missed while it was removed."""
        world = self._world
        world.memory.delete("_removed", name)
        for key, words in self._outbox.heard:
            heard = words.channels.get(name)
            if heard and heard.firing and words.missed and not (words.expired or world.alerts.at(key)):
                self._outbox.queue_recovery(words.missed, [name], self._cause.batch)
        world.audit(
            "settings_changed", "core", Reason("the channel %(name)s is back, and hears what it missed", name=name)
        )
