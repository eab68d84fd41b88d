"""What operators can do: the core's actions, and those that processors bring."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

from pydantic import Field, ValidationError

from hushbell._alerts.chain import Chain
from hushbell._alerts.lifecycle import Lifecycle
from hushbell._alerts.runner import PluginFailed, Runner, Slot
from hushbell._delivery.planner import Planner
from hushbell._spec.channel import Pause
from hushbell._spec.errors import NotFound, Refused, explain
from hushbell._spec.options import Options, suggest
from hushbell._state.codec import encode
from hushbell._state.memory import storable
from hushbell._state.records import Record

Answer = dict[str, Any]


class Target(Options):
    """An open alert, by its id or by its key."""

    alert_id: str | None = None
    dedup_key: str | None = None
    source: str | None = None
    comment: str = Field(default="", max_length=1000)


class Feedback(Options):
    alert_id: str
    label: Literal["false_alarm", "real"]


class Named(Options):
    name: str


class Actions:
    def __init__(self, runner: Runner, chain: Chain, lifecycle: Lifecycle, planner: Planner) -> None:
        self._runner, self._chain, self._lifecycle, self._planner = runner, chain, lifecycle, planner
        self._world = runner.world
        self._known: dict[str, tuple[type[Options], Callable[[Any], Answer]]] = {}
        for slot in runner.slots.values():
            for method in dir(slot.make):
                if marked := getattr(getattr(slot.make, method), "hushbell_action", None):
                    self._known[marked[0]] = (marked[1], partial(self._by_plugin, slot, method))
        self._known |= {
            "ack": (Target, self._acknowledge),
            "resolve": (Target, self._resolve),
            "release": (Target, self._release),
            "feedback": (Feedback, self._feedback),
            "channels": (Options, self._channels),
            "test_channel": (Named, self._test_channel),
        }

    def run(self, name: str, body: Mapping[str, Any]) -> Answer:
        if name not in self._known:
            raise Refused(f'action: unknown action "{name:.50}"{suggest(name, self._known)}')
        model, handler = self._known[name]
        try:
            if b"\\u0000" in encode(body).replace(b"\\\\", b""):
                raise Refused("text cannot hold a NUL character")
            request = model.model_validate(dict(body))
        except ValidationError as error:
            raise Refused(explain(error)) from None
        except (TypeError, UnicodeError, RecursionError):
            raise Refused("the action must be JSON in valid Unicode") from None
        return handler(request)

    def _by_plugin(self, slot: Slot, method: str, request: Options) -> Answer:
        if slot.off_everywhere:
            raise Refused(f"the processor {slot.name} is switched off")
        try:
            check = lambda answer: dict(storable(answer))  # noqa: E731
            answer: Answer = self._runner.call(slot, method, None, request, check=check)
        except PluginFailed as failure:
            raise Refused(failure.cause) from None
        return answer

    def _find(self, target: Target) -> Record:
        alerts = self._world.alerts
        if target.alert_id:
            found = [alerts.get(target.alert_id)]
        elif target.dedup_key and target.source:
            found = [alerts.by_key(target.source, target.dedup_key)]
        elif target.dedup_key:
            found = [alert for alert in alerts if alert.dedup_key == target.dedup_key]
        else:
            raise Refused("give an alert_id or a dedup_key")
        if len(found) > 1:
            sources = ", ".join(sorted(alert.source for alert in found if alert))
            raise Refused(f"source: this key is open in several sources ({sources:.200}); name one")
        if not found or found[0] is None:
            raise NotFound(f'no open alert "{target.alert_id or target.dedup_key:.100}"')
        return found[0]

    def _acknowledge(self, target: Target) -> Answer:
        alert = self._find(target)
        if not alert.acknowledged:
            self._world.alerts.change(alert, acknowledged=True)
            self._world.audit("acknowledged", "operator", target.comment or "no more repeats, and no escalation", alert)
        return alert.to_json()

    def _resolve(self, target: Target) -> Answer:
        alert = self._find(target)
        self._lifecycle.close(alert, "resolved", "operator", target.comment or "resolved by hand", "by_operator")
        return alert.to_json()

    def _release(self, target: Target) -> Answer:
        alert = self._find(target)
        held = alert.held
        if held is None and not alert.is_news:
            raise Refused(f"alert {alert.id} is not held")
        channels = ", ".join(self._chain.release(alert)) or "no channel that had not been told"
        self._world.audit("released", "operator", f"released by hand, to {channels}", alert, held_by=held and held.by)
        return alert.to_json()

    def _feedback(self, request: Feedback) -> Answer:
        self._world.journal.feedback[request.alert_id] = (self._world.now, request.label)
        return request.model_dump()

    def _channels(self, _: Options) -> Answer:
        return {"items": [self._planner.status(name) for name in self._world.config.channels], "next": None}

    def _test_channel(self, request: Named) -> Answer:
        channels = self._world.config.channels
        if request.name not in channels:
            raise NotFound(f'unknown channel "{request.name:.64}"{suggest(request.name, channels)}')
        message = self._planner.test_message(request.name)
        if isinstance(message, Pause):
            raise Refused(message.reason)
        self._world.audit("channel_test", "operator", f"a test was sent to {request.name}")
        return {"notification": encode(message).decode()}
