"""`hushbell sources` and `hushbell health`."""

import asyncio
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hushbell import NotFound, Reason, hookimpl, printable
from hushbell.cli import (
    Client,
    as_worded,
    config_option,
    json_option,
    load_settings,
    local_time,
    print_json,
    print_table,
    speech,
    with_client,
)
from hushbell_plugins.collectors import _calls
from hushbell_plugins.health._settings import KEPT_DAYS, zone_of

Row = dict[str, Any]

BACKFILL_TIMEOUT = 3600
_SIGNS = {
    "gap": ("!", Reason("gap")),
    "unrecoverable": ("x", Reason("unrecoverable gap")),
    "failed": ("f", Reason("ended in a failure")),
    "accepted": ("a", Reason("accepted gap")),
    "backfilled": ("b", Reason("backfilled")),
    "pending": ("~", Reason("not over yet")),
    "unknown": ("?", Reason("not judged")),
    "off": ("-", Reason("nothing expected")),
}


@click.command("list")
@json_option
@with_client
def list_sources(client: Client, as_json: bool) -> None:
    """Each collected source's last success, and what became of its items. This is the default."""
    items = list(client.listing("/api/v1/sources", language=None if as_json else speech().language))
    if as_json:
        print_json({"items": items, "next": None})
        return
    figures = ("offered", "taken", "deferred", "already_seen", "waiting")
    rows = [
        (
            item["source"],
            item["collector"] or Reason("removed"),
            local_time(item["last_success"]) or Reason("never"),
            *(item[name] for name in figures),
            item["last_error"] if item["failures"] else "",
        )
        for item in map(as_worded, items)
    ]
    columns = (
        Reason("Source"),
        Reason("Collector"),
        Reason("Last success"),
        Reason("Offered"),
        Reason("Taken"),
        Reason("Deferred"),
    )
    print_table(
        (*columns, Reason("Already seen"), Reason("Waiting"), Reason("Failing")),
        rows,
        empty=Reason("No source has a collector."),
    )


@click.command()
@click.argument("name")
@config_option
@json_option
def probe(name: str, config_path: Path | None, as_json: bool) -> None:
    """Call a source's collector directly and print what it lists. Needs no server, and marks nothing."""
    loaded = load_settings(config_path)
    if name not in loaded.collectors:
        raise NotFound(
            '"%(name)s" is no source with a collector; known: %(known)s',
            name=name,
            known=", ".join(loaded.collectors) or Reason("none"),
        )
    try:
        items = asyncio.run(_calls.collect(loaded.collectors[name], {}, zone_of(loaded.settings, name)))["items"]
    except _calls.CallFailed as failure:
        raise click.ClickException(Reason("%(place)s: %(cause)s", place=name, cause=failure)) from None
    if as_json:
        print_json({"items": [item | {"source": name} for item in items], "next": None})
        return
    rows = [
        (local_time(item.get("at")), item.get("id"), Reason.of(item["severity"]), item.get("title")) for item in items
    ]
    print_table(
        (Reason("Published"), Reason("Id"), Reason("Severity"), Reason("Title")),
        rows,
        empty=Reason("The source answers, and lists nothing."),
    )


class _ListByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if bare else args)


sources = _ListByDefault("sources", [list_sources, probe], help="List the collected sources, or probe one.")


@click.command()
@click.option("--days", type=click.IntRange(1, KEPT_DAYS), default=14, show_default=True, help="Days up to today.")
@click.option("--source", help="Only this source.")
@click.option("--backfill", is_flag=True, help="First fetch the gap days, or mark them unrecoverable.")
@click.option("--accept", nargs=2, multiple=True, metavar="SOURCE DAY", help="First accept a gap. May be repeated.")
@click.option("--comment", default="", help="Why the gap is accepted.")
@json_option
@with_client
def health(
    client: Client, backfill: bool, accept: list[tuple[str, str]], comment: str, as_json: bool, **window: Any
) -> None:
    """Show events by source and day. Exits with 1 on an open gap, a failing or overdue source, or an old calendar."""
    fetched, language = [], None if as_json else speech().language
    if backfill:
        answer = client.call("POST", "/api/v1/health/backfill", window, timeout=BACKFILL_TIMEOUT, language=language)
        fetched = answer["items"]
    for source, day in accept:
        client.call("POST", "/api/v1/health/accept", {"source": source, "day": day, "comment": comment})
    table = client.call("GET", "/api/v1/health", language=language, **window)
    if as_json:
        print_json(table | {"backfill": fetched} if backfill else table)
    else:
        _print_health(table, fetched)
    sys.exit(0 if table["ok"] else 1)


def _print_health(table: Row, fetched: list[Row]) -> None:
    say = speech()
    rows = [
        (row["source"], Reason.of(row["state"].replace("_", " ")), *map(_cell, row["days"])) for row in table["sources"]
    ]
    columns = Reason("Source"), Reason("State"), *(day[5:] for day in table["days"])
    print_table(columns, rows, empty=Reason("No source is known yet."))
    used = {cell["status"] for row in table["sources"] for cell in row["days"]}
    legend = [f"{sign} {say(meaning)}" for status, (sign, meaning) in _SIGNS.items() if status in used]
    notes = [_fetched(as_worded(each)) for each in fetched]
    for row in map(as_worded, table["sources"]):
        notes += [Reason("%(place)s: %(note)s", place=row["source"], note=finding) for finding in _findings(row)]
    if table["partial_days"]:
        notes.append(Reason("Only some sources delivered on %(days)s.", days=", ".join(table["partial_days"])))
    notes += [Reason("Hushbell was down from %(start)s to %(end)s.", **_span(each)) for each in table["downtime"][-5:]]
    if rows:
        zone = say(Reason("Days in %(zone)s.", zone=table["timezone"]))
        click.echo(f"\n{zone}  {'  '.join(legend)}".rstrip())
    for note in notes:
        click.echo(" ".join(printable(say(note)).split()))


def _span(span: Row) -> dict[str, str]:
    return {"start": local_time(span["from"]), "end": local_time(span["to"])}


def _cell(cell: Row) -> str:
    count, status = cell["count"], cell["status"]
    if status == "ok" or (status == "off" and count):
        return str(count)
    return f"{count if count or status not in ('off', 'unknown', 'pending', 'failed') else ''}{_SIGNS[status][0]}"


def _fetched(result: Row) -> str:
    gap = {"source": result["source"], "day": result["day"]}
    if result["error"]:
        return Reason("Backfill of %(source)s, %(day)s: failed: %(cause)s", **gap, cause=result["error"])
    return Reason(
        "Backfill of %(source)s, %(day)s: %(status)s, %(count)s taken",
        **gap,
        status=Reason.of(result["status"]),
        count=result["taken"],
    )


def _against(row: Row, finding: str) -> str:
    expected = Reason("%(finding)s (expected: %(expected)s)", finding=finding, expected=row["expect"])
    return expected if row["expect"] else finding


def _findings(row: Row) -> Iterator[str]:
    if row["state"] == "calendar_out_of_date":
        yield _against(row, Reason("calendar out of date"))
    if row["last_event"] is None:
        yield _against(row, Reason("has never produced an event"))
    elif row["state"] == "quiet":
        yield _against(row, Reason("quiet; last event %(time)s", time=local_time(row["last_event"])))
    for silence in [each for each in row.get("silences", ()) if each["to"]][-5:]:
        yield Reason("silent from %(start)s to %(end)s", **_span(silence))
    if days := _days(row, "gap"):
        yield Reason("gap on %(days)s; try --backfill", days=days)
    if days := _days(row, "unrecoverable"):
        yield Reason("unrecoverable gap on %(days)s; close it with --accept SOURCE DAY", days=days)
    if row["older_gaps"]:
        yield Reason(
            "open gaps before these days: %(count)s; see --days %(days)s", count=row["older_gaps"], days=KEPT_DAYS
        )
    if row["collector_error"]:
        yield Reason("its collector fails: %(cause)s", cause=row["collector_error"])
    elif row.get("failure"):
        yield row["failure"]
    if row["waiting"]:
        yield Reason("items waiting for a round: %(count)s", count=row["waiting"])


def _days(row: Row, status: str) -> str:
    return ", ".join(cell["day"] for cell in row["days"] if cell["status"] == status)


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [sources, health]
