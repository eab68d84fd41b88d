"""Reading requests and answering them. A body is taken for what it is, as senders' content types are often wrong."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from hushbell import Call, Event, Receipt, Refused
from hushbell_plugins.inputs._fields import Fields, storable

if TYPE_CHECKING:
    from starlette.responses import Response

MOST_BYTES = 4 * 2**20
MOST_FORM_FIELDS = 1000

_FORM = re.compile(r"[\w.%+\[\]-]{1,200}=")
_JSON = re.compile(r"\{|\[\s*[{\]]")


def decode(body: bytes) -> str:
    if len(body) > MOST_BYTES:
        raise Refused("over the limit of 4 MiB a payload")
    try:
        return body.decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeError:
        raise Refused("the body is not UTF-8 text") from None


def parse(text: str) -> Any:
    """JSON or a form; `None` for other text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if _JSON.match(text):
            raise Refused(f"the body is not valid JSON: {error}") from None
    if not _FORM.match(text):
        return None
    if text.count("&") >= MOST_FORM_FIELDS:
        raise Refused(f"over the limit of {MOST_FORM_FIELDS:,} fields a form")
    return dict(parse_qsl(text, keep_blank_values=True))


def as_object(value: object, name: str = "the body") -> Fields:
    if not isinstance(value, dict):
        raise Refused(f"{name} must be a JSON object")
    return value


async def multipart(call: Call) -> Fields | None:
    """The text fields of a multipart form, if the body is one."""
    from starlette.formparsers import MultiPartException

    if not call.request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return None
    try:
        async with call.request.form(max_part_size=len(call.body), max_fields=MOST_FORM_FIELDS) as form:
            return {name: value for name, value in form.items() if isinstance(value, str)}
    except (MultiPartException, ValueError) as error:
        raise Refused(f"the body is not a valid multipart form: {error}") from None


async def read_fields(call: Call) -> Fields:
    """The members of a JSON object or a form, over those of the query."""
    fields = await multipart(call)
    if fields is None:
        text = decode(call.body)
        fields = as_object(parse(text)) if text else {}
    return {**call.request.query_params, **fields}


async def submit(call: Call, fields: Mapping[str, Any], source: str) -> tuple[Event, Receipt]:
    event = call.event(storable(fields), source=source)
    [receipt] = await call.hub.submit([event])
    if receipt.verdict == "refused":
        raise Refused(receipt.reason)
    return event, receipt


def reply(value: object, status: int = 200) -> "Response":
    from starlette.responses import Response

    return Response(json.dumps(value), status, media_type="application/json")


def plain_error(status: int, cause: str) -> "Response":
    """For senders that have no shape of error of their own."""
    return reply({"error": cause}, status)
