"""What Apprise posts for `json://` and `form://`, and what clients post to Apprise API."""

import base64
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hushbell import Call, Input, Refused, Route, hookimpl
from hushbell_plugins.inputs._fields import (
    LONGEST_TEXT,
    Fields,
    is_picture,
    message,
    received,
    text_at,
    text_of,
    with_words,
)
from hushbell_plugins.inputs._html import Words, from_html, maybe_html
from hushbell_plugins.inputs._wire import multipart, plain_error, read_fields, submit

if TYPE_CHECKING:
    from starlette.requests import Request


def _files(call: Call, sent: Fields) -> list[tuple[str, bytes]]:
    """The name and bytes of each attachment."""
    if form := multipart(call):
        return form.files
    listed, files = sent.get("attachments"), []
    for each in listed if isinstance(listed, list) else ():
        with suppress(ValueError):
            files.append((text_at(each, "filename"), base64.b64decode(text_at(each, "base64"))))
    return files


def _body(sent: Fields) -> Words:
    """Read the body in its `format`, which `json://` and `form://` do not name."""
    text, declared = text_of(sent, "message") or text_of(sent, "body"), text_of(sent, "format").lower()
    if declared == "html":
        return from_html(text[:LONGEST_TEXT])
    return Words(text) if declared else maybe_html(text)


async def notify(call: Call) -> Fields:
    sent = read_fields(call)
    title, (text, link) = text_of(sent, "title"), _body(sent)
    files = _files(call, sent)
    name, picture = next((file for file in files if is_picture(file[1])), ("", b""))
    own = received(name[:100]) if picture and not (title + text).strip() else None
    more = {"url": link} if link else {}
    fields = message(own or title, text, upload=picture, severity=text_of(sent, "type") or "info", **more)
    if not fields["title"]:
        raise Refused("message: give a message or a title")
    if own:
        fields = with_words(fields, own)
    if files and not picture:
        fields["upload"] = files[0][1]  # so that the alert's story says why nothing is shown
    _, receipt = await submit(call, fields | {"unrated": fields["severity"] == "info"}, "apprise")
    return {"events": [receipt]}


def _key(request: "Request", body: bytes) -> str | None:
    """Return Apprise API's configuration key, which here is the token."""
    return request.path_params.get("key") or request.headers.get("x-apprise-config-id")


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = partial(Route, access="ingest", error=plain_error)
    routes = [
        route(["POST", "PUT"], "", notify, "Apprise's json:// and form://"),
        route(["POST"], "/notify", notify, "Apprise API: notify", token=_key),
        route(["POST"], "/notify/{key}", notify, "Apprise API: notify, with the token as the key", token=_key),
    ]
    return [Input("apprise", routes, prefix="/in/apprise")]
