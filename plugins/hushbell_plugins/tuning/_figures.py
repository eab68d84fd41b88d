"""A period's alerts and rings, read once from the history and then counted by any grouping."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from hushbell import Actor, Alert, History, Page, Refused, Settings, parse_time
from hushbell_plugins.tuning._times import at_night

T = TypeVar("T")
Row = dict[str, Any]

COLUMNS = ("alerts", "rings", "rings_at_night", "time_to_acknowledge", "time_to_recover", "false_alarms")
_PAGE = 1000


class _Ring(NamedTuple):
    channel: str
    at_night: bool
    alert_ids: list[str]


class _Taken(NamedTuple):
    """An alert's first acknowledgement."""

    at: float
    by: str


def checked_grouping(by: str) -> str:
    """`by` as `Figures.rows` takes it. A tag's name keeps its letter case."""
    word, colon, tag = by.strip().partition(":")
    if word.lower() not in (("tag",) if tag else () if colon else ("source", "type", "rule", "person")):
        raise Refused("%(field)s: expected one of %(names)s", field="by", names="source, type, rule, person, tag:NAME")
    return word.lower() + colon + tag


def _every(listing: Callable[..., Page[T]], **filters: Any) -> Iterator[T]:
    page = listing(limit=_PAGE, order="oldest", **filters)
    yield from page.items
    while page.next:
        page = listing(limit=_PAGE, order="oldest", cursor=page.next, **filters)
        yield from page.items


def _mean(seconds: list[float]) -> int | None:
    return round(fmean(seconds)) if seconds else None


class Figures:
    """The alerts that opened in a period, with what has become of them, and the rings that were sent in it."""

    def __init__(
        self, history: History, settings: Settings, actors: Mapping[str, Actor], since: float, until: float
    ) -> None:
        period: Any = {"since": since, "until": until}
        self._people = {name: set(actor.channels) for name, actor in actors.items() if actor.person}
        self._opened = {alert.id: alert for alert in _every(history.alerts, **period)}
        self._false = {alert.id for alert in _every(history.alerts, feedback="false_alarm", **period)}
        self._rings = [
            _Ring(
                sent["channel"],
                at_night(parse_time((sent["deliveries"] or [sent])[-1]["at"]), sent["channel"], settings),
                [each["id"] for each in sent["alerts"] if each["state"] == "firing" or each["unreported"]],
            )
            for sent in _every(history.notifications, kind="ring", status="sent", **period)
            if sent["alerts"]
        ]
        self._taken: dict[str, _Taken] = {}
        for entry in _every(history.audit, kind="acknowledged", since=since):
            self._taken.setdefault(entry["alert_id"], _Taken(parse_time(entry["at"]), entry["by"]))
        self._named = dict(self._opened)
        older = iter({name for ring in self._rings for name in ring.alert_ids} - self._opened.keys())
        while some := list(islice(older, _PAGE)):
            self._named |= {alert.id: alert for alert in history.alerts(alert_id=some, limit=_PAGE).items}

    def total(self) -> Row:
        return self._row(self._opened.values(), self._rings)

    def rows(self, by: str) -> list[Row]:
        """One for each group, most rings first. A ring that names alerts of several groups counts in each."""
        rows = self._by_person() if by == "person" else self._by_field(by)
        return sorted(rows, key=lambda row: (-row["rings"], -row["alerts"], row["name"]))

    def _by_field(self, by: str) -> Iterator[Row]:
        def group(alert: Alert) -> str:
            return alert.tags.get(by.removeprefix("tag:"), "") if by.startswith("tag:") else getattr(alert, by)

        alerts, rings = defaultdict(list), defaultdict(list)
        for alert in self._opened.values():
            alerts[group(alert)].append(alert)
        for ring in self._rings:
            for name in {group(self._named[each]) for each in ring.alert_ids if each in self._named}:
                rings[name].append(ring)
        return ({"name": name} | self._row(alerts[name], rings[name]) for name in {*alerts, *rings})

    def _by_person(self) -> Iterator[Row]:
        """The rings on a person's channels, and the alerts that those named or that the person acknowledged."""
        nobodys = {ring.channel for ring in self._rings}.difference(*self._people.values())
        for name, channels in (self._people | ({"": nobodys} if nobodys else {})).items():
            rings = [ring for ring in self._rings if ring.channel in channels]
            taken = {each: ack for each, ack in self._taken.items() if ack.by == name}
            ids = {each for ring in rings for each in ring.alert_ids} | taken.keys()
            alerts = [self._opened[each] for each in ids if each in self._opened]
            yield {"name": name} | self._row(alerts, rings, taken if name else None)

    def _row(self, alerts: Collection[Alert], rings: Sequence[_Ring], taken: Mapping[str, _Taken] | None = None) -> Row:
        taken = self._taken if taken is None else taken
        recovered = (a for a in alerts if a.state == "resolved" and not a.unreported and a.kind != "message")
        figures = (
            len(alerts),
            len(rings),
            sum(ring.at_night for ring in rings),
            _mean([max(0, taken[alert.id].at - alert.opened_at) for alert in alerts if alert.id in taken]),
            _mean([max(0, (alert.closed_at or 0) - alert.opened_at) for alert in recovered]),
            sum(alert.id in self._false for alert in alerts),
        )
        return dict(zip(COLUMNS, figures, strict=True))
