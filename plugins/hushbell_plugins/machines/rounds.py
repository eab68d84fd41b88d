"""The ways in for a round: `POST /api/v1/rounds` and `hushbell report`."""

import json
import re
import sys
from typing import TYPE_CHECKING, Any

import click

from hushbell import Call, Reason, Refused, Route, Severity, charset_of, hookimpl, printable
from hushbell.cli import Client, as_worded, echo, json_option, local_time, print_json, speech, with_client

if TYPE_CHECKING:
    from starlette.responses import Response

PATH = "/api/v1/rounds"
_MOST_BYTES = 4 * 2**20
# A colon without a space after it is part of the key, as in heartbeat_stale:db1.
_LINE = re.compile(r"(\S+?)[ \t]*+(?::\s|:$|：)(.*)")


def _text(data: bytes, all_clear: str, content_type: str = "") -> str:
    text = data.decode(charset_of(content_type), "replace")
    if "\0" in text:  # as in UTF-16
        raise Refused("the round is not UTF-8 text")
    if not text.strip():
        raise Refused(
            "the input is empty, which is not a round; to say that all is clear, send %(text)s", text=all_clear
        )
    return text


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused("the round is not valid JSON: %(cause)s", cause=error) from None


async def post_round(call: Call) -> "Response":
    from starlette.responses import JSONResponse

    body = _json(_text(call.body, '"conditions": []', call.request.headers.get("content-type", "")))
    if not isinstance(body, dict):
        raise Refused('a round is a JSON object with "source" and "conditions"')
    if call.caller and call.caller.source:
        body["source"] = call.caller.source
    answer = await call.hub.act("round", body)
    for receipt in answer["events"]:
        if receipt["verdict"] == "refused":
            raise Refused(receipt["reason"])
    return JSONResponse(call.worded(answer), 202)


def read_round(data: bytes, source: str) -> dict[str, Any]:
    """From a JSON round, a JSON list of conditions, or `key: title` lines."""
    if len(data) > _MOST_BYTES:
        raise Refused("over the limit of 4 MiB a round")
    text = _text(data, "[]")
    if not text.lstrip().startswith(("{", "[")):
        lines = enumerate(map(str.strip, text.splitlines()), 1)
        return {"source": source, "conditions": [_condition(number, line) for number, line in lines if line]}
    value = _json(text)
    body: dict[str, Any] = {"source": source, **(value if isinstance(value, dict) else {"conditions": value})}
    if body["source"] != source:
        raise Refused('the round names another source than "%(name)s"', name=source)
    return body


def _condition(number: int, line: str) -> dict[str, str]:
    parts = _LINE.fullmatch(line)
    if parts is None:
        raise Refused(
            'line %(number)s: expected "key: title", with no space in the key; nothing was sent', number=number
        )
    return {"key": parts[1], "title": parts[2].strip()}


@click.command()
@click.argument("source")
@click.option("-s", "--severity", help="For conditions that give none.  [default: warning]")
@json_option
@with_client
def report(client: Client, source: str, severity: str | None, as_json: bool) -> None:
    """Send a round from standard input: all the problems that SOURCE sees now.

    The input is `key: title` lines, or JSON. [] means all clear; empty input is refused.
    """
    default = None if severity is None else _severity(severity)
    body = read_round(sys.stdin.buffer.read(_MOST_BYTES + 1), source)
    if default and isinstance(conditions := body.get("conditions"), list):
        body["conditions"] = [{"severity": default} | each if isinstance(each, dict) else each for each in conditions]
    say = speech()
    answer = client.call("POST", PATH, body, language=None if as_json else say.language)
    if as_json:
        print_json(answer)
        return
    lines = [(each, Reason.of(each["verdict"]), each["reason"]) for each in map(as_worded, answer["events"])]
    lines += [
        (each, Reason("missing"), Reason("closes at %(time)s", time=local_time(each["closes_at"])))
        for each in answer["missing"]
    ]
    if not answer["events"]:
        echo(Reason("All clear."))
    for each, head, text in lines:
        outcome = say(Reason("%(head)s: %(text)s", head=head, text=text))
        click.echo(printable(f"{each['alert_id']} {each['dedup_key']} {outcome}"))
    for warning in as_worded(answer)["warnings"]:
        echo(Reason("Warning: %(text)s", text=warning), err=True)


def _severity(word: str) -> str:
    try:
        return str(Severity.parse(word))
    except Refused as refusal:
        raise Refused("--severity: %(cause)s", cause=refusal) from None


@hookimpl
def hushbell_routes() -> list[Route]:
    return [Route(["POST"], PATH, post_round, "Submit a machine source's round", access="ingest")]


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [report]
