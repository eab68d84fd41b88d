"""What Apprise posts for `json://` and `form://`."""

import base64
from contextlib import suppress

from hushbell import Call, Input, Reason, Refused, Route, hookimpl
from hushbell_plugins.inputs._fields import Fields, is_picture, message, received, text_at, text_of, with_words
from hushbell_plugins.inputs._wire import multipart, plain_error, read_fields, submit


def _files(call: Call, sent: Fields) -> list[tuple[str, bytes]]:
    """The name and bytes of each attachment."""
    if form := multipart(call):
        return form.files
    listed, files = sent.get("attachments"), []
    for each in listed if isinstance(listed, list) else ():
        with suppress(ValueError):
            files.append((text_at(each, "filename"), base64.b64decode(text_at(each, "base64"))))
    return files


async def notify(call: Call) -> Fields:
    sent = read_fields(call)
    title, text = text_of(sent, "title"), text_of(sent, "message") or text_of(sent, "body")
    files = _files(call, sent)
    name, picture = next((file for file in files if is_picture(file[1])), ("", b""))
    own = received(name[:100]) if picture and not (title + text).strip() else None
    fields = message(own or title, text, upload=picture, severity=text_of(sent, "type") or "info")
    if not fields["title"]:
        raise Refused(Reason("message: give a message or a title"))
    if own:
        fields = with_words(fields, own)
    if files and not picture:
        fields["upload"] = files[0][1]  # so that the alert's story says why nothing is shown
    _, receipt = await submit(call, fields, "apprise")
    return {"events": [receipt]}


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = Route(["POST", "PUT"], "", notify, "Apprise's json:// and form://", access="ingest", error=plain_error)
    return [Input("apprise", [route], prefix="/in/apprise")]
