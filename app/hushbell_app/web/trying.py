"""What the rules and the chain would do with a sample event, tried on a copy of the live state."""

import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from hushbell import Broken, Notification, Outcome, Processor, Reason, Receipt, Refused, Sent
from hushbell._config.config import Config
from hushbell._spec.reason import unpack
from hushbell._state.codec import encode
from hushbell._state.journal import Changes, Journal, Snapshot, StateRow
from hushbell_app.offline.simulation import Simulation
from hushbell_app.web.fields import LONGEST_NAME
from hushbell_app.web.visit import PageVisit

_FOLLOWED_FOR = 2 * 3600
FIELDS = ("source", "type", "source_ref", "title", "severity", "kind")
_NAMES = {"source": Reason("Source"), "type": Reason("Type"), "source_ref": Reason("Device")}
MOST_SIMULATED = 2000  # open alerts; with more, following them all for two hours would slow the server


class _Unchanging:
    """A storage that loads the live state and keeps no change."""

    def __init__(self, visit: PageVisit) -> None:
        self.loading = visit.hub.writer.store.loading

    def commit(self, changes: Changes) -> None:
        pass


class _OnlyMuting:
    """A storage with the state of the processors in the phase `mute` and nothing else, which keeps no change."""

    def __init__(self, visit: PageVisit) -> None:
        muting = [name for name, phase in visit.config.phases.items() if phase == "mute"]
        self._rows: list[StateRow] = [
            (name, key, encode(value), None) for name in muting for key, value in visit.hub.history.state(name).items()
        ]

    def loading(self) -> AbstractContextManager[Snapshot]:
        return nullcontext(Snapshot((), self._rows))

    def commit(self, changes: Changes) -> None:
        pass


def chain(config: Config, rule: str | None = None) -> list[str]:
    """The processors that give verdicts, in order; with a rule, those switched on in it."""
    settings = config.processor_settings.get(rule or "", {})
    names = [each.name for each in config.processors if each.process is not Processor.process]
    return [name for name in names if name not in settings or settings[name].enabled]


def _gates(config: Config, receipt: Receipt, rule: str | None) -> list[tuple[str, str]]:
    """Each processor with its verdict on an event: those before the one that stopped it had let it pass."""
    names, by, verdict = chain(config, rule), receipt.by, receipt.verdict
    if verdict in ("recorded", "refused") or (by and verdict == "passed"):
        return []
    stop = names.index(by) if by in names else len(names)
    return [(name, "passed" if n < stop else verdict if n == stop else "") for n, name in enumerate(names)]


def failing_channels(visit: PageVisit) -> dict[str, str]:
    """By name, the channels whose last attempt or test has failed, with the cause."""
    return {
        name: unpack(lane.get("last_error", ""))
        for name, lane in visit.hub.history.state("_lanes").items()
        if lane.get("down") or lane.get("failures") or lane.get("failed_test")
    }


def _event(visit: PageVisit) -> dict[str, Any]:
    fields = {name: visit.field(name) for name in FIELDS if visit.field(name)}
    if not fields.keys() & {"title", "type"}:
        raise Refused("Give the event a title or a type.")
    for name, label in _NAMES.items():
        if len(visit.field(name)) > LONGEST_NAME:
            raise Refused("%(field)s: write at most %(count)s characters.", field=label, count=LONGEST_NAME)
    if fields.get("kind") not in (None, "sample", "state", "message"):
        raise Refused("Kind: choose one from the list.")
    return fields | {"tags": visit.tags("tags")}


def outcome(visit: PageVisit) -> dict[str, Any]:
    """Follow the form's event for two hours. A channel that fails now goes on failing."""
    event, failing = _event(visit), failing_channels(visit)

    def send(notification: Notification) -> Outcome:
        return Broken(failing[notification.channel]) if notification.channel in failing else Sent()

    live = visit.hub.history.counts("alerts", state="open").get((), 0) <= MOST_SIMULATED
    sent: list[Notification] = []
    journals: list[Journal] = []
    storage: Any = _Unchanging(visit) if live else _OnlyMuting(visit)
    start = time.time()
    run = Simulation(visit.config, start, sent.append, on_journal=journals.append, send=send, storage=storage)
    run.engine.outcomes.resume(lambda notification, attempt: False)
    run.run_until(start)
    sent.clear()
    receipt = run.submit(event)
    run.run_until(start + _FOLLOWED_FOR)
    run.commit()
    row = next((each for journal in journals for each in journal.events if each.receipt == receipt), None)
    alert = visit.hub.history.alert(receipt.alert_id or "")
    rule = row.rule if row else alert.rule if alert else None  # a keep-alive leaves no row
    audit = [each for journal in journals for each in journal.audit if each.alert_id == receipt.alert_id]
    return {
        "verdict": receipt.verdict,
        "by": receipt.by,
        "reason": receipt.reason,
        "rule": rule,
        "start": start,
        "live": live,
        "trail": row.trail if row else [],
        "gates": _gates(visit.config, receipt, rule),
        "waits": {each.by.partition(":")[2]: each.reason for each in audit if each.kind == "waiting"},
        "notifications": [each for each in sent if any(one.id == receipt.alert_id for one in each.alerts)],
    }
