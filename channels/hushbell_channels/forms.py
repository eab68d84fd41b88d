"""The forms that make a channel's URL from what its provider shows."""

import re
import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import SplitResult, quote, urlencode, urlsplit

from pydantic import SecretStr

from hushbell import FormField, Reason, Refused, SettingsForm, Visit, hookimpl

Keys = dict[str, Any]
_part = partial(quote, safe="")


def _server(text: str) -> SplitResult:
    typed = text if "://" in text else f"https://{text}"
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", typed, re.ASCII):
        raise Refused("Server: write its address, such as https://chat.example.")
    return urlsplit(typed.rstrip("/"))


def _ntfy(visit: Visit) -> Keys:
    server, topic, token = _server(visit.field("server")), visit.field("topic"), visit.field("token")
    if not re.fullmatch(r"[\w-]{1,64}", topic, re.ASCII):
        raise Refused("Topic: use up to 64 letters, digits, - and _.")
    query = urlencode({"mode": "private"} | ({"auth": "token", "token": token} if token else {}))
    url = f"ntfy{server.scheme[4:]}://{server.netloc}/{topic}?{query}"
    return {"url": url, "api_url": server.geturl() if server.path else None}


def _subscription(answers: Mapping[str, str]) -> str:
    """Return the link with which ntfy's app subscribes."""
    server = _server(answers["server"])
    return f"ntfy://{server.netloc}/{_part(answers['topic'])}{'?secure=false' * (server.scheme == 'http')}"


def _telegram(visit: Visit) -> Keys:
    if not re.fullmatch(r"\d+:[\w-]+", token := visit.field("token").removeprefix("bot"), re.ASCII):
        raise Refused("Bot token: copy all of it from BotFather, such as 123456:ABC-DEF.")
    return {"url": f"tgram://{token}/{quote(visit.field('chat'), safe=':@')}"}


def _slack(visit: Visit) -> Keys:
    if not visit.field("token").startswith("xoxb-"):
        raise Refused("Bot token: copy the one that starts with xoxb-.")
    url = f"slack://{_part(visit.field('token'))}/#{_part(visit.field('channel').lstrip('#'))}"
    return {"type": "slack", "url": url, "app_token": (visit.field("app") and SecretStr(visit.field("app"))) or None}


def _discord(visit: Visit) -> Keys:
    if not re.fullmatch(r"https://[\w.]+/api(/v\d+)?/webhooks/\d+/[\w-]+(\?thread_id=\d+)?", visit.field("webhook")):
        raise Refused("Webhook URL: use Copy Webhook URL in the channel's Integrations.")
    return {"url": visit.field("webhook")}


def _matrix(visit: Visit) -> Keys:
    server, room = _server(visit.field("server")), visit.field("room")
    room = quote(room if room.startswith(("#", "!")) else f"#{room}", safe="#!:")
    return {
        "type": "matrix",
        "url": f"matrix{server.scheme[4:]}://{_part(visit.field('token'))}@{server.netloc}/{room}",
    }


def _mail(visit: Visit) -> Keys:
    host, _, port = visit.field("smtp").partition(":")
    if not re.fullmatch(r"[\w.-]+", host, re.ASCII) or not re.fullmatch(r"\d{0,5}", port, re.ASCII):
        raise Refused("Mail server: write its name and port, such as smtp.example.com:587.")
    mode = {"STARTTLS": "starttls", "TLS": "ssl"}.get(visit.field("encryption"), "insecure")
    login = {"user": visit.field("user"), "pass": visit.field("password")} if visit.field("user") else {}
    options = {"smtp": host, "mode": mode, "from": visit.field("from"), "to": visit.field("to"), **login}
    return {"url": f"mailto://{host}{port and f':{port}'}?{urlencode(options, quote_via=quote)}"}


def _form(name: str, title: str, read: Callable[[Visit], Keys], *fields: FormField, **more: Any) -> SettingsForm:
    def keys(visit: Visit, present: Mapping[str, Any]) -> Keys:
        found = dict.fromkeys(("type", "url", "api_url", "app_token")) | read(visit)
        return found | {"url": SecretStr(str(found["url"]))}

    return SettingsForm(name, "channels", Reason("Channels"), title, fields, keys, **more)


@hookimpl
def hushbell_forms() -> list[SettingsForm]:
    token = FormField("token", Reason("Bot token"), "secret")
    return [
        _form(
            "ntfy",
            "ntfy",
            _ntfy,
            FormField("server", Reason("Server"), default=lambda: "https://ntfy.sh"),
            FormField("topic", Reason("Topic"), default=lambda: f"hushbell-{secrets.token_hex(8)}"),
            FormField("token", Reason("Access token"), "secret", required=False),
            hint=Reason("In the ntfy app, subscribe to this topic, or scan the code. Whoever knows it can read along."),
            code=_subscription,
        ),
        _form(
            "telegram",
            "Telegram",
            _telegram,
            token,
            FormField("chat", Reason("Chat ID"), example="-1001234567890"),
            hint=Reason("Make a bot with BotFather, and write to it or add it to your group."),
        ),
        _form(
            "slack",
            "Slack",
            _slack,
            token,
            FormField("channel", Reason("Channel"), example="#ops"),
            FormField("app", Reason("App-level token, for buttons"), "secret", required=False),
            hint=Reason("Make an app with the scopes chat:write and files:write, and invite it to the channel."),
        ),
        _form("discord", "Discord", _discord, FormField("webhook", Reason("Webhook URL"), "secret")),
        _form(
            "matrix",
            "Matrix",
            _matrix,
            FormField("server", Reason("Server"), example="https://matrix.example"),
            FormField("token", Reason("Access token"), "secret"),
            FormField("room", Reason("Room"), example="#ops:matrix.example"),
            hint=Reason("Make an account for Hushbell, and invite it to a room that is not encrypted."),
        ),
        _form(
            "mail",
            Reason("Mail"),
            _mail,
            FormField("smtp", Reason("Mail server"), example="smtp.example.com:587"),
            FormField("encryption", Reason("Encryption"), "one", choices=lambda _: ["STARTTLS", "TLS", Reason("none")]),
            FormField("user", Reason("User name"), required=False),
            FormField("password", Reason("Password"), "secret", required=False),
            FormField("from", Reason("Sender's address"), example="hushbell@example.com"),
            FormField("to", Reason("Your address"), example="me@example.com"),
        ),
    ]
