"""`hushbell why`: the story of one alert."""

from collections.abc import Iterator
from typing import Any

import click

from hushbell import NotFound, parse_time, printable
from hushbell.cli import Client, json_option, local_time, print_json, print_table, with_client
from hushbell_app.cli.operate import status_of
from hushbell_app.cli.options import find_alert
from hushbell_app.timers import pending_timers

Step = tuple[str, str, str]
_TIMERS = {
    ("core", "hold"): "the hold ends",
    ("core", "wake"): "it goes through the chain again",
    ("core", "expire"): "it expires, if no event has come",
}


def _event_steps(event: dict[str, Any]) -> Iterator[Step]:
    by = f" by {event['by']}" if event["by"] else ""
    rule = f' [rule "{event["rule"]}"]' if event["rule"] and event["rule"] not in event["reason"] else ""
    for line in event["trail"]:
        yield event["received_at"], "gate", line
    yield (
        event["received_at"],
        "recovery" if event["resolved"] else "event",
        f"{event['verdict']}{by}: {event['reason']}{rule}",
    )


def _steps(story: dict[str, Any]) -> Iterator[Step]:
    for event in story["events"]:
        yield from _event_steps(event)
    for entry in story["audit"]:
        detail = entry["detail"]
        for line in detail.get("trail", ()):
            yield entry["at"], "gate", line
        yield entry["at"], entry["kind"].replace("_", " "), f"{entry['by']}: {entry['reason']}"
        for name in ("asked", "answered", "summaries", "refused"):
            if value := detail.get(name):
                yield entry["at"], "", f"{name}: {'; '.join(map(str, value)) if isinstance(value, list) else value}"
    for sent in story["notifications"]:
        yield sent["at"], "notification", f"{sent['channel']}: {sent['title']} ({sent['id']}, {sent['status']})"
        for attempt in sent["deliveries"]:
            detail = f": {attempt['detail']}" if attempt["detail"] else ""
            yield (
                attempt["at"],
                "delivery",
                f"{sent['channel']}, attempt {attempt['attempt']}: {attempt['outcome']}{detail}",
            )


def _pending(story: dict[str, Any]) -> Iterator[str]:
    if held := story["held"]:
        yield f"Held by {held['by']}: {held['reason']}"
    for each in story["queued"]:
        until = f" until {local_time(each['until'])}" if each["until"] else ""
        yield f"Waiting for {each['channel']}{until}: {each['reason']}"
    for timer in pending_timers(story):
        what = _TIMERS.get((timer["by"], timer["name"]), f"{timer['by']} ({timer['name']})")
        yield f"At {local_time(timer['at'])}: {what}"


@click.command()
@click.argument("name", metavar="ALERT")
@click.option("--source", help="The source, if several use the key.")
@json_option
@with_client
def why(client: Client, name: str, source: str | None, as_json: bool) -> None:
    """Say why someone was or was not told: each verdict, its setting, and each delivery.

    ALERT is an id, or a dedup_key for its latest alert.
    """
    try:
        story = client.call("GET", f"/api/v1/alerts/{find_alert(client, name, source)['id']}")
    except NotFound:
        events = list(client.listing("/api/v1/events", 20, dedup_key=name, source=source))[::-1]
        if not events:
            raise
        story = {"events": events, "audit": [], "notifications": []}
    if as_json:
        print_json(story)
        return
    if "id" in story:
        click.echo(printable(f"{story['id']}: {' '.join(story['title'].split())}"))
        facts = f"{story['severity']}, {status_of(story)}; {story['dedup_count']} event(s) from {story['source']}"
        click.echo(printable(f'{facts}; key {story["dedup_key"]}; rule "{story["rule"]}"\n'))
    steps = sorted(_steps(story), key=lambda step: parse_time(step[0]))
    print_table(
        ("Time", "What", "Why"),
        [(local_time(at), what, text) for at, what, text in steps],
        empty="Its history has been pruned.",
    )
    if story.get("more_events"):
        click.echo("Only the first and the latest events are shown; `hushbell history` has all.")
    if "id" in story and (pending := list(_pending(story))):
        click.echo(printable("\n" + "\n".join(pending)))
