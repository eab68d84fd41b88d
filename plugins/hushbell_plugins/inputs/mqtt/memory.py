"""What the subscriber keeps in the store: the payloads that it has taken, and its own alerts."""

from typing import Any

from hushbell import NEVER, Context, Options, Processor, action
from hushbell_plugins.inputs.mqtt.settings import WithMqtt

KEPT_FOR = 365 * 86400.0
RECENT = 16


class Mark(Options):
    """One message, as one mapping saw it."""

    mapping: str
    topic: str
    digest: str
    retained: bool
    error: str | None = None

    @property
    def key(self) -> str:
        return f"{self.mapping}/{self.topic}"


class Marks(Options):
    marks: list[Mark]


class Link(Options):
    trouble: str | None


class Memory(Processor):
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

    @action("mqtt_link", Link)
    def link(self, request: Link, ctx: Context[Any]) -> dict[str, Any]:
        broker = ctx.config.section(WithMqtt).mqtt
        if broker and request.trouble:
            ctx.state.set("down", broker.url, ttl=NEVER)
            ctx.raise_alert("mqtt_down", broker.url, f"Cannot read from MQTT broker {broker.url}", request.trouble)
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
        title = f"Mapping {mark.mapping} cannot read a message"
        ctx.raise_alert("mapping_failed", mark.mapping, title, f"{mark.topic}: {mark.error}")
    elif failing.get(mark.mapping) == mark.topic:
        _mapping_works(mark.mapping, ctx)


def _mapping_works(name: str, ctx: Context[Any]) -> None:
    ctx.state.part("failing").delete(name)
    ctx.clear_alert("mapping_failed", name)


def _link_is_up(ctx: Context[Any]) -> None:
    if url := ctx.state.get("down"):
        ctx.state.delete("down")
        ctx.clear_alert("mqtt_down", url)
