"""What Apprise posts for `json://` and `form://`."""

from hushbell import Call, Input, Refused, Route, hookimpl
from hushbell_plugins.inputs._fields import Fields, message, text_of
from hushbell_plugins.inputs._wire import plain_error, read_fields, submit


async def notify(call: Call) -> Fields:
    sent = read_fields(call)
    fields = message(
        text_of(sent, "title"),
        text_of(sent, "message") or text_of(sent, "body"),
        severity=text_of(sent, "type") or "info",
    )
    if not fields["title"]:
        raise Refused("message: give a message or a title")
    _, receipt = await submit(call, fields, "apprise")
    return {"events": [receipt]}


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = Route(["POST", "PUT"], "", notify, "Apprise's json:// and form://", access="ingest", error=plain_error)
    return [Input("apprise", [route], prefix="/in/apprise")]
