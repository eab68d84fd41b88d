"""What the subscriber keeps in the store: the payloads that it has taken, and its own alerts."""

from typing import Any, Self

from pydantic import model_validator

from hushbell import NEVER, Context, Options, Processor, Reason, action, printable
from hushbell_plugins.inputs.mqtt.settings import WithMqtt

KEPT_FOR = 365 * 86400.0
RECENT = 16


class Trouble(Options):
    """A cause on its way through an action, whose JSON would keep only the English of a `Reason`."""

    message: str
    figures: dict[str, str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"message": value} if isinstance(value, str) else value

    @classmethod
    def of(cls, cause: str) -> Self:
        if isinstance(cause, Reason):
            return cls(message=cause.message, figures={name: _storable(each) for name, each in cause.figures.items()})
        return cls(message=_storable(cause))

    @property
    def cause(self) -> str:
        return self.message if self.figures is None else Reason(self.message, **self.figures)


def _storable(value: object) -> str:
    return printable(str(value)).encode(errors="replace").decode()


class Mark(Options):
    """One message, as one mapping saw it."""

    mapping: str
    topic: str
    digest: str
    retained: bool
    error: Trouble | None = None

    @property
    def key(self) -> str:
        return f"{self.mapping}/{self.topic}"


class Marks(Options):
    marks: list[Mark]


class BrokerLink(Options):
    trouble: Trouble | None


class MqttMemory(Processor):
    """A broker sends a topic's retained message again at each connection.

    It marks only those replays as retained, so every payload is remembered: any may be the one that is replayed.
    """

    name = "mqtt"

    @action("mqtt_recall", Marks)
    def recall(self, request: Marks, ctx: Context[Any]) -> dict[str, Any]:
        return {"taken": [_was_taken(mark, ctx) for mark in request.marks]}

    @action("mqtt_remember", Marks)
    def remember(self, request: Marks, ctx: Context[Any]) -> dict[str, Any]:
        payloads = ctx.state.part("payloads")
        for mark in request.marks:
            _report(mark, ctx)
            if mark.error is None:
                replayed, recent = payloads.get(mark.key) or (None, [])
                recent = list(dict.fromkeys([mark.digest, *recent]))[:RECENT]
                payloads.set(mark.key, [mark.digest if mark.retained else replayed, recent], ttl=KEPT_FOR)
        return {}

    @action("mqtt_link", BrokerLink)
    def link(self, request: BrokerLink, ctx: Context[Any]) -> dict[str, Any]:
        broker = ctx.config.section(WithMqtt).mqtt
        if broker and request.trouble:
            ctx.state.set("down", broker.url, ttl=NEVER)
            title = Reason("Cannot read from MQTT broker %(name)s", name=broker.url)
            ctx.raise_alert("mqtt_down", broker.url, title, request.trouble.cause)
        else:
            _link_is_up(ctx)
        return {}

    def on_start(self, ctx: Context[Any]) -> None:
        """An alert about a broker or a mapping that has left the settings would never recover."""
        broker = ctx.config.section(WithMqtt).mqtt
        if broker is None or broker.url != ctx.state.get("down"):
            _link_is_up(ctx)
        for name, _ in ctx.state.part("failing").items():
            if broker is None or name not in broker.topics.values():
                _mapping_works(name, ctx)


def _was_taken(mark: Mark, ctx: Context[Any]) -> bool:
    """Where the mapping knows recoveries, an earlier payload that comes back is a change of state."""
    replayed, recent = ctx.state.part("payloads").get(mark.key) or (None, [])
    mapping = ctx.config.section(WithMqtt).mappings.get(mark.mapping)
    return mark.digest in (recent[:1] if mapping and mapping.resolved else [replayed, *recent])


def _report(mark: Mark, ctx: Context[Any]) -> None:
    failing = ctx.state.part("failing")
    if mark.error is not None:
        failing.set(mark.mapping, mark.topic, ttl=KEPT_FOR)
        title = Reason("Mapping %(name)s cannot read a message", name=mark.mapping)
        body = Reason("%(topic)s: %(cause)s", topic=mark.topic, cause=mark.error.cause)
        ctx.raise_alert("mapping_failed", mark.mapping, title, body)
    elif failing.get(mark.mapping) == mark.topic:
        _mapping_works(mark.mapping, ctx)


def _mapping_works(name: str, ctx: Context[Any]) -> None:
    ctx.state.part("failing").delete(name)
    ctx.clear_alert("mapping_failed", name)


def _link_is_up(ctx: Context[Any]) -> None:
    if url := ctx.state.get("down"):
        ctx.state.delete("down")
        ctx.clear_alert("mqtt_down", url)
