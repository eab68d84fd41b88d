"""The mapping input, and the command that tries a mapping on a sample."""

import sys
from pathlib import Path
from typing import BinaryIO
from urllib.parse import parse_qsl

import click

from hushbell import Call, Input, NotFound, Reason, Refused, Route, Settings, hookimpl
from hushbell.cli import config_option, echo, load_settings, print_json
from hushbell_plugins.inputs._fields import Fields, is_picture
from hushbell_plugins.inputs._mappings import ERROR_TAG, Mapping, Payload, WithMappings, map_payload
from hushbell_plugins.inputs._wire import MOST_BYTES, multipart, plain_error, read_headers


def _require(name: str, settings: Settings) -> Mapping:
    mappings = settings.section(WithMappings).mappings
    if name not in mappings:
        raise NotFound("the settings have no [mappings.%(name)s]", name=name[:64])
    return mappings[name]


def _payload(call: Call, mapping: Mapping) -> Payload:
    query, headers, form = call.request.query_params, read_headers(call.request), multipart(call)
    if form is None:
        return Payload.of(mapping, call.body, headers, query=query)
    files = [data for _, data in form.files] if mapping.upload else []
    return Payload("", form.fields, query, headers, upload=max(files, key=is_picture, default=b""))


async def receive(call: Call) -> Fields:
    request, settings = call.request, call.hub.settings
    name = request.path_params["name"]
    payload = _payload(call, _require(name, settings))
    source = call.caller.source if call.caller else None
    events = [call.event(fields) for fields in map_payload(name, payload, settings, source)]
    receipts = await call.hub.submit(events) if events else []
    if refused := [receipt.reason for receipt in receipts if receipt.verdict == "refused"]:
        raise Refused(refused[0])
    return {"events": receipts}


@click.command("map")
@click.argument("name")
@click.argument("sample", type=click.File("rb"), required=False)
@click.option("--query", default="", metavar="A=1&B=2", help="The query of the sender's address.")
@click.option("--header", "-H", "headers", multiple=True, metavar='"NAME: VALUE"', help="A header of the request.")
@click.option("--topic", default="", help="The MQTT topic.")
@config_option
def try_mapping(
    name: str, sample: BinaryIO | None, query: str, headers: tuple[str, ...], topic: str, config_path: Path | None
) -> None:
    """Print the events that the mapping NAME makes of a SAMPLE payload (a file, or - for standard input).

    Nothing is sent or stored. The exit status is 1 if a template fails.
    """
    settings = load_settings(config_path).settings
    mapping = _require(name, settings)
    if sample is None and not query:
        raise click.UsageError(Reason("give a SAMPLE, or --query"))
    given = {key.strip().lower(): value.strip() for key, _, value in (each.partition(":") for each in headers)}
    payload = Payload.of(
        mapping,
        sample.read(MOST_BYTES + 1) if sample else b"",
        query=dict(parse_qsl(query.removeprefix("?"), keep_blank_values=True)),
        headers=given,
        topic=topic,
    )
    if "\ufffd" in payload.text:
        flag = '-H "Content-Type: text/plain; charset=NAME"'
        echo(
            Reason("Some bytes of the sample do not fit its charset, which is UTF-8 without %(flag)s.", flag=flag),
            err=True,
        )
    events = [settings.event(fields) for fields in map_payload(name, payload, settings)]
    print_json([event.to_json() for event in events])
    if not events:
        echo(Reason("No event: `when` is false, or the list of `each` is empty."), err=True)
    if failed := [event.tags[ERROR_TAG] for event in events if ERROR_TAG in event.tags]:
        echo(Reason("A template failed: %(cause)s", cause=failed[0]), err=True)
        sys.exit(1)


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [WithMappings]


@hookimpl
def hushbell_inputs() -> list[Input]:
    summary = "Any JSON, form, query or text, through a mapping"
    route = Route(["POST", "PUT", "GET"], "/{name}", receive, summary, access="ingest", error=plain_error)
    return [Input("mapping", [route], prefix="/in/mapping")]


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [try_mapping]
