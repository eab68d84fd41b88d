"""`hushbell sources` and `hushbell health`."""

import asyncio
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hushbell import NotFound, hookimpl, printable
from hushbell.cli import (
    Client,
    config_option,
    json_option,
    load_settings,
    local_time,
    print_json,
    print_table,
    with_client,
)
from hushbell_plugins.collectors import _calls
from hushbell_plugins.collectors._settings import KEPT_DAYS, zone_of

Row = dict[str, Any]

BACKFILL_TIMEOUT = 3600
_SIGNS = {
    "gap": ("!", "gap"),
    "unrecoverable": ("x", "unrecoverable gap"),
    "failed": ("f", "ended in a failure"),
    "accepted": ("a", "accepted gap"),
    "backfilled": ("b", "backfilled"),
    "pending": ("~", "not over yet"),
    "unknown": ("?", "not judged"),
    "off": ("-", "nothing expected"),
}


@click.command("list")
@json_option
@with_client
def list_sources(client: Client, as_json: bool) -> None:
    """Each collected source's last success, and what became of its items. This is the default."""
    items = list(client.listing("/api/v1/sources"))
    if as_json:
        print_json({"items": items, "next": None})
        return
    figures = ("offered", "taken", "deferred", "already_seen", "waiting")
    rows = [
        (
            item["source"],
            item["collector"] or "removed",
            local_time(item["last_success"]) or "never",
            *(item[name] for name in figures),
            item["last_error"] if item["failures"] else "",
        )
        for item in items
    ]
    columns = ("Source", "Collector", "Last success", *(name.replace("_", " ").capitalize() for name in figures))
    print_table((*columns, "Failing"), rows, empty="No source has a collector.")


@click.command()
@click.argument("name")
@config_option
@json_option
def probe(name: str, config_path: Path | None, as_json: bool) -> None:
    """Call a source's collector directly and print what it lists. Needs no server, and marks nothing."""
    loaded = load_settings(config_path)
    if name not in loaded.collectors:
        raise NotFound(f'"{name}" is no source with a collector; known: {", ".join(loaded.collectors) or "none"}')
    try:
        items = asyncio.run(_calls.collect(loaded.collectors[name], {}, zone_of(loaded.settings, name)))["items"]
    except _calls.CallFailed as failure:
        raise click.ClickException(f"{name}: {failure}") from None
    if as_json:
        print_json({"items": [item | {"source": name} for item in items], "next": None})
        return
    rows = [(local_time(item.get("at")), item.get("id"), item["severity"], item.get("title")) for item in items]
    print_table(("Published", "Id", "Severity", "Title"), rows, empty="The source answers, and lists nothing.")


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
    fetched = []
    if backfill:
        fetched = client.call("POST", "/api/v1/health/backfill", window, timeout=BACKFILL_TIMEOUT)["items"]
    for source, day in accept:
        client.call("POST", "/api/v1/health/accept", {"source": source, "day": day, "comment": comment})
    table = client.call("GET", "/api/v1/health", **window)
    if as_json:
        print_json(table | {"backfill": fetched} if backfill else table)
    else:
        _print_health(table, fetched)
    sys.exit(0 if table["ok"] else 1)


def _print_health(table: Row, fetched: list[Row]) -> None:
    rows = [(row["source"], row["state"].replace("_", " "), *map(_cell, row["days"])) for row in table["sources"]]
    print_table(("Source", "State", *(day[5:] for day in table["days"])), rows, empty="No source is known yet.")
    used = {cell["status"] for row in table["sources"] for cell in row["days"]}
    legend = [f"{sign} {meaning}" for status, (sign, meaning) in _SIGNS.items() if status in used]
    notes = [_fetched(each) for each in fetched]
    notes += [f"{row['source']}: {finding}" for row in table["sources"] for finding in _findings(row)]
    if table["partial_days"]:
        notes.append(f"Only some sources delivered on {', '.join(table['partial_days'])}.")
    notes += [
        f"Hushbell was down from {local_time(s['from'])} to {local_time(s['to'])}." for s in table["downtime"][-5:]
    ]
    if rows:
        click.echo(f"\nDays in {table['timezone']}.  {'  '.join(legend)}".rstrip())
    for note in notes:
        click.echo(" ".join(printable(note).split()))


def _cell(cell: Row) -> str:
    count, status = cell["count"], cell["status"]
    if status == "ok" or (status == "off" and count):
        return str(count)
    return f"{count if count or status not in ('off', 'unknown', 'pending', 'failed') else ''}{_SIGNS[status][0]}"


def _fetched(result: Row) -> str:
    outcome = f"failed: {result['error']}" if result["error"] else f"{result['status']}, {result['taken']} taken"
    return f"Backfill of {result['source']}, {result['day']}: {outcome}"


def _findings(row: Row) -> Iterator[str]:
    expected = f" (expected: {row['expect']})" if row["expect"] else ""
    if row["state"] == "calendar_out_of_date":
        yield f"calendar out of date{expected}"
    if row["last_event"] is None:
        yield f"has never produced an event{expected}"
    elif row["state"] == "quiet":
        yield f"quiet; last event {local_time(row['last_event'])}{expected}"
    for silence in [each for each in row.get("silences", ()) if each["to"]][-5:]:
        yield f"silent from {local_time(silence['from'])} to {local_time(silence['to'])}"
    for status, advice in ("gap", "try --backfill"), ("unrecoverable", "close it with --accept SOURCE DAY"):
        if days := [cell["day"] for cell in row["days"] if cell["status"] == status]:
            yield f"{_SIGNS[status][1]} on {', '.join(days)}; {advice}"
    if row["older_gaps"]:
        yield f"open gaps before these days: {row['older_gaps']}; see --days {KEPT_DAYS}"
    if row["collector_error"]:
        yield f"its collector fails: {row['collector_error']}"
    elif row.get("failure"):
        yield row["failure"]
    if row["waiting"]:
        yield f"items waiting for a round: {row['waiting']}"


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [sources, health]
