"""A `system-` source must be registered. One that is not is refused, and the operator hears of it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from hushbell import NEVER, Alert, Context, Event, Identity, Processor, Reason, Refused, Settings, hookimpl
from hushbell_plugins.machines.settings import PREFIX, MachineSettings, identity_of

MOST_NAMED = 10
OTHERS = "*"
GIVEN_UP_AFTER = 7 * 86400
_TYPE = "source_refused"
_ROUND = "round"
_KEYS_SHOWN = 20


def settings_lines(source: str, condition_keys: Sequence[str] | None) -> str:
    """The table that registers a source: for rounds with these keys, or with `None` for events."""
    table = f"[sources.{source if re.fullmatch(r'[A-Za-z0-9_-]+', source) else _quoted(source)}]"
    if condition_keys is None:
        return f'{table}\nidentity = "fingerprint"'
    return f'{table}\nidentity = "conditions"\nconditions = {_quoted(condition_keys[:_KEYS_SHOWN])}'


def round_as_event(source: str, condition_keys: Sequence[str]) -> Event:
    """What stands for the round of an unregistered source, so that it is refused and recorded as an event is."""
    return Event.parse({"source": source, "type": _ROUND, "body": "\n".join(condition_keys[:_KEYS_SHOWN])})


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_refusal(alert: Alert) -> bool:
    return alert.type == _TYPE and alert.source == "hushbell"


def _refusal_of(name: str, ctx: Context[Any]) -> Alert | None:
    return next(filter(_is_refusal, ctx.alerts.by_ref(name)), None)


class Unregistered(Identity):
    name = "unregistered"

    @classmethod
    def claims(cls, source: str, config: Settings) -> bool:
        return identity_of(source, config) == cls.name

    def identify(self, event: Event, ctx: Context[Any]) -> Event:
        source = event.source
        lines = settings_lines(source, event.body.splitlines() if event.type == _ROUND else None)
        advice = Reason("Add this to the settings, and reload them:\n\n%(lines)s", lines=lines)
        ctx.audit(_TYPE, Reason("%(name)s is not registered", name=source), source=source, title=event.title)
        name = self._name_for(source, ctx)
        if alert := _refusal_of(name, ctx):
            again = {"source": alert.source, "type": _TYPE, "source_ref": name, "dedup_key": alert.dedup_key}
            ctx.submit(Event.parse(again | {"body": advice}, kind="state"))
        elif name == OTHERS:
            ctx.raise_alert(_TYPE, name, Reason("More unregistered machine sources are being refused"), advice)
        else:
            title = Reason("Machine source %(name)s is not registered and is being refused", name=name)
            ctx.raise_alert(_TYPE, name, title, advice)
        raise Refused(
            'source: "%(name)s" starts with "%(prefix)s", so it is a machine and must be registered. %(advice)s',
            name=source,
            prefix=PREFIX,
            advice=advice,
        )

    def _name_for(self, source: str, ctx: Context[Any]) -> str:
        """The first few sources have an alert each, and the rest share one."""
        if _refusal_of(source, ctx):
            return source
        named = [name for name, _ in ctx.state.items()]
        for name in [name for name in named if not _refusal_of(name, ctx)]:
            ctx.state.delete(name)
            named.remove(name)
        if len(named) >= MOST_NAMED:
            return OTHERS
        ctx.state.set(source, True, ttl=NEVER)
        return source


class MachineRegistry(Processor):
    """Recovers `source_refused` when the source is registered, or has stopped trying."""

    name = "machine_registry"
    observes_keep_alives = False

    def observe(self, alert: Alert, ctx: Context[Any]) -> None:
        if _is_refusal(alert):
            ctx.set_timer("given_up", ctx.now + GIVEN_UP_AFTER, alert)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        """Later refusals do not move the timer: it looks again when it fires."""
        if alert and ctx.now < alert.last_seen + GIVEN_UP_AFTER:
            ctx.set_timer(name, alert.last_seen + GIVEN_UP_AFTER, alert)
        elif alert:
            ctx.close(alert, Reason("nothing has been refused for 7 days"), remark="no_longer_refused")

    def on_start(self, ctx: Context[Any]) -> None:
        admitted = ctx.config.section(MachineSettings).machines.unregistered != "refuse"
        for alert in filter(_is_refusal, ctx.alerts):
            if admitted or alert.source_ref in ctx.config.sources:
                ctx.clear_alert(_TYPE, alert.source_ref)


@hookimpl
def hushbell_identities() -> list[type[Identity]]:
    return [Unregistered]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [MachineRegistry]
