"""`hushbell audit`."""

from typing import Any

import click

from hushbell.cli import Client, json_option, local_time, print_json, print_table, with_client
from hushbell_app.cli.options import since_option, until_option


@click.command()
@click.option("--kind", help="Only entries of this kind, such as pipeline_degraded.")
@click.option("--by", help="Only this processor's or channel's entries.")
@since_option
@until_option
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@json_option
@with_client
def audit(client: Client, limit: int, as_json: bool, **filters: Any) -> None:
    """List what Hushbell held, dropped, expired and failed at, newest first."""
    items = list(client.listing("/api/v1/audit", limit, **filters))
    rows = [(local_time(e["at"]), e["kind"], e["by"], e["alert_id"], e["reason"]) for e in items]
    if as_json:
        print_json({"items": items, "next": None})
    else:
        print_table(("Time", "Kind", "By", "Alert", "Reason"), rows, empty="No audit entries.")
