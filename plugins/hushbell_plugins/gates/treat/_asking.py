"""Making and listing lasting choices: on the pages, through the API, and with `hushbell treat`."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args
from urllib.parse import quote

import click
import msgspec

from hushbell import Alert, Call, Hub, NotFound, PagePart, Reason, Refused, Route, Visit, WebPage, format_time
from hushbell.cli import Client, as_worded, echo, json_option, print_json, print_table, speech, with_client
from hushbell_plugins.gates.treat._processor import LABELS, Scope, Treat, described, listed, scopes_of, title_of

if TYPE_CHECKING:
    from starlette.responses import Response


async def _body(hub: Hub, alert_id: str, how: str, scope: str | None) -> dict[str, Any]:
    """Return the action for a choice on an alert, which may have closed. `usual` alone takes back all that cover it."""
    alert = await asyncio.to_thread(hub.history.alert, alert_id)
    if alert is None:
        raise NotFound('no alert "%(id)s"', id=alert_id[:64])
    scopes: dict[Any, str] = scopes_of(alert)
    if scope and scope not in scopes:
        raise Refused("for: expected %(names)s", names=", ".join(scopes))
    names: list[Any] = list(scopes) if how == "usual" and not scope else [scope or "key"]
    if how == "always" and names == ["key"] and "title" in scopes:
        names = ["title", "key"]  # a doorbell must wake whatever its text says, and that hides nothing
    chosen = [scopes[name] for name in names]
    return {"scopes": chosen, "as": how, "title": title_of(alert, names[0]), "severity": str(alert.severity)}


async def _post(call: Call) -> dict[str, Any]:
    try:
        sent = msgspec.json.decode(call.body, type=dict[str, str | None])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refused("not valid JSON: %(error)s", error=error) from None
    body = await _body(call.hub, call.request.path_params["id"], sent.get("as") or "", sent.get("for"))
    answer = await call.hub.act("treat", body, by=call.caller.actor if call.caller else None)
    return call.worded({"reason": answer["text"]})


async def _list(call: Call) -> dict[str, Any]:
    rows = listed(await asyncio.to_thread(call.hub.history.state, Treat.name))
    return call.worded({"items": [each | {"at": format_time(each["at"])} for each in rows], "next": None})


ROUTES = [
    Route(["POST"], "/api/v1/alerts/{id}/treat", _post, "Make a lasting choice on an alert", role="responder"),
    Route(["GET"], "/api/v1/choices", _list, "List the lasting choices", role="viewer"),
]


def _on_its_page(visit: Visit, alerts: Sequence[Alert]) -> dict[str, dict[str, Any]]:
    found = {}
    for alert in alerts:
        scopes, state = scopes_of(alert), visit.hub.history.state
        choices = listed({s: c for scope in scopes.values() for s, c in state(Treat.name, key=scope).items()})
        covers = {name: described(scope, title_of(alert, name)) for name, scope in scopes.items()}
        if choices or visit.actor.may("responder"):
            found[alert.id] = {"choices": choices, "covers": covers, "labels": LABELS}
    return found


def _all(visit: Visit, alerts: Sequence[Alert]) -> dict[str, dict[str, Any]]:
    choices = listed(visit.hub.history.state(Treat.name))
    return {"": {"choices": choices, "covers": {}, "labels": LABELS}} if choices else {}


async def _choose(visit: Visit) -> "Response":
    if scope := visit.field("scope"):
        answer = await visit.act("treat", {"scopes": [scope], "as": "usual"})
        return visit.redirect(visit.back, done=answer["text"])
    body = await _body(visit.hub, visit.field("alert"), visit.field("as"), visit.field("for"))
    answer = await visit.act("treat", body)
    return visit.redirect(visit.back, done=answer["text"], undo=("treat", {"scope": body["scopes"][0]}))


PAGES: list[WebPage | PagePart] = [
    PagePart("section", "treat", _on_its_page),
    PagePart("silences", "treat", _all),
    WebPage("/treat", _choose, "POST", role="responder"),
]


@click.command()
@click.argument("alert", required=False)
@click.option("--as", "how", type=click.Choice([*LABELS, "usual"]), help="How it is told from now on.")
@click.option("--for", "scope", type=click.Choice(get_args(Scope)), help="What that covers.  [default: key]")
@json_option
@with_client
def treat(client: Client, alert: str | None, how: str | None, scope: str | None, as_json: bool) -> None:
    """Make a lasting choice on an alert: never tell it, only in the summary, or always wake me.

    Without ALERT, list the choices.
    """
    language = None if as_json else speech().language
    if bool(alert) != bool(how):
        raise click.UsageError(Reason("give an alert and --as, or neither"))
    if alert:
        path = f"/api/v1/alerts/{quote(alert, safe='')}/treat"
        answer = client.call("POST", path, {"as": how, "for": scope}, language=language)
        print_json(answer) if as_json else echo(as_worded(answer)["reason"])
        return
    listing = client.call("GET", "/api/v1/choices", language=language)
    if as_json:
        print_json(listing)
        return
    rows = [(LABELS[each["as"]], each["covers"], each["by"], each["count"]) for each in as_worded(listing)["items"]]
    print_table((Reason("Choice"), Reason("Covers"), Reason("By"), Reason("Alerts")), rows)
