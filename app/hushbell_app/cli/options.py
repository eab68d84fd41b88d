"""Options and arguments that several commands take."""

import re
import time
from collections.abc import Callable
from typing import Any

import click

from hushbell import NotFound, Refused, format_time, parse_duration, parse_time
from hushbell.cli import Client


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value)
        except Refused as error:
            self.fail(error.reason, param, ctx)


def _moment(text: str) -> str:
    ago = re.fullmatch(r"[\d.]+[a-zA-Z][\w. ]*", text) and not re.search(r"[TtZz]", text)
    return format_time(max(0, time.time() - parse_duration(text)) if ago else parse_time(text))


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise Refused("expected NAME=VALUE")
    return name, value


DURATION = Parsed("duration", parse_duration)
MOMENT = Parsed("time", _moment)
PAIR = Parsed("name=value", _pair)

source_option = click.option("--source", help="Only this source.")
since_option = click.option("--since", type=MOMENT, help="From this time, or this long ago, as in 24h.")
until_option = click.option("--until", type=MOMENT, help="Up to this time, or this long ago.")


def find_alert(client: Client, name: str, source: str | None) -> dict[str, Any]:
    """The alert with an id, or else the latest alert of a `dedup_key`."""
    return find_alerts(client, name, source, most=100)[0]


def find_alerts(
    client: Client, name: str, source: str | None, *, most: int | None, state: str | None = None
) -> list[dict[str, Any]]:
    """The alert with an id, or else those of a `dedup_key`, newest first."""
    if re.fullmatch(r"a\d+", name) and source is None:
        try:
            return [dict(client.call("GET", f"/api/v1/alerts/{name}"))]
        except NotFound:
            pass
    found = list(client.listing("/api/v1/alerts", most, dedup_key=name, source=source, state=state))
    if not found and state:
        raise NotFound('no open alert has the id or the dedup_key "%(name)s"', name=name)
    if not found:
        raise NotFound('no alert has the id or the dedup_key "%(name)s"', name=name)
    sources = sorted({alert["source"] for alert in found})
    if len(sources) > 1:
        raise Refused(
            "this key is used by several sources (%(sources)s); name one with --source", sources=", ".join(sources)
        )
    return found
