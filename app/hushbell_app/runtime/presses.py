"""Pressing a post's buttons, from a chat or by a signed link."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any, NamedTuple

from hushbell import printable
from hushbell._config.config import Config
from hushbell._engine.engine import Engine
from hushbell._spec.alert import Alert
from hushbell._spec.event import OPERATOR
from hushbell._spec.reason import Reason, Refused
from hushbell._state.plugin_state import PluginState, copy_of, storable, storable_key
from hushbell_app.spec.hub import Hub

Ask = Callable[[Callable[[Engine], Any]], Awaitable[Any]]


class Pressed(NamedTuple):
    """What a press did, or why it did nothing."""

    text: str
    acted: bool = False


def objection(config: Config, by: str | None) -> str | None:
    """Say why someone may press no button."""
    viewer = by in config.actors and not config.actors[by].may("responder")
    return Reason("%(name)s may only look at alerts.", name=by) if viewer else None


async def press(hub: Hub, config: Config, ids: list[str], action: str, by: str | None, once: str | None) -> Pressed:
    """Act on some alerts of a post."""
    if action not in ("ack", "resolve", *config.buttons):
        return Pressed(Reason("This button does nothing any more."))
    if refused := objection(config, by):
        return Pressed(refused)
    try:
        answer = await hub.act(action, {"alert_ids": ids}, by=by, once=once)
    except Refused as refusal:
        return Pressed(refusal.reason)
    if answer.get("items", True):
        return Pressed(answer.get("text") or Reason("Done."), acted=True)
    return Pressed(await asyncio.to_thread(_what_became, hub, ids))


def _what_became(hub: Hub, ids: list[str]) -> Reason:
    alerts = hub.history.alerts(alert_id=ids[-1000:], limit=1000).items
    if not alerts:
        return Reason("This message is too old: its alerts are no longer stored.")
    if taken := next((alert for alert in alerts if alert.state == "open"), None):
        if taken.acknowledged:
            return Reason("Already acknowledged by %(name)s.", name=taken.acknowledged_by or OPERATOR)
        return Reason("There was nothing to change.")
    last = max(alerts, key=lambda alert: alert.closed_at or 0)
    ended = _ending(last, f"{datetime.fromtimestamp(last.closed_at or 0, hub.settings.timezone):%Y-%m-%d %H:%M}")
    again = hub.history.alerts(state="open", source=last.source, dedup_key=last.dedup_key).items
    return Reason("%(ended)s It is open again, as %(id)s.", ended=ended, id=again[0].id) if again else ended


def _ending(alert: Alert, time: str) -> Reason:
    if alert.state == "expired":
        return Reason("It expired at %(time)s.", time=time)
    if alert.resolved_by:
        return Reason("%(name)s resolved it at %(time)s.", name=alert.resolved_by, time=time)
    if alert.unreported:
        return Reason("Its source stopped reporting it at %(time)s.", time=time)
    return Reason("It recovered at %(time)s.", time=time)


class ChannelLine:
    """The `Line` of one channel. A listener runs where the writer does, so it can ask the engine itself."""

    def __init__(self, channel: str, hub: Hub, config: Config, ask: Ask) -> None:
        self._channel, self._hub, self._config, self._ask = channel, hub, config, ask
        self._settings = config.settings.channels[channel]

    async def press(self, *, post: str, action: str, id: str, account: str, name: str) -> str:
        found = await asyncio.to_thread(lambda: self._hub.history.notifications(id=post).items)
        answer: str = Reason("This message is too old: its alerts are no longer stored.")
        others = self._config.channels.keys() - {self._channel}  # this one may have had another name then
        if found and found[0]["channel"] not in others:
            ids = await asyncio.to_thread(self._hub.history.mentioned, post)
            answer, _ = await press(self._hub, self._config, ids, action, self._actor(account, name), f"{post}/{id}")
        return str(self._hub.word(answer, self._settings.language or self._config.settings.language))

    async def post_with(self, ref: str) -> str | None:
        post_id: str | None = await self._ask(lambda engine: engine.outbox.posts[self._channel].with_ref(ref))
        return post_id

    async def recall(self, key: str) -> Any:
        return await self._ask(lambda engine: self._state(engine).get(key))

    async def remember(self, key: str, value: Any) -> None:
        checked = storable_key(key), copy_of(storable(value, reasons=True))
        await self._ask(lambda engine: self._state(engine).set(*checked))

    async def report(self, problem: str | None) -> None:
        text = problem if problem is None or isinstance(problem, str) else str(problem)
        await self._ask(lambda engine: engine.outcomes.listening(self._channel, text))

    def _state(self, engine: Engine) -> PluginState:
        return PluginState(engine.world.memory, f"_lines/{self._channel}")

    def _actor(self, account: str, name: str) -> str:
        """The person with that account. Anyone else acts under the chat's name, which must not pass for a person's."""
        kind, actors = self._settings.type, self._config.actors
        for actor in actors.values():
            if account and actor.accounts.get(kind) == account:
                return str(actor.name)
        shown = " ".join(printable(self._config.redact(name or account)).split())[:100] or kind
        return f"{shown} ({kind})" if shown.casefold() in {OPERATOR, "core", *map(str.casefold, actors)} else shown
