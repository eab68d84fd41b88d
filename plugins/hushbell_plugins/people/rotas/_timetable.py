"""Who is on call when: a rota's turns and hours by the local clock, with its covers laid over them."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from hushbell import NEVER, Settings, format_time
from hushbell_plugins.people.rotas._settings import Rota, rotas_in

MOST_SHIFTS = 2000  # in one listing


class Cover(msgspec.Struct, frozen=True):
    """Someone who is on call for a time, whatever the rota says. A higher `number` was made later."""

    number: int
    rota: str
    person: str
    starts_at: float
    ends_at: float
    by: str

    @property
    def id(self) -> str:
        return f"c{self.number}"

    def to_json(self) -> dict[str, Any]:
        times = {"starts_at": format_time(self.starts_at), "ends_at": format_time(self.ends_at)}
        return {"id": self.id, "rota": self.rota, "person": self.person, **times, "by": self.by}


class Shift(msgspec.Struct, frozen=True):
    """A stretch in which one person is on call, or nobody is. `cover` is the id of the cover that makes it so."""

    rota: str
    person: str | None
    starts_at: float
    ends_at: float
    cover: str | None = None

    def to_json(self) -> dict[str, Any]:
        times = {"starts_at": format_time(self.starts_at), "ends_at": format_time(self.ends_at)}
        return {"person": self.person, **times, "cover": self.cover}


def covers_in(stored: Iterable[Any]) -> list[Cover]:
    return [msgspec.convert(each, Cover) for each in stored]


def moment_of(wall: datetime, zone: ZoneInfo) -> float:
    """When the zone's clocks first show a time, or jump past it. A time with an offset needs no zone."""
    if wall.tzinfo:
        return wall.timestamp()
    while wall.replace(tzinfo=zone).timestamp() > wall.replace(tzinfo=zone, fold=1).timestamp():
        wall = wall.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return wall.replace(tzinfo=zone).timestamp()


class Timetable:
    """One rota's shifts."""

    def __init__(self, name: str, rota: Rota, zone: ZoneInfo, covers: Iterable[Cover] = ()) -> None:
        self.name, self.rota, self.zone = name, rota, rota.timezone or zone
        self.covers = sorted((each for each in covers if each.rota == name), key=lambda each: -each.number)
        self._first = rota.starts.astimezone(self.zone).replace(tzinfo=None) if rota.starts.tzinfo else rota.starts
        self._gaps = rota.gaps()
        self.begins = self._handover(0)

    def at(self, moment: float) -> Shift:
        """The shift that a moment is in."""
        start, end = 0.0, NEVER
        for cover in self.covers:
            if cover.ends_at <= moment:
                start = max(start, cover.ends_at)
            elif cover.starts_at > moment:
                end = min(end, cover.starts_at)
            else:
                return Shift(self.name, cover.person, max(start, cover.starts_at), min(end, cover.ends_at), cover.id)
        person, since, until = self._regular(moment)
        return Shift(self.name, person, max(start, since), min(end, until))

    def between(self, start: float, end: float) -> Iterator[Shift]:
        """The shifts that touch a period, whole and in order."""
        for _ in range(MOST_SHIFTS):
            if start >= end:
                return
            shift = self.at(start)
            yield shift
            start = shift.ends_at

    def next_after(self, shift: Shift) -> Shift | None:
        """The next shift that has somebody on call."""
        return next((each for each in self.between(shift.ends_at, NEVER) if each.person), None)

    def _regular(self, moment: float) -> tuple[str | None, float, float]:
        if moment < self.begins:
            return None, 0, self.begins
        wall = datetime.fromtimestamp(moment, self.zone).replace(tzinfo=None)
        turn = (wall - self._first) // timedelta(seconds=self.rota.shift)
        while self._handover(turn + 1) <= moment:  # in the hour that the clocks show twice
            turn += 1
        start, end = self._handover(turn), self._handover(turn + 1)
        for since, until in self._gaps_around(wall):
            if since <= moment < until:
                return None, max(since, self.begins), until
            start, end = (max(start, until), end) if until <= moment else (start, min(end, since))
        return self.rota.people[turn % len(self.rota.people)], start, end

    def _handover(self, turn: int) -> float:
        return moment_of(self._first + turn * timedelta(seconds=self.rota.shift), self.zone)

    def _gaps_around(self, wall: datetime) -> Iterator[tuple[float, float]]:
        monday = datetime.combine(wall.date() - timedelta(days=wall.weekday()), time())
        for weeks in (-2, -1, 0, 1):
            for gap in self._gaps:
                since, until = (moment_of(monday + timedelta(weeks=weeks, minutes=each), self.zone) for each in gap)
                if since < until:
                    yield since, until


def timetables(settings: Settings, covers: Iterable[Cover]) -> Mapping[str, Timetable]:
    listed = list(covers)
    return {name: Timetable(name, rota, settings.timezone, listed) for name, rota in rotas_in(settings).items()}
