"""Rules, the chain and plugins, read-only, and what they would do with a sample event."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from hushbell import Notification, Refused, Rule, format_duration
from hushbell._config.config import Config
from hushbell._offline.simulation import Simulation
from hushbell._state.journal import Changes, Journal, Snapshot
from hushbell._store import rows
from hushbell._store import schema as t
from hushbell_app.web.silences import parse_tags
from hushbell_app.web.story import chain, gates
from hushbell_app.web.visit import Visit, off_loop

_FOLLOWED_FOR = 2 * 3600
_FIELDS = ("source", "type", "source_ref", "title", "severity", "kind")
_RULES = 200


class _OnlySilences:
    """A storage with the operators' silences and nothing else, which keeps no change."""

    def __init__(self, visit: Visit) -> None:
        with visit.service.database.transaction() as connection:
            found = connection.execute(t.state.select().where(t.state.c.space == "silence"))
            self._rows = [rows.read_state(*row) for row in found]

    def loading(self) -> AbstractContextManager[Snapshot]:
        return nullcontext(Snapshot((), self._rows))

    def commit(self, changes: Changes) -> None:
        pass


def _try(visit: Visit) -> dict[str, Any]:
    fields = {name: visit.field(name) for name in _FIELDS if visit.field(name)}
    sent: list[Notification] = []
    journals: list[Journal] = []
    run = Simulation(visit.config, visit.now, sent.append, on_journal=journals.append, storage=_OnlySilences(visit))
    receipt = run.submit(fields | {"tags": parse_tags(visit.field("tags"))})
    run.run_until(visit.now + _FOLLOWED_FOR)
    run.commit()
    row = next(each for journal in journals for each in journal.events if each.receipt == receipt)
    event = {"verdict": receipt.verdict, "by": receipt.by, "reason": receipt.reason, "rule": row.rule}
    return event | {
        "trail": row.trail,
        "gates": gates(visit.config, event | {"resolved": False}),
        "notifications": [each for each in sent if any(alert.id == receipt.alert_id for alert in each.alerts)],
    }


def _is_duration(model: BaseModel, name: str) -> bool:
    field = type(model).model_fields[name]
    return any(word in repr([field.metadata, field.annotation]) for word in ("parse_duration", "parse_wait"))


def _shown(settings: BaseModel, names: Collection[str] | None = None) -> dict[str, Any]:
    """Settings as an operator would write them. A `SecretStr` is dumped as stars."""
    values = settings.model_dump(mode="json", exclude_none=True, include=None if names is None else set(names))
    for name in values.keys() & type(settings).model_fields:
        if isinstance(value := getattr(settings, name), int | float) and _is_duration(settings, name):
            values[name] = format_duration(value)
        elif isinstance(value, BaseModel):
            values[name] = _shown(value)
    return values


def _own_settings(config: Config, rule: Rule) -> dict[str, Any]:
    own = _shown(rule, rule.model_fields_set & {"notify_recovery", "expire_after", "tags"})
    for processor, table in rule.processors.items():
        values = _shown(config.processor_settings[rule.name][processor], table)
        own |= {f"{processor}.{name}": value for name, value in values.items()}
    return own


def _settings(config: Config) -> dict[str, Any]:
    rules = [(rule, _own_settings(config, rule)) for rule in (*config.settings.rules[:_RULES], config.default_rule)]
    processors = {name: _shown(each) for name, each in config.processor_settings["default"].items()}
    in_chain = {name: processors.pop(name) for name in chain(config)}
    return {"rules": rules, "in_chain": in_chain, "beside": processors}


async def page(visit: Visit) -> Response:
    outcome, cause = None, ""
    if any(visit.field(name) for name in _FIELDS):
        try:
            outcome = await off_loop(_try, visit)
        except Refused as refusal:
            cause = str(refusal)
    values = await off_loop(_settings, visit.config)
    return await visit.render("rules", 422 if cause else 200, outcome=outcome, cause=cause, **values)
