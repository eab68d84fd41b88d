"""HTTP requests within a size limit. No error names the address, which may hold a secret."""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from hushbell import CollectorSettings
from hushbell_plugins.collectors._calls import Failed

if TYPE_CHECKING:
    import httpx

MOST_REDIRECTS = 5


def _web_address(url: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(url.get_secret_value())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("expected an address that starts with http:// or https://")
    return url


def _header_value(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a header is one line of ASCII")
    return SecretStr(text)


WebAddress = Annotated[SecretStr, AfterValidator(_web_address)]


class WebSettings(CollectorSettings):
    url: WebAddress
    headers: dict[str, Annotated[SecretStr, AfterValidator(_header_value)]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    response: "httpx.Response"
    content: bytes


class Session:
    """Credentials go only to the site that the settings name. All replies together may hold `max_bytes`."""

    def __init__(self, client: "httpx.AsyncClient", home: "httpx.URL", headers: Mapping[str, SecretStr], limit: int):
        self._client, self._home, self._limit, self._read = client, home, limit, 0
        self._headers = {name: value.get_secret_value() for name, value in headers.items()}

    async def get(self, url: "httpx.URL | str", headers: Mapping[str, str] | None = None) -> Reply:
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
                    return Reply(response, await self._content(response))
                else:
                    status = response.status_code
                    raise Failed(f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".strip())
        raise Failed(f"more than {MOST_REDIRECTS} redirects")

    def _is_home(self, url: "httpx.URL") -> bool:
        home = self._home
        return (url.host, url.port) == (home.host, home.port) and url.scheme in (home.scheme, "https")

    async def _content(self, response: "httpx.Response") -> bytes:
        parts = []
        async for part in response.aiter_bytes():
            self._read += len(part)
            if self._read > self._limit:
                raise Failed(f"the answer is over the limit of {self._limit} bytes (max_bytes)")
            parts.append(part)
        return b"".join(parts)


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
        raise Failed(f"cannot connect: {error}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Failed(f"the request failed: {type(error).__name__}") from None
