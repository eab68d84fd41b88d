"""Slack: a bot's messages in one channel, with buttons whose presses come by Socket Mode."""

import html
import re
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from pydantic import SecretStr

from hushbell import Abilities, Channel, Limits, Line, Notification, Picture, Rate, Reason, Sent, hookimpl
from hushbell.http import Failed, WebClient, tls_context
from hushbell_channels._markup import no_mentions
from hushbell_channels.native._api import PostGone, dig, required
from hushbell_channels.native._channel import ChatSettings, Native, without_picture
from hushbell_channels.native._presses import Listeners, listen
from hushbell_channels.native.slack._errors import result
from hushbell_channels.native.slack._socket import SocketMode

_PREVIEW = 700  # characters; escaped, they stay within the 4,000 bytes that an edit's `text` may have
_LINK_ROOM = 6000  # characters; Slack refuses blocks of about 13,000 in all
_BUTTON = "hushbell:"


class SlackSettings(ChatSettings):
    app_token: SecretStr | None = None


class Slack(Native[SlackSettings]):
    name = "slack"
    Settings = SlackSettings
    schemes = ("slack",)
    options = ("to", "token")
    example = "slack://xoxb-BOT_TOKEN/#CHANNEL"

    def __init__(self, settings: SlackSettings) -> None:
        super().__init__(settings)
        url = self.url
        if not url["access_token"]:
            raise ValueError(
                Reason(
                    'url: a webhook cannot edit; use a bot, as in %(example)s, or set type = "apprise"',
                    example=self.example,
                )
            )
        self._token = url.checked(url["access_token"], "[!-~]+")[0]
        known, name = url.checked(
            url.target(Reason("Slack channel")), r"[+#]?([CDG][A-Z0-9]{8,})|#?([^\s@+:#]+)"
        ).groups()
        self._channel = known or f"#{name.lower()}"
        self._api = f"{settings.api_url or 'https://slack.com/api'}/"
        self._app_token = settings.app_token.get_secret_value().strip() if settings.app_token is not None else ""
        if settings.app_token is not None and not re.fullmatch("xapp-[!-~]+", self._app_token):
            raise ValueError(Reason("app_token: expected an app-level token, which starts with xapp-"))
        if self._app_token and not find_spec("slack_sdk"):
            raise ValueError(Reason('app_token: taking presses needs the extra "slack"; install Hushbell with it'))

    @property
    def limits(self) -> Limits:
        return Limits(Rate(1, 1), title=250, body=3000)

    @property
    def abilities(self) -> Abilities:
        """Slack has no silent message; the nearest is a reply that stays in its thread."""
        return self.settings.abilities(thread=True, silent=False, buttons=bool(self._app_token))

    async def deliver(self, api: WebClient, notification: Notification) -> Sent:
        request = self._message(notification)
        if notification.edits:
            channel, _, ts = notification.edits.ref.partition(" ")
            if not ts:
                raise PostGone
            await self._call(api, "chat.update", json=request | {"channel": channel, "ts": ts})
            return Sent(ref=notification.edits.ref)
        request |= {"channel": self._channel, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        if self.url["user"]:
            request["username"] = self.url["user"]
        if first := notification.thread and notification.thread.ref.partition(" ")[2]:
            request |= {"thread_ts": first, "reply_broadcast": not notification.quiet}
        posted = await self._call(api, "chat.postMessage", json=request)
        channel, ts = required(posted, "channel"), required(posted, "ts")
        sent = Sent(ref=f"{channel} {ts}")
        if notification.picture:
            try:
                await self._upload(api, notification.picture, channel, first or ts)
            except Failed:
                return without_picture(sent)
        return sent

    def _message(self, notification: Notification) -> dict[str, Any]:
        """`text` is what a push shows. Slack reads no markup and no mention in the pieces of a rich text."""
        title, body = notification.title, notification.body
        text = f"{title}\n{body}".strip()
        escaped = html.escape(no_mentions(text) if notification.plain else no_mentions(text)[:_PREVIEW], quote=False)
        if notification.plain:
            return {"text": escaped, "parse": "none", "blocks": []}
        pieces: list[dict[str, Any]] = [{"type": "text", "text": title, "style": {"bold": True}}] if title else []
        pieces += [{"type": "text", "text": f"\n{body}"}] if body else []
        buttons = notification.buttons if self._app_token else ()
        room = _LINK_ROOM
        for link in [*(k for k in notification.links if not (k.action and buttons)), *notification.references]:
            if len(link.url) <= room:
                pieces.append({"type": "text", "text": "\n" if room == _LINK_ROOM else " · "})
                pieces.append({"type": "link", "url": link.url, "text": link.label})
                room -= len(link.url)
        section = {"type": "rich_text_section", "elements": pieces}
        blocks: list[dict[str, Any]] = [{"type": "rich_text", "elements": [section]}]
        if notification.image:
            blocks.append({"type": "image", "image_url": notification.image, "alt_text": title or "🖼"})
        if buttons:
            elements = [_button(each.action, each.label, notification.post_id) for each in buttons]
            blocks.append({"type": "actions", "elements": elements})
        return {"text": escaped, "parse": "none", "blocks": blocks}

    async def _upload(self, api: WebClient, picture: Picture, channel: str, ts: str) -> None:
        """Into the post's thread: Slack takes a while over a file, and refuses a message that shows it too soon."""
        file = {"filename": picture.filename, "length": len(picture.data)}
        place = await self._call(api, "files.getUploadURLExternal", data=file)
        reply = await api.call("POST", required(place, "upload_url"), content=picture.data)
        if not reply.ok:
            raise reply.failure()
        share = {"files": [{"id": required(place, "file_id")}], "channel_id": channel, "thread_ts": ts}
        await self._call(api, "files.completeUploadExternal", json=share)

    async def _call(self, api: WebClient, method: str, token: str = "", **request: Any) -> dict[str, Any]:
        headers = {"Content-Type": "application/json; charset=utf-8"} if "json" in request else {}
        return result(
            await api.call("POST", self._api + method, token=token or self._token, headers=headers, **request)
        )

    async def listen_for_presses(self, line: Line) -> None:
        if self._app_token:
            app = re.match(r"xapp-\d+-(A\w+)-", self._app_token)  # an app may have several tokens
            await listen((self._api, app[1] if app else self._app_token), self, line, self._receive)

    async def _receive(self, listeners: Listeners["Slack"]) -> None:
        async with self.connect() as api:
            url = required(await self._call(api, "apps.connections.open", self._app_token), "url")
            async with SocketMode(url, self._api, self._app_token, tls_context(self.url.verify)) as socket:
                while True:
                    envelope = await socket.next()
                    pressed = await self._press(listeners, envelope.get("payload"))
                    # Not before the commit: without it, Slack shows the presser that the press failed.
                    await socket.acknowledge(envelope)
                    if pressed:
                        channel, answer = pressed
                        with suppress(Failed):  # the press has counted, and the post's edit will show it
                            await channel._call(api, "chat.postEphemeral", json=answer, within=5)
                    await listeners.working()

    async def _press(self, listeners: Listeners["Slack"], payload: object) -> tuple["Slack", dict[str, Any]] | None:
        """The channel whose button it was, and its answer to the presser."""
        button = next(iter(dig(payload, "actions") or []), None)
        action = str(dig(button, "action_id"))
        if dig(payload, "type") != "block_actions" or not action.startswith(_BUTTON):
            return None
        place, user = required(payload, "channel", "id"), required(payload, "user", "id")
        here = [each for each in listeners.lines if each._channel in (place, f"#{dig(payload, 'channel', 'name')}")]
        # A press does not give a private channel's name, so there only a post that is known shows the place.
        named = [each for each in listeners.lines if each._channel.startswith("#")]
        ref = f"{place} {dig(payload, 'container', 'message_ts')}"
        if not (owner := await listeners.owner(ref, among=here + named, otherwise=here)):
            return None
        channel, line = owner
        answer = await line.press(
            post=required(button, "value"),
            action=action.removeprefix(_BUTTON),
            id=f"{user} {required(button, 'action_ts')}",
            account=user,
            name=dig(payload, "user", "username") or user,
        )
        return channel, {"channel": place, "user": user, "text": html.escape(no_mentions(answer), quote=False)}


def _button(action: str, label: str, post: str) -> dict[str, Any]:
    text = {"type": "plain_text", "text": label[:75]}
    return {"type": "button", "text": text, "action_id": _BUTTON + action, "value": post}


@hookimpl
def hushbell_channels() -> list[type[Channel[Any]]]:
    return [Slack]
