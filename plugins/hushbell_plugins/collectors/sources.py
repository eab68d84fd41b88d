"""The processor that keeps the books on sources. Collection and health share its state, and so its transactions."""

from typing import Any

from pydantic import Field

import hushbell
from hushbell import NEVER, Alert, Context, Event, Options, Processor, Reason, Refused, Time, action, hookimpl
from hushbell_plugins.collectors import _listings, _rounds, backlog
from hushbell_plugins.collectors._ledger import Ledger, is_seen
from hushbell_plugins.collectors._report import Report
from hushbell_plugins.collectors._settings import CollectedSource, CollectingSettings
from hushbell_plugins.health import _downtime
from hushbell_plugins.health._alarms import JOB_FAILED, JOB_STARTED, is_alarm
from hushbell_plugins.health._calendar import Day
from hushbell_plugins.health._settings import KEPT_DAYS, ExpectingSource, HealthSettings
from hushbell_plugins.health._watch import Watch

Answer = dict[str, Any]


class Window(Options):
    days: int = Field(default=14, ge=1, le=KEPT_DAYS)
    source: str | None = None


class Gap(Options):
    source: str
    day: Day
    comment: str = Field(default="", max_length=1000)


class Period(Options):
    since: Time | None = None
    until: Time | None = None


class Sources(Processor):
    name = "sources"
    phase = "collect"

    def __init__(self) -> None:
        self._cached: Watch | None = None

    def _watch(self, ctx: Context[Any]) -> Watch:
        self._cached = self._cached or Watch(ctx)
        return self._cached

    def on_start(self, ctx: Context[Any]) -> None:
        self._watch(ctx).start()
        _listings.forget_removed(ctx)

    def on_event(self, event: Event, ctx: Context[Any]) -> None:
        """A collected item has been counted already, on the day of its publication."""
        source = event.source
        if is_alarm(event) or (event.id and source in ctx.config.sources and is_seen(event, ctx)):
            return
        now, watch = ctx.now, self._watch(ctx)
        if event.type == JOB_STARTED and event.resolved:
            watch.started(source)
            return
        watch.count(source, now, now)
        if event.type == JOB_FAILED and source in ctx.config.sources:
            watch.counts.note_outcome(source, failed=not event.resolved)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        watch = self._watch(ctx)
        match name.partition("/"):
            case "round", _, _:
                _rounds.run_round(ctx)
            case "release", _, source:
                backlog.release(source, ctx)
            case "review", _, source if source in watch.schedules:
                watch.review(source)
            case "calendars", _, _:
                watch.review_calendars()

    @action("collector_turn", _listings.Turn)
    def collector_turn(self, turn: _listings.Turn, ctx: Context[Any]) -> Answer:
        return _listings.begin_turn(turn, self._watch(ctx), ctx)

    @action("collected", _listings.Listing)
    def collected(self, listing: _listings.Listing, ctx: Context[Any]) -> Answer:
        return _listings.take_listing(listing, self._watch(ctx), ctx)

    @action("backfilled", _listings.DayListing)
    def backfilled(self, listing: _listings.DayListing, ctx: Context[Any]) -> Answer:
        return _listings.take_day(listing, self._watch(ctx), ctx)

    @action("cursors", Options)
    def cursors(self, request: Options, ctx: Context[Any]) -> Answer:
        return {"cursors": {source: Ledger(source, ctx).get("cursor", {}) for source in _rounds.collectors(ctx)}}

    @action("alive", Options)
    def alive(self, request: Options, ctx: Context[Any]) -> Answer:
        _downtime.stamp(ctx)
        return {}

    @action("health", Window)
    def health(self, window: Window, ctx: Context[Any]) -> Answer:
        return Report(self._watch(ctx), ctx).table(window.days, window.source)

    @action("accept_gap", Gap)
    def accept_gap(self, gap: Gap, ctx: Context[Any]) -> Answer:
        report = Report(self._watch(ctx), ctx)
        if report.require_gap(gap.source, gap.day) == "backfilled":
            raise Refused("day: %(day)s of %(name)s has been backfilled", day=gap.day, name=gap.source)
        report.mark(gap.source, gap.day, "accepted", gap.comment or Reason("accepted by an operator"))
        return {"source": gap.source, "day": gap.day.isoformat(), "status": "accepted"}

    @action("sources", Options)
    def listing(self, request: Options, ctx: Context[Any]) -> Answer:
        rows = (ledger.status() for ledger in _ledgers(ctx))
        return {"items": [row for row in rows if row["collector"] or row["waiting"]], "next": None}

    @action("seen_audit", Period)
    def seen_audit(self, period: Period, ctx: Context[Any]) -> Answer:
        items = []
        for ledger in _ledgers(ctx):
            figures = ledger.figures(period.since or 0, NEVER if period.until is None else period.until)
            items += [
                {
                    "by": f"seen:{ledger.source}",
                    "what": what,
                    "count": figures[name],
                    "recoverable": recoverable,
                }
                for name, (what, recoverable) in _discards(ledger).items()
                if figures[name]
            ]
        return {"items": items}


def _discards(ledger: Ledger) -> dict[str, tuple[str, str]]:
    """By figure: what became of those items, and whether they can still be had."""
    return {
        "already_seen": (
            Reason("items passed over as already seen"),
            Reason("nothing is lost: each was stored when it was first taken"),
        ),
        "deferred": (
            Reason("items deferred to a later round"),
            Reason("yes, by themselves; %(count)s are waiting now", count=ledger.waiting),
        ),
        "overflow": (
            Reason("items left at the source (collection.max_waiting)"),
            Reason("yes, as long as the source lists them"),
        ),
    }


def _ledgers(ctx: Context[Any]) -> list[Ledger]:
    known = [*_rounds.collectors(ctx), *(source for source, _ in ctx.state.part("collected").items())]
    return [Ledger(source, ctx) for source in dict.fromkeys(known)]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Sources]


@hookimpl
def hushbell_settings() -> list[type[hushbell.Settings] | type[hushbell.SourceSettings]]:
    return [HealthSettings, ExpectingSource, CollectingSettings, CollectedSource]
