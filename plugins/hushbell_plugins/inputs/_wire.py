"""Reading requests and answering them. A body is taken for what it is, as senders' content types are often wrong."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from hushbell import Call, Event, Reason, Receipt, Refused, charset_of
from hushbell_plugins.inputs._fields import Fields, storable

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

MOST_BYTES = 4 * 2**20
MOST_FORM_FIELDS = 1000
HTTP_PRIORITY = re.compile(r"u=\d.*|i")  # the header that browsers and proxies add (RFC 9218)

_BODY = Reason("the body")
_FORM = re.compile(r"[\w.%+\[\]-]{1,200}=")
_JSON = re.compile(r"\{|\[\s*[{\]]")


def decode(body: bytes, content_type: str = "") -> str:
    """A body as text, in its declared charset or else UTF-8. A byte that does not fit becomes U+FFFD."""
    if len(body) > MOST_BYTES:
        raise Refused("over the limit of 4 MiB a payload")
    return body.decode(charset_of(content_type), "replace").replace("\r\n", "\n").strip()


def content_type_of(request: "Request") -> str:
    return request.headers.get("content-type", "")


def read_text(call: Call) -> str:
    return decode(call.body, content_type_of(call.request))


def read_headers(request: "Request") -> dict[str, str]:
    """The headers by lower-case name, read as UTF-8 where Starlette reads Latin-1. Of repeated ones, the first."""
    return {name.decode("latin-1"): value.decode(errors="replace") for name, value in reversed(request.headers.raw)}


def parse(text: str, content_type: str = "") -> Any:
    """JSON or a form; `None` for other text. The charset of `content_type` is that of a form's percent escapes."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if _JSON.match(text):
            raise Refused("the body is not valid JSON: %(error)s", error=error) from None
    if not _FORM.match(text):
        return None
    if text.count("&") >= MOST_FORM_FIELDS:
        raise _too_many_fields()
    return dict(parse_qsl(text, keep_blank_values=True, encoding=charset_of(content_type)))


def is_structured(text: str) -> bool:
    """Whether a text starts as JSON or a form does."""
    return bool(_JSON.match(text) or _FORM.match(text))


def _too_many_fields() -> Refused:
    return Refused("over the limit of %(most)s fields a form", most=f"{MOST_FORM_FIELDS:,}")


def as_object(value: object, name: str = _BODY) -> Fields:
    if not isinstance(value, dict):
        raise Refused("%(name)s must be a JSON object", name=name)
    return value


def any_case(value: object, name: str = _BODY) -> Fields:
    """A JSON object with its names in lower case, as a server written in Go takes them in any case.

    Only this level is changed, for Go leaves the names in a map, such as labels, as they are. As in Go, the last of
    several spellings wins, and a null is no value.
    """
    return {key.casefold(): member for key, member in as_object(value, name).items() if member is not None}


@dataclass(frozen=True)
class Multipart:
    """A multipart form: its text fields by name, and the name and bytes of each file."""

    fields: Fields = field(default_factory=dict)
    files: list[tuple[str, bytes]] = field(default_factory=list)


def multipart(call: Call) -> Multipart | None:
    """The body as a multipart form, if it is one. Starlette's reader turns to Latin-1 at a field's first bad byte."""
    from python_multipart.multipart import Field, File, create_form_parser

    declared, form, parts = content_type_of(call.request), Multipart(), count(1)
    if not declared.lower().startswith("multipart/form-data"):
        return None

    def take(part: Field | File) -> None:
        if next(parts) > MOST_FORM_FIELDS:
            raise _too_many_fields()
        if isinstance(part, File):
            part.file_object.seek(0)
            form.files.append((decode(part.file_name or b"", declared), part.file_object.read()))
        else:
            charset = charset_of(part.content_type or "", charset_of(declared))
            form.fields[decode(part.field_name or b"")] = (part.value or b"").decode(charset, "replace")

    try:
        headers = {"Content-Type": declared.encode("latin-1")}
        parser = create_form_parser(headers, take, take, {"MAX_MEMORY_FILE_SIZE": MOST_BYTES})
        parser.write(call.body)
        parser.finalize()
    except ValueError as error:
        raise Refused("the body is not a valid multipart form: %(error)s", error=error) from None
    return form


def read_fields(call: Call) -> Fields:
    """The members of a JSON object or a form, over those of the query."""
    if form := multipart(call):
        return {**call.request.query_params, **form.fields}
    text = read_text(call)
    return {**call.request.query_params, **(as_object(parse(text, content_type_of(call.request))) if text else {})}


def read_wrapped(call: Call, name: str) -> Fields:
    """Return a JSON object that is the body, or that a form holds in the field `name`."""
    sent = read_fields(call)
    return as_object(parse(sent[name].strip()), name) if isinstance(sent.get(name), str) else sent


async def submit(call: Call, fields: Mapping[str, Any], source: str) -> tuple[Event, Receipt]:
    event = call.event(storable(fields), source=source)
    [receipt] = await call.hub.submit([event])
    if receipt.verdict == "refused":
        raise Refused(receipt.reason)
    return event, receipt


def reply(value: object, status: int = 200) -> "Response":
    from starlette.responses import Response

    return Response(json.dumps(value), status, media_type="application/json")


def text_reply(status: int, text: str) -> "Response":
    from starlette.responses import PlainTextResponse

    return PlainTextResponse(text, status)


def plain_error(status: int, cause: str) -> "Response":
    """For senders that have no shape of error of their own."""
    return reply({"error": cause}, status)
