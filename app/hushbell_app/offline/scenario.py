"""Scenarios: a timeline, settings, and every notification that must come of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from hushbell import printable
from hushbell._config.config import Config
from hushbell._spec.event import Severity
from hushbell._spec.mistakes import validate
from hushbell._spec.notification import Notification
from hushbell._spec.options import Duration, Options, Text, Time
from hushbell._spec.reason import NotFound, Reason, Refused, SettingsError, placed
from hushbell._spec.times import format_duration, parse_time
from hushbell_app.offline.simulation import Simulation, Storage
from hushbell_app.settings.files import read_toml

START = parse_time("2026-01-05T12:00:00Z")
MOST_ENTRIES = 1_000_000


class Expected(Options):
    at: Duration
    within: Duration = 0
    channel: str | None = None
    firing: list[str] | int = Field(default_factory=list)
    resolved: list[str] | int = Field(default_factory=list)
    escalated: bool = False
    quiet: bool | None = None
    severity: Severity | None = None
    contains: str | list[str] = Field(default_factory=list)
    tags: dict[str, Text] = Field(default_factory=dict)

    def fits(self, sent: Notification, start: float) -> bool:
        texts = [self.contains] if isinstance(self.contains, str) else self.contains
        return (
            self.at - 1 <= sent.at - start <= self.at + max(self.within, 1)
            and self.channel in (None, sent.channel)
            and self.severity in (None, sent.severity)
            and self.escalated == sent.escalated
            and self.quiet in (None, sent.quiet)
            and _same_keys(self.firing, sent.firing)
            and _same_keys(self.resolved, sent.resolved)
            and all(text in sent.title or text in sent.body for text in texts)
            and all(sent.tags.get(name, "") == value for name, value in self.tags.items())
        )


def _same_keys(expected: list[str] | int, keys: list[str]) -> bool:
    return len(keys) == expected if isinstance(expected, int) else sorted(keys) == sorted(expected)


class Repetition(Options):
    at: Duration = 0
    times: int = Field(default=1, ge=1, le=MOST_ENTRIES)
    every: Duration = 0


class Scenario(Options):
    about: str = ""
    start: Time = START
    until: Duration | None = None
    timeline: list[dict[str, Any]]
    expect: list[Expected]
    config: dict[str, Any] | str = Field(default_factory=dict)

    def entries(self) -> list[tuple[float, int, dict[str, Any]]]:
        entries: list[tuple[float, int, dict[str, Any]]] = []
        for number, entry in enumerate(self.timeline):
            timing = {key: value for key, value in entry.items() if key in Repetition.model_fields}
            repeat = validate(Repetition, timing, f"timeline[{number}]")
            if len(entries) + repeat.times > MOST_ENTRIES:
                raise SettingsError("timeline: over the limit of %(most_entries)s entries", most_entries=MOST_ENTRIES)
            line = {key: value for key, value in entry.items() if key not in timing}
            entries += [(repeat.at + n * repeat.every, number, _numbered(line, n + 1)) for n in range(repeat.times)]
        return sorted(entries, key=lambda entry: entry[:2])


def _numbered(value: Any, n: int) -> Any:
    if isinstance(value, dict):
        return {key: _numbered(each, n) for key, each in value.items()}
    if isinstance(value, list):
        return [_numbered(each, n) for each in value]
    return value.replace("{n}", str(n)) if isinstance(value, str) else value


@dataclass
class Result:
    scenario: Scenario
    notifications: list[Notification] = field(default_factory=list)
    verdicts: list[tuple[float, str]] = field(default_factory=list)

    def pairs(self) -> dict[int, int]:
        """The most expectations that can each have a notification of their own, by the notification's position."""
        expect, start = self.scenario.expect, self.scenario.start
        fitting = [[n for n, sent in enumerate(self.notifications) if each.fits(sent, start)] for each in expect]
        owner: dict[int, int] = {}

        def seat(wanted: int, tried: set[int]) -> bool:
            for n in sorted(fitting[wanted], key=owner.__contains__):
                if n not in tried:
                    tried.add(n)
                    if n not in owner or seat(owner[n], tried):
                        owner[n] = wanted
                        return True
            return False

        for wanted in range(len(expect)):
            seat(wanted, set())
        return owner

    @property
    def passed(self) -> bool:
        return len(self.pairs()) == len(self.notifications) == len(self.scenario.expect)

    def report(self, say: Callable[[str], str] = str) -> str:
        return printable("\n".join(self._lines(say)))

    def _lines(self, say: Callable[[str], str]) -> Iterator[str]:
        owner = self.pairs()
        found, missing, extra = say(Reason("ok")), say(Reason("MISSING")), say(Reason("EXTRA"))
        yield say(Reason("expected:"))
        for number, each in enumerate(self.scenario.expect):
            given = each.model_dump(mode="json", exclude={"at"}, exclude_unset=True)
            parts = " ".join(f"{key}={value}" for key, value in given.items())
            yield f"  {found if number in owner.values() else missing:7} {format_duration(each.at):>8}  {parts}"
        yield say(Reason("got:"))
        for number, sent in enumerate(self.notifications[:200]):
            keys = f"firing={sent.firing[:10]} resolved={sent.resolved[:10]} escalated={sent.escalated}"
            keys += f" quiet={sent.quiet}"
            when = format_duration(sent.at - self.scenario.start)
            yield f"  {found if number in owner else extra:7} {when:>8}  {sent.channel} {sent.severity} {keys}"
            yield f"{'':20}{sent.title}"
        yield say(Reason("verdicts:"))
        for at, text in sorted(self.verdicts, key=lambda verdict: verdict[0])[:200]:
            yield f"  {format_duration(at - self.scenario.start):>16}  {say(text)}"


def _config(scenario: Scenario, folder: Path, plugins: Iterable[object]) -> Config:
    data = scenario.config
    if isinstance(data, str):
        folder, data = (folder / data).parent, read_toml(folder / data)
    try:
        return Config({"timezone": "UTC", **data}, folder, plugins=plugins)
    except SettingsError as error:
        raise SettingsError(placed("config", error)) from None


def run_scenario(path: Path, plugins: Iterable[object] = (), storage: Storage | None = None) -> Result:
    """Raises `SettingsError` if the file is not a valid scenario."""
    data = read_toml(path)
    try:
        return play(validate(Scenario, data, ""), path.parent, plugins, storage)
    except SettingsError as error:
        raise SettingsError(placed(path, error)) from None


def play(scenario: Scenario, folder: Path, plugins: Iterable[object] = (), storage: Storage | None = None) -> Result:
    result, entries = Result(scenario), scenario.entries()
    simulation = Simulation(
        _config(scenario, folder, plugins),
        scenario.start,
        result.notifications.append,
        on_journal=lambda journal: result.verdicts.extend(
            (row.at, placed(f"{row.alert_id or '-'} {row.kind} by {row.by}", row.reason)) for row in journal.audit
        ),
        storage=storage,
    )
    until = scenario.until if scenario.until is not None else (entries[-1][0] if entries else 0) + 3600
    for offset, number, line in entries:
        if offset > until:
            break
        simulation.run_until(scenario.start + offset)
        try:
            result.verdicts.append((simulation.now, _enter(simulation, line)))
        except NotFound as error:
            result.verdicts.append((simulation.now, placed(line["action"], error)))
        except Refused as error:
            raise SettingsError(placed(f"timeline[{number}]", error)) from None
    simulation.run_until(scenario.start + until)
    simulation.commit()
    return result


def _enter(simulation: Simulation, line: dict[str, Any]) -> str:
    if "action" in line:
        simulation.act(str(line["action"]), {key: value for key, value in line.items() if key != "action"})
        return f"action {line['action']}"
    receipt = simulation.submit(line)
    by = f" by {receipt.by}" if receipt.by else ""
    return placed(f"{receipt.alert_id or '-'} {receipt.dedup_key} {receipt.verdict}{by}", receipt.reason)
