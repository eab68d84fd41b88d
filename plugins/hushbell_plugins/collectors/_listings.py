"""Taking in what a collector listed, or that it failed."""

import hashlib
from collections.abc import Iterable
from datetime import date
from typing import Any

from pydantic import Field

from hushbell import Context, Event, Options, Refused
from hushbell_plugins.collectors import _rounds
from hushbell_plugins.collectors._ledger import Ledger
from hushbell_plugins.collectors._report import OPEN, Report
from hushbell_plugins.collectors._settings import SourcesSettings
from hushbell_plugins.collectors._watch import Watch
from hushbell_plugins.collectors.backlog import HELD, TAG

BACKFILL_GATHER = 10.0


class Listing(Options):
    source: str
    items: list[dict[str, Any]] = Field(default_factory=list)
    cursor: dict[str, Any] = Field(default_factory=dict)
    unchanged: bool = False
    error: str | None = None


class DayListing(Options):
    """`items` is `None` if the source cannot be asked for a day."""

    source: str
    day: date
    items: list[dict[str, Any]] | None = None


def take_listing(listing: Listing, watch: Watch, ctx: Context[Any]) -> dict[str, Any]:
    if listing.source not in _rounds.collectors(ctx):
        raise Refused(f'source: "{listing.source:.64}" has no collector')
    ledger = Ledger(listing.source, ctx)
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
    if failures >= ctx.config.section(SourcesSettings).collection.alert_after:
        ctx.raise_alert("collector_failing", ledger.source, f"Source {ledger.source} cannot be collected", error)


def _store(ledger: Ledger, listing: Listing, watch: Watch, ctx: Context[Any]) -> None:
    source, backlog = listing.source, not ledger.get("caught_up")
    items = _events(source, listing.items, ctx.now, backlog=backlog)
    ledger.relist(items)
    new = ledger.unknown(items)
    kept = ledger.keep(new, backlog=backlog)
    for item in kept:
        watch.count(source, min(item.at or 0, ctx.now), ctx.now)
    if len(kept) == len(new):
        ledger.update(cursor=listing.cursor, caught_up=True)
        ctx.clear_alert("source_overflow", source)
    else:
        # The cursor stays where it was, so the source lists the rest again.
        body = f"{ledger.waiting} items wait (collection.max_waiting). Raise its quota or collection.round_limit."
        ctx.raise_alert("source_overflow", source, f"Source {source} offers more than is taken", body)


def take_day(listing: DayListing, watch: Watch, ctx: Context[Any]) -> dict[str, Any]:
    """A backfill goes through the seen marks, but waits for no round."""
    source, day, report = listing.source, listing.day, Report(watch, ctx)
    status, new = report.require_gap(source, day), []
    if status in OPEN:
        status, note = "unrecoverable", "the source cannot be asked for a past day"
        if listing.items is not None:
            ledger, schedule = Ledger(source, ctx), watch.schedules[source]
            new = ledger.unknown(_events(source, listing.items, schedule.bounds(day)[0], backlog=True))
            for item in new:
                ledger.take(item)
                watch.count(source, min(item.at or 0, ctx.now), min(item.at or 0, ctx.now))
            ctx.set_timer(f"release/{source}", ctx.now + BACKFILL_GATHER)
            tally = watch.counts.days(source).get(day)
            events = tally.events if tally else 0
            note = f"the source has {events} for that day"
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


def _events(source: str, items: Iterable[dict[str, Any]], at: float, *, backlog: bool) -> list[Event]:
    events = []
    for fields in items:
        item = Event.parse(fields | {"source": source, "kind": "message"})
        name = item.id or hashlib.sha256(repr(sorted(item.to_json().items())).encode()).hexdigest()[:24]
        key = item.dedup_key or f"{source}/{name}"
        if len(key) > 1000:
            key = hashlib.sha256(key.encode()).hexdigest()
        # One tag gives way if need be, or the item could not be read back.
        tags = dict(list(item.tags.items())[:99]) | {TAG: HELD} if backlog else dict(list(item.tags.items())[:100])
        events.append(item.replace(id=name, dedup_key=key, at=at if item.at is None else item.at, tags=tags))
    return events
