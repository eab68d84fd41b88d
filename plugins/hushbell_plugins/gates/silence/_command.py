"""`hushbell silence`."""

import json
import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote

import click

from hushbell import NotFound, Reason, Refused
from hushbell.cli import Client, echo, json_option, local_time, print_json, print_table, speech, with_client

_FIELDS = ("source", "type", "source_ref", "dedup_key", "title", "min_severity", "max_severity")


class _AddByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "-h", "--help"):
            adding = {"--for", "--daily", "--ends-at", "--weekdays", "--match", "--all"} & {
                a.partition("=")[0] for a in args
            }
            args = ["add" if adding or (args and not args[0].startswith("-")) else "list", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_AddByDefault)
def silence() -> None:
    """Add, list and end silences.

    `hushbell silence ALERT --for 2h` is short for `silence add`, and `hushbell silence` for `silence list`.
    """


def _pairs(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[tuple[str, str]]:
    if not all(text.find("=") > 0 for text in texts):
        raise click.BadParameter(Reason("expected NAME=VALUE"))
    return [text.partition("=")[::2] for text in texts]


def _key_of(client: Client, name: str, source: str | None) -> dict[str, str]:
    """The source and key of the alert with this id or key. Without such an alert, the name is taken for a key."""
    found: list[dict[str, Any]] = []
    if source is None and re.fullmatch(r"a\d+", name):
        with suppress(NotFound):
            found = [client.call("GET", f"/api/v1/alerts/{name}")]
    found = found or list(client.listing("/api/v1/alerts", 100, dedup_key=name, source=source))
    if not found:
        echo(Reason("No alert has this key yet; the silence will cover one that comes."), err=True)
        return {"dedup_key": name}
    if len(sources := sorted({alert["source"] for alert in found})) > 1:
        raise Refused(
            "this key is used by several sources (%(sources)s); name one with --source", sources=", ".join(sources)
        )
    return {"source": found[0]["source"], "dedup_key": found[0]["dedup_key"]}


def _shown(silence: dict[str, Any]) -> str:
    return json.dumps(silence["match"], ensure_ascii=False)


def _match(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    match: dict[str, Any] = {}
    for name, text in pairs:
        if name not in _FIELDS and (near := get_close_matches(name, _FIELDS, 1, 0.8)):
            field = "max_severity" if name == "severity" else near[0]
            raise Refused(
                "--match: there is no field %(name)s; write %(field)s=..., or tags.%(name)s=... for a tag",
                name=name,
                field=field,
            )
        table = match if name in _FIELDS else match.setdefault("tags", {})
        table[name.removeprefix("tags.")] = {"glob": text} if "*" in text else text
    return match


@silence.command()
@click.argument("name", metavar="[ALERT]", required=False)
@click.option(
    "--match",
    "pairs",
    metavar="NAME=VALUE",
    callback=_pairs,
    multiple=True,
    help="A field or a tag, as in source=nvr or host=web-*.",
)
@click.option("--all", "everything", is_flag=True, help="Silence every alert.")
@click.option("--source", help="Only this source.")
@click.option("--for", "length", help="How long.  [default: 1h]")
@click.option("--starts-at", help="A time, such as 2026-01-05T22:00+01:00.")
@click.option("--ends-at", help="A time.")
@click.option("--daily", help="Every day, as in 23:00-06:00.")
@click.option("--weekdays", help="Only these days, as in sat,sun.")
@click.option("--timezone", help="The zone of --daily.")
@click.option("--channel", "channels", multiple=True, help="Quiet only this channel; may be repeated.")
@click.option("--discard", is_flag=True, help="Announce nothing at its end.")
@click.option("-m", "--comment", help="Why.")
@json_option
@with_client
def add(
    client: Client,
    name: str | None,
    pairs: list[tuple[str, str]],
    everything: bool,
    length: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Silence one ALERT (an id or a dedup_key), or all that --match fits."""
    if not (name or pairs or everything or fields["source"]):
        raise Refused("name an alert, or give --match, --source or --all")
    if name:
        fields |= _key_of(client, name, fields["source"])
    timed = fields["ends_at"] or fields["daily"] or fields["weekdays"]
    fields |= {
        "for": length or (None if timed else "1h"),
        "weekdays": fields["weekdays"] and fields["weekdays"].split(","),
    }
    made = client.call("POST", "/api/v1/silences", {k: v for k, v in fields.items() if v} | {"match": _match(pairs)})
    line = Reason("Silence %(id)s of %(match)s: %(when)s", id=made["id"], match=_shown(made), when=_when(made))
    print_json(made) if as_json else echo(line)


def _when(each: dict[str, Any]) -> str:
    start = each["starts_at"] if each["state"] == "pending" and not each["daily"] else None
    parts = [
        each["daily"] and Reason("daily %(hours)s", hours=each["daily"]),
        each["weekdays"] and Reason("on %(weekdays)s", weekdays=",".join(each["weekdays"])),
        start and Reason("from %(time)s", time=local_time(start)),
        each["ends_at"] and Reason("until %(time)s", time=local_time(each["ends_at"])),
    ]
    return " ".join(speech().each(*filter(None, parts)))


@silence.command("list")
@click.option("--all", "every", is_flag=True, help="Also those that ended in the last five days.")
@json_option
@with_client
def list_(client: Client, every: bool, as_json: bool) -> None:
    """List silences."""
    listing = client.call("GET", "/api/v1/silences", state="all" if every else None)
    rows = [(s["id"], Reason.of(s["state"]), _when(s), _shown(s), s["comment"]) for s in listing["items"]]
    columns = (Reason("Id"), Reason("State"), Reason("When"), Reason("Match"), Reason("Comment"))
    print_json(listing) if as_json else print_table(columns, rows, empty=Reason("No silences."))


@silence.command()
@click.argument("ids", nargs=-1, required=True)
@with_client
def end(client: Client, ids: tuple[str, ...]) -> None:
    """End silences early. What they held is announced at once."""
    for each in ids:
        client.call("DELETE", f"/api/v1/silences/{quote(each, safe='')}")
        echo(Reason("Ended %(id)s", id=each))
