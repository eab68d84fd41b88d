"""The delivery planner: what each channel sends next, and what follows from the outcome."""

from datetime import datetime
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from hushbell._delivery.outbox import Outbox, Queue
from hushbell._delivery.render import Renderer
from hushbell._spec.channel import Limiter, LimiterContext, Pause
from hushbell._spec.event import OWN_SOURCE
from hushbell._spec.notification import Broken, Notification, Outcome, Rejected, Retry, Sent
from hushbell._spec.times import NEVER, format_time
from hushbell._state.journal import DeliveryRow
from hushbell._state.memory import PluginState
from hushbell._state.records import Flight, Item, Key
from hushbell._state.world import World

LONGEST_BACKOFF = 300.0
LONGEST_RETRY_AFTER = 86400.0
DOWN_AFTER = 5
BEHIND = 10.0  # a channel this far behind is at a limit of its own, so its queue leaves as a digest
_OUTCOMES: dict[type, Any] = {Sent: "sent", Retry: "retry", Broken: "broken", Rejected: "rejected"}


class Planner:
    def __init__(self, world: World, outbox: Outbox) -> None:
        self._world, self._outbox = world, outbox
        self._renderer = Renderer(world, outbox)
        self._limits = {name: channel.limits for name, channel in world.config.channels.items()}
        self._limiters = {
            name: [each for each in world.config.limiters if each.applies(channel.settings, self._limits[name])]
            for name, channel in world.config.channels.items()
        }

    def next_due(self) -> float:
        due = NEVER
        for queue in self._outbox.queues.values():
            lane = queue.lane
            if lane.flight and lane.flight.active:
                continue
            if lane.wait_until > self._world.now:
                due = min(due, lane.wait_until)
            elif queue.items:
                due = min([due, *(i.not_before for i in queue.items.values() if i.not_before > self._world.now)])
        return due

    def dispatch(self) -> list[Flight]:
        """Start at most one attempt on each idle channel."""
        started = []
        for queue in self._outbox.queues.values():
            lane = queue.lane
            if lane.wait_until > self._world.now or (lane.flight and lane.flight.active):
                continue
            if lane.alarm and (paused := self._pause(queue.name)) and paused[1].alarm == lane.alarm:
                lane.wait_until = paused[1].until
                queue.save_lane()
                continue
            if lane.alarm:
                self._world.clear_alert(lane.alarm, queue.name)
                lane.alarm = None
                queue.save_lane()
                if self._world.submitted:
                    continue  # the alarm's recovery joins the digest first
            if (queue.items or lane.flight) and (flight := self._start(queue)):
                started.append(flight)
        return started

    def use_fallbacks(self) -> None:
        for queue in self._outbox.queues.values():
            if queue.uncopied and (queue.lane.down or queue.lane.alarm):
                queue.uncopied = False
                self._world.next_batch()
                self._outbox.copy_to_fallback(queue, queue.owed(), queue.lane.wait_reason)

    def in_flight(self) -> list[Flight]:
        return [q.lane.flight for q in self._outbox.queues.values() if q.lane.flight and q.lane.flight.active]

    def resume(self, flights: list[Flight]) -> None:
        """After a crash, what was in flight may have arrived. It goes again under its id, if the limiters allow."""
        for flight in flights:
            queue = self._outbox.queues[flight.notification.channel]
            self._log(flight, "retry", "Hushbell stopped during this attempt")
            self._may_have_arrived(queue, flight)
            flight.active = False
            queue.lane.catching_up = False
            queue.save_lane()

    def finish(self, channel: str, notification_id: str, attempt: int, outcome: Outcome) -> None:
        queue = self._outbox.queues.get(channel)
        flight = queue.lane.flight if queue else None
        if not (queue and flight and flight.active):
            return
        if (flight.notification.id, flight.attempts) != (notification_id, attempt):
            return
        flight.active = False
        detail = self._world.config.redact(outcome.detail)
        self._log(flight, next(word for kind, word in _OUTCOMES.items() if isinstance(outcome, kind)), detail)
        if isinstance(outcome, Sent):
            self._sent(queue, flight)
        else:
            self._failed(queue, flight, outcome, detail)
        queue.save_lane()

    def status(self, name: str) -> dict[str, Any]:
        queue, settings = self._outbox.queues[name], self._world.config.settings.channels[name]
        lane = queue.lane
        waiting = lane.wait_until > self._world.now
        figures = [self._ask(limiter, name, "status") or {} for limiter in self._limiters[name]]
        return {
            "name": name,
            "type": settings.type,
            "state": "down" if lane.down else "retrying" if lane.failures else "limited" if waiting else "ok",
            "paid": settings.paid,
            "fallback": settings.fallback,
            "queued": len(queue.items.keys() | queue.flying.keys()),
            "last_sent": lane.last_sent and format_time(lane.last_sent),
            "last_error": lane.last_error,
            "waiting": {"until": format_time(lane.wait_until), "reason": lane.wait_reason} if waiting else None,
            "limits": {key: value for each in figures for key, value in each.items()},
        }

    def test_message(self, name: str) -> Notification | Pause:
        """It skips the queue, so that it tries a channel that is down, but it counts against the limits."""
        if paused := self._pause(name):
            return Pause(paused[1].until, paused[1].reason)
        self._count(name, 1)
        return self._renderer.test_message(name, self._new_id())

    def _start(self, queue: Queue) -> Flight | None:
        lane, now = queue.lane, self._world.now
        news = len(queue.items) - (self._own_outage(queue) in queue.items)
        if lane.flight and lane.catching_up and (news or any(self._stale(queue, item) for item in lane.flight.items)):
            self._dissolve(queue)
        items = lane.flight.items if lane.flight else []
        while queue.items and not items and (chosen := self._choose(queue)):
            items = self._worth_sending(queue, chosen)
        if not items:
            return None
        if paused := self._pause(queue.name):
            self._wait(queue, *paused)
            return None
        if lane.flight is None:
            for item in items:
                queue.remove(item)
            lane.flight = Flight(self._renderer.render(queue.name, self._new_id(), items), items)
            lane.catching_up = False
            self._world.journal.notifications.append(lane.flight.notification)
        flight = lane.flight
        flight.notification = replace(flight.notification, at=now)
        flight.attempts, flight.active = flight.attempts + 1, True
        self._count(queue.name, 1)
        queue.save_lane()
        return flight

    def _choose(self, queue: Queue) -> list[Item]:
        now, chosen = self._world.now, list[Item]()
        for _, batch in groupby(queue.items.values(), key=lambda item: item.batch):
            items = list(batch)
            if any(item.not_before > now for item in items):
                continue
            if items[0].rejections:
                if not chosen:
                    chosen = items
                    break
            else:
                chosen += items
                if not (queue.lane.catching_up or chosen[0].queued_at < now - BEHIND):
                    break
        return chosen

    def _worth_sending(self, queue: Queue, items: list[Item]) -> list[Item]:
        kept = []
        for item in items:
            if reason := self._stale(queue, item):
                queue.remove(item)
                self._world.audit("skipped", queue.name, reason, self._outbox.alert_of(item))
            else:
                kept.append(item)
        # "This channel is down" would be false on arrival; it is told once, as recovered, after the others get through.
        return [item for item in kept if item.key != self._own_outage(queue)] or kept

    def _stale(self, queue: Queue, item: Item) -> str | None:
        if not item.recovery:
            over = item.closed and item.closed.state == "resolved"
            never = over and self._world.router.rule_of(self._outbox.alert_of(item)).notify_recovery == "never"
            return "it recovered before this repeat was sent" if never else None
        if self._outbox.words.firing_on(queue.name, item.key):
            return "it fired again before the recovery was sent" if self._world.alerts.by_key(*item.key) else None
        paid = self._world.config.settings.channels[queue.name].paid
        return "it recovered before this paid channel was told" if paid else None

    @staticmethod
    def _own_outage(queue: Queue) -> Key | None:
        return (OWN_SOURCE, f"{OWN_SOURCE}/channel_down/{queue.name}") if queue.lane.down else None

    def _dissolve(self, queue: Queue) -> None:
        """Put a failed notification's items back, where no later word has replaced them."""
        flight, queue.lane.flight = queue.lane.flight, None
        assert flight is not None
        for item in flight.items:
            later = queue.items.get(item.key)
            if later is None:
                queue.put(item)
            elif later.alert_id == item.alert_id and not later.recovery:
                later.escalated |= item.escalated
                queue.save(later)
        queue.arrange(queue.items.values())
        queue.save_lane()
        self._world.journal.statuses[flight.notification.id] = "replaced"

    def _wait(self, queue: Queue, limiter: str, pause: Any) -> None:
        lane = queue.lane
        lane.waits_for = f"{limiter}:{queue.name}"
        lane.wait_until, lane.wait_reason, lane.catching_up = pause.until, pause.reason, True
        if pause.alarm:
            lane.alarm, queue.uncopied = pause.alarm, True
            title = f"Channel {queue.name}: {pause.alarm.replace('_', ' ')}"
            self._world.raise_alert(pause.alarm, queue.name, title, pause.reason)
        for item in queue.owed():
            self._world.audit("waiting", lane.waits_for, pause.reason, self._outbox.alert_of(item))
        queue.save_lane()

    def _sent(self, queue: Queue, flight: Flight) -> None:
        lane = queue.lane
        for item in flight.items:
            self._outbox.words.heard(queue.name, item)
        if lane.down:
            self._world.clear_alert("channel_down", queue.name)
        lane.flight, lane.failures, lane.down, lane.last_sent = None, 0, False, self._world.now

    def _failed(self, queue: Queue, flight: Flight, outcome: Retry | Broken | Rejected, detail: str) -> None:
        lane, now = queue.lane, self._world.now
        lane.failures, lane.last_error = lane.failures + 1, detail
        if isinstance(outcome, Retry) and outcome.unsure:
            self._may_have_arrived(queue, flight)
        else:
            self._count(queue.name, -1)
        if isinstance(outcome, Rejected):
            self._set_aside(queue, flight, detail)
        else:
            asked = min(outcome.after or 0, LONGEST_RETRY_AFTER) if isinstance(outcome, Retry) else 0
            lane.wait_until = now + max(min(2.0 ** min(lane.failures - 1, 20), LONGEST_BACKOFF), asked)
            lane.waits_for = f"retry:{queue.name}"
            lane.wait_reason, lane.catching_up = f"the last attempt failed: {detail}", True
        if not lane.down and (isinstance(outcome, Broken) or lane.failures >= DOWN_AFTER):
            lane.down = queue.uncopied = True
            self._world.audit("channel_down", queue.name, detail)
            self._world.raise_alert("channel_down", queue.name, f"Channel {queue.name} is down", detail)

    def _set_aside(self, queue: Queue, flight: Flight, detail: str) -> None:
        """It goes again in plain form, then with no sender's text at all, and then every five minutes."""
        for item in flight.items:
            item.rejections, item.batch = item.rejections + 1, flight.items[0].batch
            item.not_before = self._world.now + LONGEST_BACKOFF if item.rejections > 2 else 0
        if flight.items[0].rejections > 1:
            self._outbox.copy_to_fallback(queue, flight.items, f"rejected: {detail}")
        self._dissolve(queue)

    def _may_have_arrived(self, queue: Queue, flight: Flight) -> None:
        for item in flight.items:
            if not item.recovery:
                self._outbox.words.heard(queue.name, item)

    def _log(self, flight: Flight, outcome: Any, detail: str) -> None:
        sent, journal = flight.notification, self._world.journal
        journal.deliveries.append(DeliveryRow(self._world.now, sent.id, sent.channel, flight.attempts, outcome, detail))
        journal.statuses[sent.id] = "sent" if outcome == "sent" else "retrying"

    def _new_id(self) -> str:
        return f"n{int(self._world.now):x}-{self._world.count('notification')}"

    def _pause(self, name: str) -> tuple[str, Any] | None:
        """The longest pause, with its limiter's name."""
        answers = [(limiter.name, self._ask(limiter, name, "check")) for limiter in self._limiters[name]]
        pauses = [(by, each) for by, each in answers if each and each.until > self._world.now]
        return max(pauses, key=lambda paused: paused[1].until, default=None)

    def _count(self, name: str, sends: int) -> None:
        for limiter in self._limiters[name]:
            self._ask(limiter, name, "count", sends)

    def _ask(self, limiter: Limiter, name: str, method: str, *arguments: int) -> Any:
        """A limiter that raises stops nothing."""
        world = self._world
        local_now = datetime.fromtimestamp(world.now, world.config.settings.timezone)
        state = PluginState(world.memory, f"limiter.{limiter.name}/{name}")
        context = LimiterContext(world.now, local_now, world.config.settings.channels[name], self._limits[name], state)
        world.memory.undo.clear()
        try:
            return getattr(limiter, method)(context, *arguments)
        except Exception as error:
            world.memory.roll_back()
            cause = world.config.redact(f"{limiter.name}.{method} raised {type(error).__name__}: {error}")
            world.audit("pipeline_degraded", limiter.name, cause, plugin=limiter.name)
            return None
