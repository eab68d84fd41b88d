"""`hushbell stats`, and the route behind it."""

import asyncio
import csv
import sys
import time
from collections import Counter
from typing import Any

import click

from hushbell import Call, Hub, Reason, Refused, Route, format_time, printable
from hushbell.cli import Client, Speech, json_option, print_json, print_table, with_client, with_speech
from hushbell_plugins.tuning._figures import COLUMNS, Figures, Row, checked_grouping
from hushbell_plugins.tuning._times import length, moment

HEADINGS = (
    Reason("Alerts"),
    Reason("Rings"),
    Reason("At night"),
    Reason("To acknowledge"),
    Reason("To recover"),
    Reason("False alarms"),
)
HOURS = "hours_on_call"  # a further column, by person
GROUPS = {"source": Reason("Source"), "type": Reason("Type"), "rule": Reason("Rule"), "person": Reason("Person")}


def _hours_on_call(hub: Hub, since: float, until: float) -> Counter[str] | None:
    """Return each person's hours on call, or `None` if no plugin has rotas."""
    ask = getattr(hub.hooks, "hushbell_hours_on_call", None)
    answers = ask(hub=hub, since=since, until=until) if ask else []
    return sum(map(Counter, answers), Counter[str]()) if answers else None


async def _answer(call: Call) -> dict[str, Any]:
    hub, query = call.hub, call.request.query_params
    by, since = checked_grouping(query.get("by", "type")), moment("since", query.get("since", "7d"))
    until = moment("until", query["until"]) if "until" in query else time.time()
    if until <= since:
        raise Refused("until must be later than since")

    def read() -> dict[str, Any]:
        figures = Figures(hub.history, hub.settings, hub.actors, since, until)
        total, rows = figures.total(), figures.rows(by)
        if by == "person" and (hours := _hours_on_call(hub, since, until)) is not None:
            rows = [row | {HOURS: round(hours[row["name"]], 1)} for row in rows]
            total[HOURS] = round(sum(hours[row["name"]] for row in rows), 1)
        return {"total": total, "items": rows, "next": None}

    return {"since": format_time(since), "until": format_time(until), "by": by, **await asyncio.to_thread(read)}


ROUTE = Route(["GET"], "/api/v1/stats", _answer, "Alerts, rings and response times, by group", role="viewer")


def cells(row: Row) -> list[str]:
    """A row's figures as people read them."""
    return [
        "–" if row[name] is None else length(row[name]) if name.startswith("time_") else f"{row[name]:,}"
        for name in _columns(row)
    ]


def _columns(row: Row) -> list[str]:
    return [name for name in (*COLUMNS, HOURS) if name in row]


def _inert(text: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe for text. Some split cells at semicolons too."""
    parts = " ".join(printable(text).split()).split(";")
    return ";".join(f"'{part}" if part.lstrip('" ').startswith(tuple("=+-@＝＋－＠")) else part for part in parts)


def _print_csv(answer: dict[str, Any]) -> None:
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    columns = _columns(answer["total"])
    writer.writerow([_inert(answer["by"]), *columns])
    writer.writerows([_inert(row["name"]), *(row[name] for name in columns)] for row in answer["items"])


@click.command()
@click.option("--since", default="7d", show_default=True, help="From this time, or this long ago.")
@click.option("--until", help="Up to this time, or this long ago.")
@click.option("--by", default="type", show_default=True, help="source, type, rule, person or tag:NAME.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with times in seconds.")
@json_option
@with_client
@with_speech
def stats(client: Client, say: Speech, as_csv: bool, as_json: bool, **query: str | None) -> None:
    """Count alerts, rings and false alarms, with the mean times to acknowledge and to recover."""
    if as_csv and as_json:
        raise click.UsageError(Reason("give --csv or --json, not both"))
    answer = client.call("GET", ROUTE.path, **query)  # type: ignore[arg-type]
    if as_json:
        print_json(answer)
    elif as_csv:
        _print_csv(answer)
    else:
        rows = [say.each(row["name"] or Reason("(none)"), *cells(row)) for row in answer["items"]]
        total = [say.each(Reason("In all"), *cells(answer["total"]))] if rows else []
        heading = GROUPS.get(answer["by"], Reason("Tag"))
        headings = [*HEADINGS, Reason("Hours on call")] if HOURS in answer["total"] else HEADINGS
        print_table(say.each(heading, *headings), rows + total, empty=say(Reason("No alerts in this period.")))
