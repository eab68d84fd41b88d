"""Keeping covers and absences in the processor's state."""

from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from hushbell import Context, Refused
from hushbell_plugins.people.rotas._records import Absence, Cover, kept_for
from hushbell_plugins.people.rotas._timetable import Book

T = TypeVar("T", Cover, Absence)

MOST = 1000  # of each kind
_SAME_TAP = 60  # seconds


def book_of(ctx: Context[Any]) -> Book:
    return Book.read(lambda part: dict(ctx.state.part(part).items()))


def _overlap(one: T, other: T) -> bool:
    return one.starts_at < other.ends_at and other.starts_at < one.ends_at


class Shelf(Generic[T]):
    """All the covers, or all the absences."""

    def __init__(self, kind: type[T], ctx: Context[Any]) -> None:
        self._kind: type[T] = kind
        self._ctx, self._part, self._counter = ctx, ctx.state.part(kind.part), f"last_{kind.__name__.lower()}"

    def all(self) -> list[T]:
        return [msgspec.convert(each, self._kind) for _, each in self._part.items()]

    def live(self, id: str) -> T | None:
        return next((each for each in self.all() if each.id == id and each.ends_at > self._ctx.now), None)

    def keep(self, record: T) -> None:
        self._part.set(record.id, msgspec.to_builtins(record))

    def add(self, record: T) -> tuple[T, bool]:
        """Keep a record, and return it as kept with whether anything changed.

        One without a number gets the next, unless it only repeats or lengthens the latest one that it overlaps.
        """
        others, last = self.all(), self._ctx.state.get(self._counter, 0)
        rivals = [each for each in others if each.subject == record.subject and _overlap(each, record)]
        twin = max(rivals, key=lambda each: each.number, default=None)
        if not record.number and twin and twin.stand_in == record.stand_in:
            start, end = min(twin.starts_at, record.starts_at), max(twin.ends_at, record.ends_at)
            is_running = twin.starts_at <= self._ctx.now
            if start == twin.starts_at and end - twin.ends_at <= _SAME_TAP * is_running:
                return twin, False
            record = replace(twin, starts_at=start, ends_at=end, by=record.by)
        elif len(others) >= MOST:
            oldest = min(others, key=lambda each: each.ends_at)
            if oldest.ends_at > self._ctx.now:
                raise Refused("there are already %(count)s of these; end some first", count=MOST)
            self._part.delete(oldest.id)
        record = replace(record, number=record.number or last + 1)
        self._ctx.state.set(self._counter, max(last, record.number))
        self.keep(record)
        return record, True

    def end(self, record: T) -> T:
        """End a record now. One that has not begun leaves no trace."""
        now = self._ctx.now
        ended = replace(record, starts_at=min(record.starts_at, now), ends_at=now)
        self.keep(ended) if record.starts_at < now else self._part.delete(record.id)
        return ended

    def tidy(self, looked: float) -> None:
        """Forget what is long over. If the clock has gone back from `looked`, what had ended or begun stays so."""
        now = self._ctx.now
        for record in self.all():
            if record.ends_at + kept_for(self._ctx.config) < now or now < record.ends_at <= looked:
                self._part.delete(record.id)
            elif now < record.starts_at <= looked:
                self.keep(replace(record, starts_at=now))
