"""Reading a page of the open set from the store, with zone events and held children folded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import sqlalchemy as sa

from hushbell._state.records import Record
from hushbell._store import reading, rows
from hushbell._store import schema as t

PAGE = 30
FOLDED = 8
BARS = 20

A = t.alerts.c
OPEN = A.state == "open"
# Hides the index on `state` from SQLite's planner, where another index finds far fewer rows.
ALSO_OPEN = A.state.concat("") == "open"
_STEP = 2**48
_RANK = sa.cast(A.severity, sa.BigInteger) * _STEP + A.number
_WORST_FIRST = (A.severity.desc(), A.number.desc())
STATUSES = {
    "new": sa.and_(A.acknowledged == 0, A.held_by.is_(None)),
    "held": A.held_by.is_not(None),
    "acknowledged": A.acknowledged == 1,
}


@dataclass
class Card:
    """An alert, or with `zone` a zone event that its worst member stands for."""

    alert: Record
    zone: bool = False
    folded: list["Card"] = field(default_factory=list)
    size: int = 0
    unacknowledged: int = 0
    bars: Sequence[int] = ()
    delivered: list[str] = field(default_factory=list)
    feedback: str | None = None

    @property
    def rank(self) -> int:
        return self.alert.severity * _STEP + self.alert.number


def read(connection: sa.Connection, *conditions: Any, limit: int) -> list[Record]:
    query = rows.ALERTS.where(*conditions).order_by(*_WORST_FIRST).limit(limit)
    return [reading.shown_alert(row) for row in connection.execute(query)]


def matching(words: str) -> list[Any]:
    return [A.search.contains(word, autoescape=True) for word in words.lower().split()[:10]]


def counts(connection: sa.Connection) -> Counter[int | str]:
    """Open alerts by severity, by status, and in `all`."""
    by_status = (sa.func.count().filter(condition) for condition in STATUSES.values())
    found: Counter[int | str] = Counter()
    for severity, total, *rest in connection.execute(
        sa.select(A.severity, sa.func.count(), *by_status).where(OPEN).group_by(A.severity)
    ):
        found.update({severity: total, "all": total, **dict(zip(STATUSES, rest, strict=True))})
    return found


def listing(connection: sa.Connection, filters: list[Any], after: int | None, now: float) -> tuple[list[Card], int]:
    """A page of cards, and where the next begins. Filters unfold, so that nothing that fits is hidden."""
    later = [sa.tuple_(A.severity, A.number) < divmod(after, _STEP)] if after else []
    alone = filters or [A.held_on.is_(None), A.gathering.is_(None)]
    cards = [Card(alert) for alert in read(connection, OPEN, *alone, *later, limit=PAGE + 1)]
    if not filters:
        cards = sorted(cards + _zones(connection, after), key=lambda card: -card.rank)
    following = cards[PAGE - 1].rank if len(cards) > PAGE else 0
    cards = cards[:PAGE]
    describe(connection, cards, now)
    return cards, following


def _zones(connection: sa.Connection, after: int | None) -> list[Card]:
    worst = sa.func.max(_RANK)
    query = sa.select(worst).where(A.gathering.is_not(None), ALSO_OPEN, A.held_on.is_(None)).group_by(A.gathering)
    ranks = connection.scalars((query.having(worst < after) if after else query).order_by(worst.desc()).limit(PAGE + 1))
    return [Card(alert, True) for alert in read(connection, A.number.in_([r % _STEP for r in ranks]), limit=PAGE + 1)]


def describe(connection: sa.Connection, cards: list[Card], now: float) -> None:
    numbers = [card.alert.number for card in cards]
    bars = {row[0]: row[1:] for row in connection.execute(_last_hour(), {"numbers": numbers, "since": now - 3600})}
    marks = dict(
        connection.execute(sa.select(t.feedback.c.alert, t.feedback.c.label).where(t.feedback.c.alert.in_(numbers)))
        .tuples()
        .all()
    )
    delivered = _delivered(connection, numbers)
    for card in cards:
        number = card.alert.number
        card.bars, card.feedback, card.delivered = bars.get(number, ()), marks.get(number), delivered[number]
    _fold(connection, A.gathering, {c.alert.gathering.id: c for c in cards if c.zone and c.alert.gathering})
    _fold(connection, A.held_on, {card.alert.number: card for card in cards if not card.zone})
    inner = [each for card in cards for each in card.folded]
    holding = sa.select(A.held_on, sa.func.count()).where(A.held_on.in_([c.alert.number for c in inner]), ALSO_OPEN)
    sizes = dict(connection.execute(holding.group_by(A.held_on)).tuples().all())
    for each in inner:
        each.size = sizes.get(each.alert.number, 0)


@cache
def _last_hour() -> Any:
    """Counting each bar as a range of the index needs no sorting, however many events an alert has."""
    since, step, e = sa.bindparam("since", type_=sa.Double), 3600 / BARS, t.events.c
    bars = (
        sa.select(sa.func.count())
        .where(e.alert == A.number, e.at >= since + bar * step, e.at < since + (bar + 1 + (bar == BARS - 1)) * step)
        .scalar_subquery()
        for bar in range(BARS)
    )
    return sa.select(A.number, *bars).where(A.number.in_(sa.bindparam("numbers", expanding=True)))


def _delivered(connection: sa.Connection, numbers: list[int]) -> dict[int, list[str]]:
    m, n = t.mentions.c, t.notifications.c
    query = sa.select(m.alert, n.channel).where(m.alert.in_(numbers), m.notification == n.number, n.status == "sent")
    found = defaultdict(list)
    for number, channel in connection.execute(query.distinct().order_by(n.channel)):
        found[number].append(channel)
    return found


def _fold(connection: sa.Connection, column: sa.Column[Any], cards: dict[Any, Card]) -> None:
    if not cards:
        return
    sizes = sa.select(column, sa.func.count(), sa.func.sum(1 - A.acknowledged)).where(column.in_(cards), ALSO_OPEN)
    for key, size, unacknowledged in connection.execute(sizes.group_by(column)).all():
        card = cards[key]
        card.size, card.unacknowledged = size, unacknowledged
        card.folded = [Card(alert) for alert in read(connection, column == key, ALSO_OPEN, limit=FOLDED)]
