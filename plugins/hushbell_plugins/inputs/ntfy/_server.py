"""What a client learns about the server: its health, the client's account, and the shape of errors."""

import base64
from contextlib import suppress
from typing import TYPE_CHECKING

from hushbell import Call, NotFound
from hushbell_plugins.inputs._fields import Fields
from hushbell_plugins.inputs._wire import reply

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_QUOTAS = ("messages", "emails", "calls", "reservations", "attachment_total_size")


async def health(call: Call) -> "Response":
    healthy = call.hub.healthy()
    return reply({"healthy": healthy}, 200 if healthy else 503)


async def version(call: Call) -> None:
    """Home Assistant takes this answer for an ntfy that has no version to show, and any other error for a fault."""
    raise NotFound("this is Hushbell, which has no ntfy version")


async def account(call: Call) -> Fields:
    """Home Assistant's sensors fail without `stats`. Hushbell keeps no quotas, so each is 0."""
    stats = {name: 0 for quota in _QUOTAS for name in (quota, f"{quota}_remaining")}
    return {"username": (call.caller and call.caller.source) or "admin", "role": "user", "stats": stats}


async def account_token(call: Call) -> Fields:
    """Home Assistant trades its password for a token. Here the password is the token, so it gets back what it sent."""
    request = call.request
    shown = (
        _token_in(request.headers.get("authorization", "")),
        request.query_params.get("token"),
        token_in_query(request, call.body),
    )
    return {"token": next((token for token in shown if token and call.hub.identify(token)), "")}


async def subscribe(call: Call) -> "Response":
    return error(403, "Hushbell only receives messages; a topic cannot be read")


def _unpadded(text: str) -> str:
    with suppress(ValueError):
        return base64.urlsafe_b64decode(text.replace(" ", "+") + "==").decode()
    return ""


def _token_in(authorization: str) -> str:
    scheme, _, value = authorization.strip().partition(" ")
    return _unpadded(value).partition(":")[2] if scheme.lower() == "basic" else value.strip()


def token_in_query(request: "Request", body: bytes) -> str | None:
    """`?auth=` holds a whole Authorization header in base64."""
    return _token_in(_unpadded(request.query_params.get("auth", "")))


def error(status: int, cause: str) -> "Response":
    return reply({"code": status * 100 + (status != 400), "http": status, "error": cause}, status)
