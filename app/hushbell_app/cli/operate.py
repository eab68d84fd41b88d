"""Everyday commands against a running server."""

import sys
from typing import Any
from urllib.parse import quote

import click

from hushbell import Reason, Refused, printable
from hushbell._spec.event import MAX_REQUEST
from hushbell.cli import Client, json_option, local_time, print_json, print_table, with_client
from hushbell_app.cli.language import term
from hushbell_app.cli.options import PAIR, find_alert, source_option


@click.command()
@click.argument("words", nargs=-1, metavar="TITLE [BODY]")
@click.option("--title", help="The same as TITLE.")
@click.option("--body", help="The same as BODY.")
@click.option("-s", "--severity", help="info, warning, error or critical.  [default: warning]")
@click.option("--source", help="Who is sending.")
@click.option("--type", help="What kind of problem it is.")
@click.option("--source-ref", "--ref", help="The device or the thing concerned.")
@click.option("--dedup-key", "--key", help="Events with the same key are one alert.")
@click.option("--kind", default="message", show_default=True, help="message, sample or state.")
@click.option("-t", "--tag", "tags", type=PAIR, multiple=True, help="A tag; may be repeated.")
@click.option("--link", help="An address with more about it.")
@click.option("--id", help="A retry with the same id is stored once.")
@click.option("--resolved", is_flag=True, help="Send a recovery.")
@json_option
@with_client
def send(
    client: Client, words: tuple[str, ...], tags: list[tuple[str, str]], link: str | None, as_json: bool, **fields: Any
) -> None:
    """Send one event. A BODY of - is read from standard input."""
    if len(words) > 2:
        raise Refused("put the title in quotes; only a title and a body are expected")
    fields |= dict(zip(("title", "body"), words, strict=False))
    if fields["body"] == "-":
        fields["body"] = sys.stdin.buffer.read(MAX_REQUEST // 8).decode("utf-8-sig", errors="replace")
    answer = client.call("POST", "/api/v1/events", fields | {"tags": dict(tags), "url": link})
    receipt = answer["events"][0]
    by = f" by {receipt['by']}" if receipt["by"] else ""
    print_json(answer) if as_json else click.echo(
        printable(f"{receipt['alert_id'] or '-'} {receipt['verdict']}{by}: {receipt['reason']}")
    )


def status_of(alert: dict[str, Any]) -> str:
    """It is `told` only once a channel has taken a notification."""
    if alert["state"] != "open":
        return term(alert["state"])
    if alert["held"]:
        status = Reason("held by %(by)s", by=alert["held"]["by"])
    else:
        status = Reason("told") if alert.get("heard") else Reason("queued") if alert["told_at"] else Reason("not told")
    for word in ("acknowledged", "escalated"):
        status = Reason("%(status)s, %(mark)s", status=status, mark=term(word)) if alert[word] else status
    return status


@click.command()
@click.option(
    "--state", type=click.Choice(["open", "closed", "resolved", "expired", "all"]), default="open", show_default=True
)
@click.option("--all", "every", is_flag=True, help="The same as --state all.")
@source_option
@click.option("--severity", help="Only this severity.")
@click.option("--held-by", help="Only those that this processor holds.")
@click.option("-q", "--search", "q", help="Only those with these words.")
@click.option("--limit", type=click.IntRange(1), default=200, show_default=True)
@json_option
@with_client
def alerts(client: Client, state: str, every: bool, limit: int, as_json: bool, **filters: Any) -> None:
    """List alerts, newest first."""
    found = list(
        client.listing("/api/v1/alerts", limit + 1, state=None if every or state == "all" else state, **filters)
    )
    items = found[:limit]
    if as_json:
        print_json({"items": items, "next": items[-1]["id"][1:] if len(found) > limit else None})
        return
    rows = [
        (a["id"], a["severity"], local_time(a["opened_at"]), a["dedup_count"], status_of(a), a["title"], a["dedup_key"])
        for a in items
    ]
    print_table(
        ("Id", "Severity", "Opened", "Count", "Status", "Title", "Key"),
        rows,
        empty="No such alerts." if every or state != "open" else "No open alerts.",
    )
    if len(found) > limit:
        click.echo("There are more; raise --limit to see them.")


def _action(name: str, done: str, text: str) -> click.Command:
    @click.command(name, help=f"{text}\n\nEach ALERT is an id or a dedup_key.")
    @click.argument("names", nargs=-1, required=True, metavar="ALERT...")
    @click.option("--source", help="The source, if several use the key.")
    @click.option("-m", "--comment", default="", help="Kept in the alert's story.")
    @with_client
    def command(client: Client, names: tuple[str, ...], source: str | None, comment: str) -> None:
        for alert in [find_alert(client, each, source, state="open") for each in names]:
            client.call("POST", f"/api/v1/alerts/{alert['id']}/{name}", {"comment": comment})
            click.echo(printable(f"{done} {alert['id']}: {alert['title']}"))

    return command


ack = _action("ack", "Acknowledged", "Acknowledge alerts: no more repeats, reminders or escalation.")
resolve = _action("resolve", "Resolved", "Close alerts, and tell their channels of the recovery.")
release = _action("release", "Released", "Tell held alerts now.")


@click.command()
@click.argument("verb", type=click.Choice(["list", "test"]), default="list")
@click.argument("names", nargs=-1)
@json_option
@with_client
def channels(client: Client, verb: str, names: tuple[str, ...], as_json: bool) -> None:
    """List the channels' health, or send a test to NAMES (by default, to every unpaid one)."""
    listing = client.call("GET", "/api/v1/channels")
    if verb == "test":
        wanted = names or [each["name"] for each in listing["items"] if not each["paid"]]
        results = [client.call("POST", f"/api/v1/channels/{quote(name, safe='')}/test") for name in wanted]
        rows = [(each["channel"], "sent" if each["sent"] else "FAILED", each["detail"]) for each in results]
        print_json({"items": results, "next": None}) if as_json else print_table(("Channel", "Test", "Detail"), rows)
        sys.exit(0 if all(each["sent"] for each in results) else 1)
    if as_json:
        print_json(listing)
        return
    print_table(
        ("Channel", "Type", "State", "Queued", "Left", "Last sent", "Last error"),
        [
            (
                c["name"],
                c["type"],
                c["state"],
                c["queued"],
                ", ".join(f"{k} {n}" for k, n in c["limits"].items()),
                local_time(c["last_sent"]),
                c["last_error"],
            )
            for c in listing["items"]
        ],
    )
