"""Posts each notification as JSON."""

import asyncio
import hmac
import re
import ssl
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from pydantic import AfterValidator, Field, SecretStr

from hushbell import (
    Abilities,
    Broken,
    Channel,
    ChannelSettings,
    Duration,
    Notification,
    Outcome,
    Reason,
    Rejected,
    hookimpl,
)
from hushbell_channels._http import is_loopback, judge, no_answer

if TYPE_CHECKING:
    import httpx

_KEPT_OPEN = 1.0  # seconds; shorter than any server keeps an idle connection
_LARGE = 64 * 1024

_RESERVED = {"content-length", "transfer-encoding", "x-hushbell-id", "x-hushbell-signature"}


def _web_address(url: SecretStr) -> SecretStr:
    text = url.get_secret_value().strip()
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or " " in parts.netloc:
        raise ValueError(Reason('expected an address such as "https://example.com/hook"'))
    return SecretStr(text)


def _sendable(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ValueError(Reason("a header's name is written in letters, digits and hyphens"))
        if name.lower() in _RESERVED:
            raise ValueError(Reason("%(name)s is set by Hushbell", name=name))
        if not value.get_secret_value().strip().isprintable():
            raise ValueError(Reason("the value of %(name)s must be one line of text", name=name))
    return headers


class WebhookSettings(ChannelSettings):
    url: Annotated[SecretStr, AfterValidator(_web_address)]
    secret: SecretStr | None = Field(default=None, min_length=1)
    headers: Annotated[dict[str, SecretStr], AfterValidator(_sendable)] = Field(default_factory=dict)
    timeout: Duration = Field(default=10, gt=0, le=60)
    updates: Literal["post", "all"] = "post"


async def _finish_reading(response: "httpx.Response") -> None:
    """A connection can serve the next send only if a short answer is read to its end."""
    import httpx

    with suppress(httpx.HTTPError, OSError):
        async with asyncio.timeout(0.05):
            async for _ in response.aiter_raw():
                pass


class Webhook(Channel[WebhookSettings]):
    name = "webhook"
    Settings = WebhookSettings

    _client: "httpx.AsyncClient | None" = None
    _loop: asyncio.AbstractEventLoop | None = None

    @property
    def abilities(self) -> Abilities:
        return Abilities(updates=self.settings.updates == "all")

    def send(self, notification: Notification) -> Outcome:
        # Only cancelling gives a deadline for the whole exchange. `asyncio.run` would outwait it in a name look-up.
        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(self._post(notification))

    def close(self) -> None:
        loop, client, self._loop, self._client = self._loop, self._client, None, None
        if loop:
            if client:
                loop.run_until_complete(client.aclose())
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()

    async def _post(self, notification: Notification) -> Outcome:
        import httpx

        url, body = self.settings.url.get_secret_value(), msgspec.json.encode(notification.to_json())
        steps: list[str] = []

        async def trace(step: str, _: object) -> None:
            steps.append(step)

        try:
            local = is_loopback(urlsplit(url).hostname or "")
            limits = httpx.Limits(keepalive_expiry=_KEPT_OPEN)
            client = self._client = self._client or httpx.AsyncClient(
                trust_env=not local, timeout=None, limits=limits, verify=self._tls
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            return Broken(Reason("the proxy or the certificates that the environment names cannot be used"))
        try:
            headers = self._headers(notification, body)
            request = client.stream("POST", url, content=body, headers=headers, extensions={"trace": trace})
            async with asyncio.timeout(self.settings.timeout), request as response:
                if response.headers.get("content-length", "").isdigit():
                    await _finish_reading(response)
                return judge(response.status_code, response.headers)
        except (httpx.InvalidURL, UnicodeError):
            return Broken(Reason("the url is not valid"))
        except (httpx.HTTPError, OSError) as error:
            sent = "http11.send_request_headers.started" in steps
            if sent and len(body) > _LARGE and isinstance(error, httpx.ReadError | httpx.WriteError):
                # A server that answers 413 and closes over the unread rest resets the connection, answer and all.
                return Rejected(Reason("the receiver hung up on a request of %(size)s kB", size=len(body) // 1000))
            return no_answer(error, connected=sent and not isinstance(error, httpx.ProxyError | httpx.ConnectError))

    def _headers(self, notification: Notification, body: bytes) -> dict[bytes, bytes]:
        headers = {"Content-Type": "application/json", "User-Agent": "Hushbell", "X-Hushbell-Id": notification.id}
        if self.settings.secret:
            key = self.settings.secret.get_secret_value().encode()
            headers["X-Hushbell-Signature"] = f"sha256={hmac.new(key, body, 'sha256').hexdigest()}"
        headers |= {name.title(): value.get_secret_value().strip() for name, value in self.settings.headers.items()}
        return {name.encode(): value.encode() for name, value in headers.items()}

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        import httpx

        return httpx.create_ssl_context()


@hookimpl
def hushbell_channels() -> list[type[Channel[Any]]]:
    return [Webhook]
