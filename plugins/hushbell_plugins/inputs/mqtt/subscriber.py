"""The connection to the broker. A message is acknowledged only when its events are stored."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import aiomqtt
import structlog

from hushbell import Event, Hub, Reason, Refused, Unavailable
from hushbell_plugins.inputs._mappings import MOST_ITEMS, Payload, WithMappings, map_payload
from hushbell_plugins.inputs.mqtt.memory import Mark, Trouble
from hushbell_plugins.inputs.mqtt.settings import Broker

log = structlog.get_logger()
T = TypeVar("T")

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 15.0
MOST_AT_ONCE = 200
MOST_WAITING = 50_000


@dataclass
class _Mapped:
    mark: Mark
    events: list[Event]


async def _stored(write: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await write()
        except Unavailable:
            await asyncio.sleep(1)


class Subscriber:
    def __init__(self, hub: Hub, broker: Broker) -> None:
        self._hub, self._broker, self._settings = hub, broker, hub.settings
        self._lost_at: float | None = None
        self._pause = FIRST_PAUSE

    async def run(self) -> None:
        while True:
            try:
                await self._session()
            except aiomqtt.MqttError as error:
                # A silent broker makes the farewell time out, and that error would take the place of a cancellation.
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from None
                await self._lost(str(error))
            await asyncio.sleep(self._pause)
            self._pause = min(2 * self._pause, LONGEST_PAUSE)

    async def _lost(self, cause: str) -> None:
        if self._lost_at is None:
            self._lost_at = time.monotonic()
            log.warning("no connection to the MQTT broker; trying again", broker=self._broker.url, cause=cause)
        if time.monotonic() - self._lost_at >= self._broker.alert_after:
            await self._act("mqtt_link", trouble=Trouble.of(cause).model_dump())

    async def _session(self) -> None:
        broker = self._broker
        client = aiomqtt.Client(
            *broker.address,
            username=broker.username,
            password=broker.password.get_secret_value() if broker.password else None,
            identifier=broker.client_id,
            clean_session=False,
            keepalive=30,
            tls_context=broker.tls(),
            max_queued_incoming_messages=MOST_WAITING,
        )
        # aiomqtt acknowledges a message as it arrives, and has no switch for that; its paho client has.
        paho = client._client
        paho.manual_ack_set(True)
        async with client:
            await self._subscribe(client)
            async for first in client.messages:
                waiting = min(len(client.messages), MOST_AT_ONCE - 1)
                batch = [first, *[await anext(client.messages) for _ in range(waiting)]]
                for retained, messages in groupby(batch, lambda message: message.retain):
                    await self._take([each for message in messages for each in self._map(message)], retained)
                for message in batch:
                    paho.ack(message.mid, message.qos)

    async def _subscribe(self, client: aiomqtt.Client) -> None:
        topics = list(self._broker.topics)
        codes = await client.subscribe([(topic, 1) for topic in topics])
        denied = [topic for topic, code in zip(topics, codes, strict=False) if getattr(code, "is_failure", False)]
        trouble = Trouble.of(Reason("the broker denies %(topics)s", topics=", ".join(denied))) if denied else None
        await self._act("mqtt_link", trouble=trouble.model_dump() if trouble else None)
        self._lost_at, self._pause = None, FIRST_PAUSE
        log.info("connected to the MQTT broker", broker=self._broker.url)

    def _map(self, message: aiomqtt.Message) -> list[_Mapped]:
        body, topic = message.payload, message.topic.value
        if not body:  # which is how a retained message is deleted
            return []
        digest, found = hashlib.sha256(body).hexdigest()[:16], []
        for name in dict.fromkeys(name for each, name in self._broker.topics.items() if message.topic.matches(each)):
            mark = partial(Mark, mapping=name, topic=topic[:500], digest=digest, retained=bool(message.retain))
            try:
                payload = Payload.of(self._settings.section(WithMappings).mappings[name], body, {}, topic=topic)
                fields = map_payload(name, payload, self._settings)
                found.append(_Mapped(mark(), [self._settings.event(each) for each in fields]))
            except Refused as refusal:
                log.warning("an MQTT message cannot be mapped", mapping=name, topic=topic, cause=str(refusal))
                found.append(_Mapped(mark(error=Trouble.of(refusal.reason)), []))
        return found

    async def _take(self, batch: Sequence[_Mapped], retained: bool) -> None:
        if not batch:
            return
        marks = [each.mark.model_dump() for each in batch]
        recalled = await self._act("mqtt_recall", marks=marks) if retained else {}
        taken = recalled.get("taken") or [False] * len(batch)
        events = [(n, event) for n, each in enumerate(batch) if not taken[n] for event in each.events]
        for start in range(0, len(events), MOST_ITEMS):
            part = events[start : start + MOST_ITEMS]
            receipts = await _stored(partial(self._hub.submit, [event for _, event in part]))
            for (n, _), receipt in zip(part, receipts, strict=True):
                if receipt.verdict == "refused":
                    marks[n]["error"] = Trouble.of(receipt.reason).model_dump()
        await self._act("mqtt_remember", marks=marks)

    async def _act(self, name: str, **body: Any) -> dict[str, Any]:
        """Without the processor, retained messages alert again, but none is lost."""
        try:
            return await _stored(partial(self._hub.act, name, body))
        except Refused as refusal:
            log.warning("the MQTT subscriber cannot keep its state", cause=str(refusal))
            return {}
