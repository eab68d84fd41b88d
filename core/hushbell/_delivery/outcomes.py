"""What follows from an attempt's outcome, and each channel's health."""

from collections.abc import Callable
from typing import Any, Literal

from hushbell._delivery import outages
from hushbell._delivery.items import BARE, PLAIN, ChannelCrashed, Flight, Item
from hushbell._delivery.outbox import Outbox
from hushbell._delivery.planner import EDIT_TRIES, Planner
from hushbell._delivery.queue import Queue
from hushbell._spec.notification import Broken, Notification, Outcome, Rejected, Retry, Sent
from hushbell._spec.reason import Reason, pack, unpack
from hushbell._spec.times import format_time
from hushbell._state.journal import DeliveryRow
from hushbell._state.world import World

LONGEST_BACKOFF = 300.0
LONGEST_RETRY_AFTER = 86400.0
DOWN_AFTER = 5
EDIT_GIVEN_UP_AFTER = 300  # failures of one post in a row, which take about a day

Word = Literal["sent", "retry", "broken", "rejected"]


def _word(outcome: Outcome) -> Word:
    if isinstance(outcome, Sent):
        return "sent"
    return "retry" if isinstance(outcome, Retry) else "broken" if isinstance(outcome, Broken) else "rejected"


def _backoff(failures: int) -> float:
    return min(2.0 ** min(failures - 1, 20), LONGEST_BACKOFF)


class Outcomes:
    def __init__(self, world: World, outbox: Outbox, planner: Planner) -> None:
        self._world, self._outbox, self._planner = world, outbox, planner

    def finish(self, channel: str, notification_id: str, attempt: int, outcome: Outcome) -> None:
        """Record an attempt's outcome. An outcome that comes late, or twice, is ignored."""
        queue = self._outbox.queues.get(channel)
        flight = queue.flight if queue and queue.status.sending else None
        if not (queue and flight) or (flight.notification.id, queue.status.attempts) != (notification_id, attempt):
            return
        queue.status.sending = False
        detail = self._world.config.redact(outcome.detail) if outcome.detail else ""
        self._log(queue, flight, _word(outcome), detail)
        if isinstance(outcome, ChannelCrashed):
            plugin = self._world.config.settings.channels[channel].type
            self._world.audit("pipeline_degraded", plugin, detail, plugin=plugin, channel=channel)
        if isinstance(outcome, Sent):
            self._sent(queue, flight, outcome.ref)
        else:
            self._failed(queue, flight, outcome, detail)
        queue.save_status()

    def resume(self, under_way: Callable[[Notification, int], bool]) -> None:
        """Treat the sends that a crash cut off as unsure. They go again under the same id."""
        for queue in self._outbox.queues.values():
            status, flight = queue.status, queue.flight
            if flight and status.sending and not under_way(flight.notification, status.attempts):
                self._log(queue, flight, "retry", Reason("Hushbell stopped during this attempt"))
                self._may_have_arrived(queue, flight)
                status.sending = status.catching_up = False
                queue.save_status()

    def retry_now(self) -> None:
        """End channels' waits after a start or a reload, since their settings may have been put right."""
        for queue in self._outbox.queues.values():
            status = queue.status
            if status.down or status.alarm or not status.waits_for.startswith("retry:"):
                status.wait_until = 0
            status.edits_wait_until = status.failed_edits_wait_until = 0
            status.listening_error = None
            queue.save_status()

    def tested(self, channel: str, passed: bool, detail: str) -> None:
        queue = self._outbox.queues[channel]
        status = queue.status
        status.failed_test = not passed
        status.last_sent = self._world.now if passed else status.last_sent
        if not passed:
            status.last_error, status.last_error_at = pack(self._world.config.redact(detail)), self._world.now
        elif queue.items or queue.flight:
            status.wait_until = status.parts_wait_until = 0
        else:
            self._works(queue)
        queue.save_status()

    def listening(self, channel: str, problem: str | None) -> None:
        queue = self._outbox.queues.get(channel)
        cause = self._world.config.redact(problem) if problem else None
        if queue and queue.status.listening_error != (cause and pack(cause)):
            if cause and not queue.status.listening_error:
                self._world.audit("listening_failed", channel, cause)
            queue.status.listening_error = cause and pack(cause)
            queue.save_status()

    def status(self, name: str) -> dict[str, Any]:
        queue, settings = self._outbox.queues[name], self._world.config.settings.channels[name]
        status = queue.status
        waits = status.wait_until > self._world.now
        trouble = "down" if status.down or status.failed_test else "retrying" if status.failures else None
        return {
            "name": name,
            "type": settings.type,
            "state": trouble or ("limited" if waits else "ok"),
            "paid": settings.paid,
            "fallback": settings.fallback,
            "queued": len(queue.items.keys() | queue.flying.keys()),
            "last_sent": status.last_sent and format_time(status.last_sent),
            "last_error": status.last_error and unpack(status.last_error),
            "last_error_at": status.last_error_at and format_time(status.last_error_at),
            "listening_error": status.listening_error and unpack(status.listening_error),
            "waiting": {"until": format_time(status.wait_until), "reason": unpack(status.wait_reason)}
            if waits
            else None,
            "limits": self._planner.limiters[name].figures(),
        }

    def _sent(self, queue: Queue, flight: Flight, ref: str) -> None:
        sent, posts = flight.notification, self._outbox.posts[queue.name]
        queue.end_flight()
        if flight.light:
            self._world.journal.notifications.append(sent)
        if not sent.edits:
            posts.made(flight, ref, queue.status.unsure)
        for item in flight.items:
            if not (item.notice or item.update):
                self._outbox.mark_heard(queue.name, item, sent.post_id)
            if posts.abilities.one_alert:
                self._outbox.heard.keep_ref(queue.name, item.key, ref)
            if item.outdated and not posts.abilities.edit and (alert := self._outbox.alert_of(item)):
                self._outbox.queue_update(queue, alert, item.severity)
        if sent.edits:
            posts.set_failures(sent.edits.id, 0)
            posts.tidy(sent.edits.id)
            queue.status.edit_failures = 0
        elif len({item.batch for item in flight.items if item.waited}) > 1:
            digested = Reason("after its wait it left with others, in one digest")
            for item in flight.items:
                self._world.audit("digested", queue.name, digested, self._outbox.alert_of(item))
        self._works(queue)
        queue.status.last_sent = self._world.now
        if queue.status.undeliverable and not any(item.rejections > BARE for item in queue.items.values()):
            queue.status.undeliverable = False
            self._world.clear_alert("undeliverable", queue.name)

    def _works(self, queue: Queue) -> None:
        status = queue.status
        if status.down:
            self._world.clear_alert(outages.DOWN, queue.name)
        status.failures, status.down, status.failed_test = 0, False, False

    def _failed(self, queue: Queue, flight: Flight, outcome: Retry | Broken | Rejected, detail: str) -> None:
        status, world, edits = queue.status, self._world, flight.notification.edits
        status.last_error, status.last_error_at = pack(detail), world.now
        if isinstance(outcome, Retry) and outcome.unsure:
            self._may_have_arrived(queue, flight)
        else:
            self._planner.limiters[queue.name].count(-1, editing=edits is not None)
        if edits:
            self._edit_failed(queue, edits.id, outcome)
            return
        if isinstance(outcome, Rejected) and outcome.final and not any(i.is_firing and i.is_ring for i in flight.items):
            self._give_up(queue, flight, detail)
        elif isinstance(outcome, Rejected):
            self._rejected(queue, flight.items, detail)
        else:
            status.failures += 1
            asked = min(outcome.after or 0, LONGEST_RETRY_AFTER) if isinstance(outcome, Retry) else 0
            status.wait_until = world.now + max(_backoff(status.failures), asked)
            status.waits_for = f"retry:{queue.name}"
            status.wait_reason = pack(Reason("the last attempt failed: %(detail)s", detail=detail))
            status.catching_up = True
            self._outbox.note_wait(queue)
        if not status.down and (isinstance(outcome, Broken) or status.failures >= DOWN_AFTER):
            status.down = True
            world.audit("channel_down", queue.name, detail)
            outages.went_down(world, self._outbox, queue)
        elif status.down and world.dismissed_for(outages.DOWN, queue.name) >= LONGEST_BACKOFF:
            outages.report(world, self._outbox, queue)

    def _edit_failed(self, queue: Queue, post_id: str, outcome: Retry | Broken | Rejected) -> None:
        """Back off the edits that have failed, and all edits if the provider asks. That delays no post."""
        status, posts, now = queue.status, self._outbox.posts[queue.name], self._world.now
        self._planner.dissolve(queue)
        failures = max(posts.failures(post_id) + 1, EDIT_TRIES * isinstance(outcome, Broken))
        if isinstance(outcome, Rejected) or failures > EDIT_GIVEN_UP_AFTER:
            posts.forget(post_id)
        if not isinstance(outcome, Rejected):
            posts.set_failures(post_id, failures)
            status.edit_failures, status.failed_edits_wait_until = failures, now + _backoff(failures)
        if isinstance(outcome, Retry) and outcome.after:
            status.edits_wait_until = now + min(outcome.after, LONGEST_RETRY_AFTER)

    def _give_up(self, queue: Queue, flight: Flight, detail: str) -> None:
        reason = Reason("rejected: %(detail)s", detail=detail)
        self._outbox.copy_to_fallback(queue, flight.items, reason)
        queue.end_flight()
        self._world.journal.statuses[flight.notification.id] = "rejected"
        for item in flight.items:
            self._outbox.abandon(queue.name, item)
            self._world.audit("skipped", queue.name, reason, self._outbox.alert_of(item))

    def _rejected(self, queue: Queue, items: list[Item], detail: str) -> None:
        """Retry rejected items in plain form. A digest is then halved until the culprit is alone, and goes bare."""
        items = sorted(items, key=lambda item: item.serial)
        halve = len(items) > 1 and items[0].rejections >= PLAIN
        for part in (items[: len(items) // 2], items[len(items) // 2 :]) if halve else (items,):
            for item in part:
                item.batch, item.part = part[0].serial, item.part or halve
                item.rejections = 0 if halve else item.rejections + 1
        if len(items) == 1:
            self._rejected_alone(queue, items[0], detail)
        self._planner.dissolve(queue, changed=True)
        if items[0].notice and items[0].rejections > BARE:
            queue.remove(items[0])
            self._world.audit("skipped", queue.name, Reason("a summary was rejected: %(detail)s", detail=detail))

    def _rejected_alone(self, queue: Queue, item: Item, detail: str) -> None:
        status, world = queue.status, self._world
        status.failures += 1
        if item.rejections > PLAIN:
            self._outbox.copy_to_fallback(queue, [item], Reason("rejected: %(detail)s", detail=detail))
        if not (item.form or item.notice):
            item.retry_at = world.now + LONGEST_BACKOFF
            status.undeliverable, status.parts_wait_until = True, world.now + _backoff(status.failures)
            title = Reason("Channel %(name)s refuses an alert in every form", name=queue.name)
            body = Reason("It answers %(detail)s to alert %(id)s.", detail=detail, id=item.alert_id)
            world.raise_alert("undeliverable", queue.name, title, body)

    def _may_have_arrived(self, queue: Queue, flight: Flight) -> None:
        """Record an unsure flight's firings as heard, so that they get their recovery."""
        queue.status.unsure = True
        for item in flight.items:
            heard = self._outbox.heard.firing_on(queue.name, item.key)
            if item.is_firing and not (heard and heard.serial == item.serial):
                self._outbox.mark_heard(queue.name, item, flight.notification.id)

    def _log(self, queue: Queue, flight: Flight, outcome: Word, detail: str) -> None:
        name, journal = flight.notification.id, self._world.journal
        journal.deliveries.append(
            DeliveryRow(self._world.now, name, queue.name, queue.status.attempts, outcome, detail)
        )
        journal.statuses[name] = "sent" if outcome == "sent" else "retrying"
