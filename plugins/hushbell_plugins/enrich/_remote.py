"""Posting JSON to a service that may hang, drip or talk nonsense.

No error quotes the address, which may hold a token.
"""

import asyncio
import codecs
import os
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from pydantic import AfterValidator, HttpUrl, SecretStr, StringConstraints, ValidationError

from hushbell import Enricher, History, HushbellError, Reason, printable
from hushbell_plugins.enrich._disclosure import DisclosureSettings

LONGEST_ANSWER = 64 * 1024
_ANSWER = Reason("the answer")
T = TypeVar("T")
S = TypeVar("S", bound=DisclosureSettings)


class ServiceError(HushbellError):
    """The service gave no usable answer."""


def _address(url: SecretStr) -> SecretStr:
    try:
        return SecretStr(str(HttpUrl(url.get_secret_value())))
    except ValidationError:
        raise ValueError(Reason("expected an address that starts with http:// or https://")) from None


def _header_value(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError(Reason("expected one line of ASCII text"))
    return SecretStr(text)


Address = Annotated[SecretStr, AfterValidator(_address)]
HeaderValue = Annotated[SecretStr, AfterValidator(_header_value)]
Headers = dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")], HeaderValue]


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def decode(data: bytes | str, shape: type[T], what: str = _ANSWER) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise ServiceError(Reason("%(what)s has the wrong shape: %(cause)s", what=what, cause=error)) from None
    except (ValueError, RecursionError):
        raise ServiceError(Reason("%(what)s is not JSON", what=what)) from None


def too_late(timeout: float) -> TimeoutError:
    return TimeoutError(Reason("no answer within %(seconds)s s", seconds=f"{timeout:.3g}"))


def _status_only(status: int, body: bytes) -> str:
    return f"HTTP {status}"


class Transport:
    """Posts JSON. Making one is slow. `explain` says what may be kept of a refusal."""

    def __init__(self, explain: Callable[[int, bytes], str] = _status_only) -> None:
        import httpx

        self._tls, self._explain = httpx.create_ssl_context(), explain
        httpx.AsyncHTTPTransport(verify=self._tls)  # imports the rest now, not within the first alert's deadline

    async def post(self, url: str, headers: Mapping[str, SecretStr], document: object, timeout: float) -> bytes:
        import httpx

        sent = {"Content-Type": "application/json", "User-Agent": "Hushbell", "Accept-Encoding": "identity"}
        sent |= {name.title(): value.get_secret_value() for name, value in headers.items()}
        try:
            # A library's timeout is per read, so only cancelling gets rid of a service that drips.
            return await asyncio.wait_for(self._exchange(url, sent, msgspec.json.encode(document)), timeout)
        except TimeoutError:
            raise too_late(timeout) from None
        except httpx.HTTPError as error:
            raise ServiceError(Reason("the request failed: %(cause)s", cause=_cause(error))) from None

    async def _exchange(self, url: str, headers: dict[str, str], content: bytes) -> bytes:
        import httpx

        local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")
        body = bytearray()
        async with (
            httpx.AsyncClient(verify=self._tls, trust_env=not local, timeout=None) as client,
            client.stream("POST", url, headers=headers, content=content) as response,
        ):
            async for piece in response.aiter_raw():
                body += piece
                if len(body) > LONGEST_ANSWER:
                    status = response.status_code
                    raise ServiceError(
                        Reason("the answer (HTTP %(status)s) is over the limit of 64 KiB", status=status)
                    )
        if not response.is_success:
            raise ServiceError(self._explain(response.status_code, bytes(body)))
        return bytes(body).removeprefix(codecs.BOM_UTF8)


class Remote(Enricher[S]):
    """An enricher that asks over HTTP, once per question."""

    def start(self, history: History, data_dir: Path) -> None:
        self._transport = Transport(self.explain)

    def post(self, url: str, headers: Mapping[str, SecretStr], document: object, timeout: float) -> bytes:
        return asyncio.run(self._transport.post(url, headers, document, timeout))

    def explain(self, status: int, body: bytes) -> str:
        """What may be kept of a refusal."""
        return _status_only(status, body)


def _cause(error: BaseException) -> str:
    root: Any = error
    while behind := (
        root.exceptions[0] if isinstance(root, BaseExceptionGroup) else root.__cause__ or root.__context__
    ):
        root = behind
    if isinstance(root, ssl.SSLError):
        return f"TLS: {root.reason}"
    with suppress(AttributeError, TypeError):
        return os.strerror(root.errno) if root.errno > 0 else str(root.strerror)
    return type(error).__name__
