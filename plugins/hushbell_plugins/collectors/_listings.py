"""Taking in what a collector listed, or that it failed."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from typing import Any

from pydantic import ConfigDict, Field, JsonValue

from hushbell import Context, Event, Options, Reason, Refused
from hushbell_plugins.collectors import _pauses, _rounds
from hushbell_plugins.collectors._calls import MOST_ITEMS
from hushbell_plugins.collectors._ledger import Ledger
from hushbell_plugins.collectors._report import OPEN, Report
from hushbell_plugins.collectors._settings import CollectingSettings
from hushbell_plugins.collectors._twins import tell_apart
from hushbell_plugins.collectors._web import LONGEST_PAUSE
from hushbell_plugins.collectors.backlog import HELD, TAG
from hushbell_plugins.health._watch import Watch

BACKFILL_GATHER = 10.0


class Turn(Options):
    source: str


class Listing(Turn):
    model_config = ConfigDict(allow_inf_nan=False)

    items: list[dict[str, Any]] = Field(default_factory=list, max_length=MOST_ITEMS)
    cursor: dict[str, JsonValue] = Field(default_factory=dict)
    unchanged: bool = False
    error: Reason | str | None = None
    retry_after: float = Field(default=0, ge=0, le=LONGEST_PAUSE)


class DayListing(Turn):
    """`items` is `None` if the source cannot be asked for a day."""

    day: date
    items: list[dict[str, Any]] | None = Field(default=None, max_length=MOST_ITEMS)


def begin_turn(turn: Turn, watch: Watch, ctx: Context[Any]) -> dict[str, Any]:
    """For how long the source must still be left alone. Its waiting items have their rounds meanwhile."""
    ledger = _ledger_of(turn.source, ctx)
    if wait := _pauses.remaining(turn.source, ctx):
        watch.counts.note_outcome(turn.source, failed=True)
        _rounds.make_due(ledger, ctx)
    return {"wait": wait}


def _ledger_of(source: str, ctx: Context[Any]) -> Ledger:
    if source not in _rounds.collectors(ctx):
        raise Refused('source: "%(name)s" has no collector', name=source[:64])
    return Ledger(source, ctx)


def take_listing(listing: Listing, watch: Watch, ctx: Context[Any]) -> dict[str, Any]:
    ledger = _ledger_of(listing.source, ctx)
    watch.counts.note_outcome(listing.source, failed=listing.error is not None)
    if listing.retry_after:
        _pauses.begin(listing.source, listing.retry_after, ctx)
    if listing.error is not None:
        _failed(ledger, listing.error, ctx)
    else:
        if not listing.unchanged:
            _store(ledger, listing, watch, ctx)
        ledger.update(last_success=ctx.now, failures=0)
        ctx.clear_alert("collector_failing", listing.source)
    _rounds.make_due(ledger, ctx)
    return {"cursor": ledger.get("cursor", {}), "waiting": ledger.waiting}


def _failed(ledger: Ledger, error: str, ctx: Context[Any]) -> None:
    failures = ledger.get("failures", 0) + 1
    ledger.update(last_error=error, last_error_at=ctx.now, failures=failures)
    if failures >= ctx.config.section(CollectingSettings).collection.alert_after:
        title = Reason("Source %(name)s cannot be collected", name=ledger.source)
        ctx.raise_alert("collector_failing", ledger.source, title, error)


def _store(ledger: Ledger, listing: Listing, watch: Watch, ctx: Context[Any]) -> None:
    source, backlog = listing.source, not ledger.get("caught_up")
    items, holders = tell_apart(_parsed(source, listing.items), ledger, ctx)
    items = _completed(items, ctx.now, backlog=backlog)
    ledger.relist(items)
    new = ledger.unknown(items)
    kept = ledger.keep(new, backlog=backlog)
    ledger.remember(holders)
    for item in kept:
        watch.count(source, min(item.at or 0, ctx.now), ctx.now)
    if len(kept) == len(new):
        ledger.update(cursor=listing.cursor, caught_up=True)
        ctx.clear_alert("source_overflow", source)
    else:
        # The cursor stays where it was, so the source lists the rest again.
        title = Reason("Source %(name)s offers more than is taken", name=source)
        body = Reason(
            "%(count)s items wait (collection.max_waiting). Raise its quota or collection.round_limit.",
            count=ledger.waiting,
        )
        ctx.raise_alert("source_overflow", source, title, body)


def take_day(listing: DayListing, watch: Watch, ctx: Context[Any]) -> dict[str, Any]:
    """A backfill goes through the seen marks, but waits for no round."""
    source, day, report = listing.source, listing.day, Report(watch, ctx)
    status, new = report.require_gap(source, day), []
    if status in OPEN:
        status, note = "unrecoverable", Reason("the source cannot be asked for a past day")
        if listing.items is not None:
            ledger, schedule = Ledger(source, ctx), watch.schedules[source]
            items, holders = tell_apart(_parsed(source, listing.items), ledger, ctx)
            new = ledger.unknown(_completed(items, schedule.bounds(day)[0], backlog=True))
            for item in new:
                ledger.take(item, belated=True)
                watch.count(source, min(item.at or 0, ctx.now), min(item.at or 0, ctx.now))
            ledger.remember(holders)
            ctx.set_timer(f"release/{source}", ctx.now + BACKFILL_GATHER)
            tally = watch.counts.days(source).get(day)
            events = tally.events if tally else 0
            note = Reason("the source has %(count)s for that day", count=events)
            status = "backfilled" if events >= schedule.minimum else "unrecoverable"
        report.mark(source, day, status, note)
    return {"source": source, "day": day.isoformat(), "status": status, "taken": len(new)}


def forget_removed(ctx: Context[Any]) -> None:
    """A source that lost its collector keeps its waiting items, in case it comes back; its marks begin to expire."""
    for source, _ in ctx.state.part("collected").items():
        if source not in _rounds.collectors(ctx):
            ledger = Ledger(source, ctx)
            ledger.relist(())
            ledger.update(failures=0, cursor={})
            for alert in ("collector_failing", "source_overflow"):
                ctx.clear_alert(alert, source)


def _parsed(source: str, items: Iterable[dict[str, Any]]) -> Iterator[Event]:
    """An item without an id is known by all its fields."""
    for fields in items:
        item = Event.parse(fields | {"source": source, "kind": "message"})
        name = item.id or hashlib.sha256(repr(sorted(item.to_json().items())).encode()).hexdigest()[:24]
        yield item.replace(id=name)


def _completed(items: Iterable[Event], at: float, *, backlog: bool) -> list[Event]:
    """With their keys, the time `at` where they have none, and a backlog's tag."""
    events = []
    for item in items:
        key = item.dedup_key or f"{item.source}/{item.id}"
        if len(key) > 1000:
            key = hashlib.sha256(key.encode()).hexdigest()
        # The item's own tags come first, and more than 100 could not be read back.
        tags = dict(islice({**item.tags, TAG: item.tags.get(TAG, HELD)}.items() if backlog else item.tags.items(), 100))
        events.append(item.replace(dedup_key=key, at=at if item.at is None else item.at, tags=tags))
    return events
