"""`hushbell history`."""

import json
from typing import Any

import click

from hushbell import Event
from hushbell._spec.event import OWN_SOURCE
from hushbell.cli import Client, json_option, local_time, print_json, print_table, with_client
from hushbell_app.cli.options import since_option, source_option, until_option


def _replay_line(event: dict[str, Any]) -> str:
    sent = event | {"at": event["received_at"], "dedup_key": event["sent_dedup_key"]}
    return json.dumps({name: sent[name] for name in ("at", *Event.__struct_fields__) if sent.get(name)})


@click.command()
@source_option
@click.option("--alert", "alert_id", help="Only this alert's events.")
@click.option(
    "--verdict",
    type=click.Choice(["passed", "held", "merged", "dropped", "recorded", "refused"]),
    help="Only events with this verdict.",
)
@click.option("--by", help="Only events that this processor stopped.")
@since_option
@until_option
@click.option("--limit", type=click.IntRange(1), help="At most this many.  [default: 50; all with --export]")
@click.option("--export", is_flag=True, help="Print JSON Lines for `hushbell replay`, oldest first.")
@json_option
@with_client
def history(client: Client, limit: int | None, export: bool, as_json: bool, **filters: Any) -> None:
    """List events with their verdicts, newest first."""
    if export:
        for event in client.listing("/api/v1/events", limit, order="oldest", **filters):
            if event["source"] != OWN_SOURCE:
                click.echo(_replay_line(event))
        return
    items = list(client.listing("/api/v1/events", limit or 50, **filters))
    if as_json:
        print_json({"items": items, "next": None})
        return
    rows = [
        (
            local_time(e["received_at"]),
            e["alert_id"],
            e["source"],
            "recovery" if e["resolved"] else e["severity"],
            e["title"] or e["dedup_key"],
            e["verdict"],
            e["by"],
        )
        for e in items
    ]
    print_table(("Time", "Alert", "Source", "Severity", "Title", "Verdict", "By"), rows, empty="No events.")
