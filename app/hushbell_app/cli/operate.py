"""Everyday commands against a running server."""

import base64
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from hushbell import Picture, Reason, Refused, printable
from hushbell._spec.event import OPERATOR
from hushbell._spec.picture import MAX_PICTURE
from hushbell.cli import Client, echo, json_option, local_time, print_json, print_table, speech, with_client
from hushbell_app.cli.language import term, title_of
from hushbell_app.cli.options import PAIR, find_alerts, source_option
from hushbell_app.limits import MAX_REQUEST
from hushbell_app.wording import as_worded


def _image(given: str) -> str:
    """An address as it is, and a file as a `data:` URI."""
    if re.match(r"https?://|data:", given, re.IGNORECASE):
        return given
    try:
        with Path(given).open("rb") as file:
            picture = Picture.read(file.read(MAX_PICTURE + 1))
    except OSError as error:
        raise Refused("cannot read %(path)s: %(cause)s", path=given, cause=error.strerror) from None
    return f"data:{picture.content_type};base64,{base64.b64encode(picture.data).decode()}"


def _show_receipt(receipt: dict[str, Any]) -> None:
    say, verdict, reason = speech(), term(receipt["verdict"]), receipt["reason"]
    if receipt["by"]:
        verdict = Reason("%(verdict)s by %(by)s", verdict=verdict, by=receipt["by"])
    outcome = say(Reason("%(head)s: %(text)s", head=verdict, text=reason))
    click.echo(printable(f"{receipt['alert_id'] or '-'} {outcome}"))


@click.command()
@click.argument("words", nargs=-1, metavar="TITLE [BODY]")
@click.option("--title", help="The same as TITLE.")
@click.option("--body", help="The same as BODY.")
@click.option("-s", "--severity", help="info, warning, error or critical.  [default: warning]")
@click.option("--source", help="Who is sending.")
@click.option("--type", help="What kind of problem it is.")
@click.option("--source-ref", "--ref", help="The device or the thing concerned.")
@click.option("--dedup-key", "--key", help="What a recovery, an update or an action names it by.")
@click.option("--kind", default="message", show_default=True, help="message, sample or state.")
@click.option("-t", "--tag", "tags", type=PAIR, multiple=True, help="A tag; may be repeated.")
@click.option("--link", help="An address with more about it.")
@click.option("--runbook", metavar="URL", help="An address that says what to do about it.")
@click.option("--image", metavar="FILE_OR_URL", help="A picture: PNG, JPEG, GIF or WebP, up to 3 MB.")
@click.option("--id", help="A retry with the same id is stored once.")
@click.option("--replaces", is_flag=True, help="Update the latest message of this key.")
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
    trouble = None
    try:
        fields["image"] = fields["image"] and _image(fields["image"])
    except Refused as refusal:  # the text matters more than its picture
        fields["image"], trouble = None, refusal
    language = None if as_json else speech().language
    answer = client.call("POST", "/api/v1/events", fields | {"tags": dict(tags), "url": link}, language=language)
    print_json(answer) if as_json else _show_receipt(as_worded(answer["events"][0]))
    if trouble:
        raise Refused("--image: %(cause)s; the event was sent without it", cause=trouble)


def status_of(alert: dict[str, Any]) -> str:
    """It is `told` only once a channel has taken a notification."""
    if alert["state"] != "open":
        return term(alert["state"])
    if alert["held"]:
        status = Reason("held by %(by)s", by=alert["held"]["by"])
    else:
        status = Reason("told") if alert.get("heard") else Reason("queued") if alert["told_at"] else Reason("not told")
    taken = term("acknowledged")
    if alert.get("acknowledged_by") not in (None, OPERATOR):
        taken = Reason("acknowledged by %(name)s", name=alert["acknowledged_by"])
    for word, mark in (("acknowledged", taken), ("escalated", term("escalated"))):
        status = Reason("%(status)s, %(mark)s", status=status, mark=mark) if alert[word] else status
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
    filters["language"] = None if as_json else speech().language
    found = list(
        client.listing("/api/v1/alerts", limit + 1, state=None if every or state == "all" else state, **filters)
    )
    items = found[:limit]
    if as_json:
        print_json({"items": items, "next": items[-1]["id"][1:] if len(found) > limit else None})
        return
    rows = [
        (
            a["id"],
            term(a["severity"]),
            local_time(a["opened_at"]),
            a["dedup_count"],
            status_of(a),
            a["title"],
            a["dedup_key"],
        )
        for a in as_worded(items)
    ]
    print_table(
        (
            Reason("Id"),
            Reason("Severity"),
            Reason("Opened"),
            Reason("Count"),
            Reason("Status"),
            Reason("Title"),
            Reason("Key"),
        ),
        rows,
        empty=Reason("No such alerts.") if every or state != "open" else Reason("No open alerts."),
    )
    if len(found) > limit:
        echo(Reason("There are more; raise --limit to see them."))


_which_source = click.option("--source", help="The source, if several use the key.")


def _done(action: str, **alert: str) -> str:
    return {
        "ack": Reason("Acknowledged %(id)s: %(title)s", **alert),
        "unack": Reason("Gave back %(id)s: %(title)s", **alert),
        "resolve": Reason("Resolved %(id)s: %(title)s", **alert),
        "release": Reason("Released %(id)s: %(title)s", **alert),
        "note": Reason("Noted on %(id)s: %(title)s", **alert),
    }[action]


def _act(client: Client, action: str, names: tuple[str, ...], source: str | None, body: object) -> None:
    say = speech()
    found = [find_alerts(client, each, source, most=None, state="open") for each in names]
    if action == "release":  # of a key's messages, only those that nobody has heard
        found = [[alert for alert in some if alert["held"] and not alert["told_at"]] or some[:1] for some in found]
    for alert in (alert for some in found for alert in reversed(some)):
        title = title_of(alert, say)
        if action == "unack" and not alert["acknowledged"]:
            echo(Reason("%(id)s is not acknowledged: %(title)s", id=alert["id"], title=title))
            continue
        client.call("POST", f"/api/v1/alerts/{alert['id']}/{action}", body)
        echo(_done(action, id=alert["id"], title=title))


def _action(name: str, text: str) -> click.Command:
    @click.command(name, help=f"{text}\n\nEach ALERT is an id or a dedup_key.")
    @click.argument("names", nargs=-1, required=True, metavar="ALERT...")
    @_which_source
    @click.option("-m", "--comment", default="", help="Kept in the alert's story.")
    @with_client
    def command(client: Client, names: tuple[str, ...], source: str | None, **body: object) -> None:
        _act(client, name, names, source, {key: value for key, value in body.items() if value is not None})

    return command


ack = _action("ack", "Acknowledge alerts: no more repeats, reminders or escalation.")
ack.params.insert(1, click.Option(["--for"], metavar="DURATION", help="Ring again after this long, as in 1h."))
unack = _action("unack", "Take acknowledgements back: the alerts ring again, and escalation goes on.")
resolve = _action("resolve", "Close alerts, and tell their channels of the recovery.")
release = _action("release", "Tell held alerts now.")


@click.command()
@click.argument("name", metavar="ALERT")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@_which_source
@with_client
def note(client: Client, name: str, words: tuple[str, ...], source: str | None) -> None:
    """Add a note to an open alert's story. ALERT is an id or a dedup_key."""
    _act(client, "note", (name,), source, {"text": " ".join(words)})


@click.command()
@click.argument("verb", type=click.Choice(["list", "test"]), default="list")
@click.argument("names", nargs=-1)
@json_option
@with_client
def channels(client: Client, verb: str, names: tuple[str, ...], as_json: bool) -> None:
    """List the channels' health, or send a test to NAMES (by default, to every unpaid one)."""
    say = speech()
    language = None if as_json else say.language
    listing = client.call("GET", "/api/v1/channels", language=language)
    if verb == "test":
        wanted = names or [each["name"] for each in listing["items"] if not each["paid"]]
        results = [
            as_worded(client.call("POST", f"/api/v1/channels/{quote(name, safe='')}/test", language=language))
            for name in wanted
        ]
        rows = [
            (each["channel"], term("sent") if each["sent"] else Reason("FAILED"), each["detail"]) for each in results
        ]
        columns = (Reason("Channel"), Reason("Test"), Reason("Detail"))
        print_json({"items": results, "next": None}) if as_json else print_table(columns, rows)
        sys.exit(0 if all(each["sent"] for each in results) else 1)
    if as_json:
        print_json(listing)
        return
    listing = as_worded(listing)
    print_table(
        (
            Reason("Channel"),
            Reason("Type"),
            Reason("State"),
            Reason("Queued"),
            Reason("Left"),
            Reason("Last sent"),
            Reason("Last error"),
        ),
        [
            (
                c["name"],
                c["type"],
                term(c["state"]),
                c["queued"],
                ", ".join(f"{say(term(k))} {n}" for k, n in c["limits"].items()),
                local_time(c["last_sent"]),
                c["last_error"],
            )
            for c in listing["items"]
        ],
    )
    for each in listing["items"]:
        if error := each.get("listening_error"):
            echo(Reason("Button presses on %(channel)s do not arrive: %(cause)s", channel=each["name"], cause=error))
