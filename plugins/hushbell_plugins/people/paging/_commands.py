"""`hushbell page` and `hushbell assign`."""

import re

import click

from hushbell import NotFound, Reason, Refused
from hushbell.cli import Client, as_worded, echo, json_option, print_json, speech, with_client
from hushbell_plugins.people.paging._processor import why_not_rung


@click.command()
@click.argument("name")
@click.argument("text", nargs=-1, required=True)
@json_option
@with_client
def page(client: Client, name: str, text: tuple[str, ...], as_json: bool) -> None:
    """Ring a person or a rota with a critical alert, again and again until it is taken."""
    language = None if as_json else speech().language
    made = client.call("POST", "/api/v1/pages", {"to": name, "text": " ".join(text)}, language=language)
    line = why_not_rung(as_worded(made)) or Reason(
        "Paged %(name)s: %(id)s", name=name, id=made["events"][0]["alert_id"]
    )
    print_json(made) if as_json else echo(line)


def _id_of(client: Client, alert: str, source: str | None) -> str:
    if re.fullmatch(r"a\d+", alert) and source is None:
        return alert
    found = list(client.listing("/api/v1/alerts", 100, dedup_key=alert, source=source, state="open"))
    if not found:
        raise NotFound('no open alert has the id or the dedup_key "%(name)s"', name=alert)
    if len(sources := sorted({each["source"] for each in found})) > 1:
        names = ", ".join(sources)
        raise Refused("this key is used by several sources (%(sources)s); name one with --source", sources=names)
    return str(found[0]["id"])


@click.command()
@click.argument("alert")
@click.argument("name")
@click.option("--source", help="The source, if several use the key.")
@json_option
@with_client
def assign(client: Client, alert: str, name: str, source: str | None, as_json: bool) -> None:
    """Hand an ALERT over to a person or a rota: end its acknowledgement, and ring them."""
    path = f"/api/v1/alerts/{_id_of(client, alert, source)}/assign"
    made = client.call("POST", path, {"to": name}, language=None if as_json else speech().language)
    print_json(made) if as_json else echo(as_worded(made)["text"])
