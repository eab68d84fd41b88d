"""HTTP requests within a size limit. No error names the address, which may hold a secret."""

import ssl
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from hushbell import CollectorSettings, Reason, format_duration
from hushbell_plugins.collectors._calls import CallFailed

if TYPE_CHECKING:
    import httpx

MOST_REDIRECTS = 5
LONGEST_PAUSE = 86400.0


def _web_address(url: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(url.get_secret_value())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError(Reason("expected an address that starts with http:// or https://"))
    return url


def _header_value(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError(Reason("a header is one line of ASCII"))
    return SecretStr(text)


WebAddress = Annotated[SecretStr, AfterValidator(_web_address)]


class WebSettings(CollectorSettings):
    url: WebAddress
    headers: dict[str, Annotated[SecretStr, AfterValidator(_header_value)]] = Field(default_factory=dict)


@dataclass(frozen=True)
class WebReply:
    response: "httpx.Response"
    content: bytes

    @property
    def content_type(self) -> str:
        return str(self.response.headers.get("content-type", ""))


class Session:
    """Credentials go only to the site that the settings name. All replies together may hold `max_bytes`."""

    def __init__(self, client: "httpx.AsyncClient", home: "httpx.URL", headers: Mapping[str, SecretStr], limit: int):
        self._client, self._home, self._limit, self._read = client, home, limit, 0
        self._headers = {name: value.get_secret_value() for name, value in headers.items()}

    async def get(self, url: "httpx.URL | str", headers: Mapping[str, str] | None = None) -> WebReply:
        import httpx

        url = httpx.URL(url)
        for _ in range(MOST_REDIRECTS + 1):
            at_home = self._is_home(url)
            if at_home and self._home.userinfo:
                url = url.copy_with(userinfo=self._home.userinfo)
            own = self._headers if at_home else {}
            async with self._client.stream("GET", url, headers={**own, **(headers or {})}) as response:
                if response.next_request is not None:
                    url = response.next_request.url
                elif response.is_success or (headers and response.status_code == 304):
                    return WebReply(response, await self._content(response))
                else:
                    raise _refusal(response)
        raise CallFailed(Reason("more than %(count)s redirects", count=MOST_REDIRECTS))

    def _is_home(self, url: "httpx.URL") -> bool:
        home = self._home
        return (url.host, url.port) == (home.host, home.port) and url.scheme in (home.scheme, "https")

    async def _content(self, response: "httpx.Response") -> bytes:
        parts = []
        async for part in response.aiter_bytes():
            self._read += len(part)
            if self._read > self._limit:
                raise CallFailed(
                    Reason("the answer is over the limit of %(limit)s bytes (max_bytes)", limit=self._limit)
                )
            parts.append(part)
        return b"".join(parts)


def _refusal(response: "httpx.Response") -> CallFailed:
    import httpx

    status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    if wait := min(max(0, _asked_wait(response.headers)), LONGEST_PAUSE):
        message = Reason(
            "the server answered %(status)s; it is left alone for %(wait)s (Retry-After)",
            status=status,
            wait=format_duration(round(wait)),
        )
        return CallFailed(message, wait)
    return CallFailed(Reason("the server answered %(status)s", status=status))


def _asked_wait(headers: Mapping[str, str]) -> float:
    """Retry-After is seconds or a date. A date counts from the answer's own, so that neither clock need be right."""
    asked, sent = headers.get("retry-after", ""), parsedate_tz(headers.get("date", ""))
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(asked):
            return mktime_tz(until) - (mktime_tz(sent) if sent else time.time())
        return float(asked)
    return 0


@cache
def _tls() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()


@asynccontextmanager
async def session(url: str, headers: Mapping[str, SecretStr], max_bytes: int) -> AsyncIterator[Session]:
    """The caller sets the timeout, for all of its requests together."""
    import httpx

    try:
        home = httpx.URL(url)
        proxied = home.host not in ("127.0.0.1", "localhost", "::1")
        agent = {"User-Agent": "Hushbell"}
        async with httpx.AsyncClient(verify=_tls(), timeout=None, trust_env=proxied, headers=agent) as client:
            yield Session(client, home, headers, max_bytes)
    except httpx.ConnectError as error:
        raise CallFailed(Reason("cannot connect: %(cause)s", cause=error)) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CallFailed(Reason("the request failed: %(cause)s", cause=type(error).__name__)) from None
