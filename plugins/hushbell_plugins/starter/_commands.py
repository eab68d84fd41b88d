"""`hushbell add` and `hushbell remove`, and the routes through which they reach a running server."""

import sys
from collections.abc import Callable
from typing import Any, Literal

import click
import msgspec

from hushbell import Call, Change, Reason, Refused, Route, Unwritable, format_duration, parse_duration
from hushbell.cli import Client, LocalSettings, as_worded, echo, json_option, print_json, speech, with_server_or_file
from hushbell_plugins.starter import _changes
from hushbell_plugins.starter._init import starter_settings

Answer = dict[str, Any]


class Request(msgspec.Struct, forbid_unknown_fields=True):
    verb: Literal["add", "remove"]
    section: Literal["channels", "sources"]
    name: str
    url: str = ""
    type: str | None = None
    monitor: bool = False
    expect: str = ""

    def change(self, token: str, say: Callable[[str], str]) -> Change:
        place = f"{self.section}.{self.name}"
        if self.verb == "remove":
            return Change(Reason("removed %(place)s", place=place), _changes.removing(self.section, self.name))
        if self.section == "channels":
            keys = {"type": self.type, "url": _changes.checked_url(self.url)}
        else:
            every = self.expect and format_duration(parse_duration(self.expect))
            keys = _changes.source_keys(token, monitor=self.monitor, every=every)
        edit = _changes.adding(self.section, self.name, keys)
        return Change(Reason("added %(place)s", place=place), edit, starter_settings(say=say))

    def answer(self, token: str, error: Unwritable | None = None) -> Answer:
        made = {"token": token} if (self.verb, self.section) == ("add", "sources") else {}
        by_hand = {"reason": error.reason, "lines": error.lines, "remove": error.gone} if error else {}
        return {"name": self.name, "saved": error is None, **made, **by_hand}


async def _route(call: Call) -> Answer:
    hub, token, by = call.hub, _changes.new_token(), call.caller.actor if call.caller else ""
    try:
        request = msgspec.json.decode(call.body, type=Request)
        await hub.settings_file.change(request.change(token, lambda text: hub.word(text, hub.settings.language)), by=by)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refused("not valid JSON: %(error)s", error=error) from None
    except Unwritable as error:
        return call.worded(request.answer(token, error))
    return request.answer(token)


ROUTES = [Route(["POST"], "/api/v1/settings", _route, "Add or remove a channel or a source")]


def _do(target: Client | LocalSettings, as_json: bool, **fields: Any) -> Answer:
    """Make a change. If it has to be made by hand, say how and exit."""
    request, token = Request(**fields), _changes.new_token()
    if isinstance(target, Client):
        answer: Answer = as_worded(target.call("POST", "/api/v1/settings", fields, language=speech().language))
    else:
        try:
            target.change(request.change(token, speech()))
            answer = request.answer(token)
        except Unwritable as error:
            answer = request.answer(token, error)
    if answer["saved"]:
        return answer
    if as_json:
        print_json(answer)
        sys.exit(1)
    echo(Reason("Nothing was saved: %(cause)s. Make this change by hand, and reload.", cause=answer["reason"]))
    for place in answer["remove"]:
        echo(Reason("Remove %(place)s.", place=place))
    click.echo(answer["lines"])
    if "token" in answer:
        echo(Reason("A token that you can use: %(token)s", token=answer["token"]))
    sys.exit(1)


@click.group()
def add() -> None:
    """Add a channel or a source to the settings. A running server takes it up at once."""


@add.command()
@click.argument("name")
@click.argument("address", metavar="URL")
@click.option("--type", "type_", help="The type of channel, where the URL does not say it.")
@json_option
@with_server_or_file
def channel(target: Client | LocalSettings, name: str, address: str, type_: str | None, as_json: bool) -> None:
    """Add a place to be told at, and send it a test. With - for URL, that is read from standard input."""
    url = sys.stdin.readline().strip().lstrip("\ufeff") if address == "-" else address
    answer = _do(target, as_json, verb="add", section="channels", name=name, url=url, type=type_)
    if isinstance(target, Client):
        test = as_worded(target.call("POST", f"/api/v1/channels/{name}/test", language=speech().language))
    else:
        test = target.test_channel(name)
    if as_json:
        print_json(answer | {"sent": test["sent"], "detail": test["detail"]})
    elif test["sent"]:
        echo(Reason("Saved %(name)s, and the test reached it.", name=name))
    else:
        echo(Reason("Saved %(name)s, but the test failed: %(cause)s", name=name, cause=test["detail"]))
        echo(Reason("To try another URL, first run `hushbell remove channel %(name)s`.", name=name))
    sys.exit(0 if test["sent"] else 1)


@add.command()
@click.argument("name")
@click.option("--monitor", is_flag=True, help='It reports problems and their ends, such as "nas is down".')
@click.option("--expect", metavar="DURATION", default="", help="It is a job that reports this often, such as 1d.")
@json_option
@with_server_or_file
def source(target: Client | LocalSettings, name: str, monitor: bool, expect: str, as_json: bool) -> None:
    """Add a sender, and print its token this once."""
    answer = _do(target, as_json, verb="add", section="sources", name=name, monitor=monitor, expect=expect)
    if as_json:
        print_json(answer)
        return
    echo(Reason("Added %(name)s. This is its token, which is not shown again:", name=name), err=True)
    click.echo(answer["token"])


@click.command()
@click.argument("what", type=click.Choice(["channel", "source"]))
@click.argument("name")
@json_option
@with_server_or_file
def remove(target: Client | LocalSettings, what: str, name: str, as_json: bool) -> None:
    """Remove a channel or a source from the settings, unless a rule or a person needs it."""
    answer = _do(target, as_json, verb="remove", section=f"{what}s", name=name)
    print_json(answer) if as_json else echo(Reason("Removed %(name)s.", name=name))
