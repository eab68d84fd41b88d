"""Calls to a provider's HTTP API, each with a deadline."""

import asyncio
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

import msgspec

from hushbell import Broken, Outcome, Reason, Rejected, Retry, Sent
from hushbell_channels._http import because, is_loopback, judge, no_answer

if TYPE_CHECKING:
    import httpx

_LONGEST_ANSWER = 8_000_000


class Failed(Exception):
    """A call did not do what it was asked."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.detail)
        self.outcome = outcome


class PostGone(Failed):
    """The post to edit is not there, so no simpler form of the edit will help."""

    def __init__(self) -> None:
        super().__init__(Rejected(Reason("the post is gone, or can no longer be edited")))


@dataclass(frozen=True)
class Reply:
    """A provider's answer. `outcome` is what its status alone says."""

    status: int
    outcome: Outcome
    body: bytes

    @cached_property
    def data(self) -> dict[str, Any]:
        """The body's JSON object. Any other body counts as an empty one."""
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return msgspec.json.decode(self.body, type=dict[str, Any])
        return {}

    @property
    def ok(self) -> bool:
        return isinstance(self.outcome, Sent)

    def failure(self, cause: str = "", *, kind: type[Outcome] | None = None, wait: object = None) -> Failed:
        """`cause` is a code or words of ours, never the provider's text, which may quote a token."""
        detail = self.outcome.detail
        if cause:
            detail = because(detail, cause)
        outcome = kind(detail) if kind else msgspec.structs.replace(self.outcome, detail=detail)
        if isinstance(outcome, Retry) and outcome.after is None and isinstance(wait, int | float) and wait >= 0:
            outcome = msgspec.structs.replace(outcome, after=wait)
        return Failed(outcome)


def dig(data: object, *path: str) -> Any:
    """The value under nested keys of a provider's JSON, or `None`."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def required(data: object, *path: str) -> str:
    """A value that every real answer has. Without it, something else has answered in the provider's place."""
    if isinstance(value := dig(data, *path), str | int) and value != "":
        return str(value)
    raise foreign_answer()


def foreign_answer() -> Failed:
    return Failed(Broken(Reason("the answer is not the provider's; check the address")))


class Api:
    """Connections for one send, or for one spell of listening. It belongs to the loop that enters it."""

    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._clients: dict[bool, httpx.AsyncClient] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def call(
        self,
        method: str,
        url: str,
        *,
        token: str = "",
        headers: Mapping[str, str] | None = None,
        within: float = 20,
        posts: bool = True,
        **request: Any,
    ) -> Reply:
        """Raises `Failed` if no answer comes. Only a call that `posts` leaves it unsure whether something arrived."""
        import httpx

        steps: list[str] = []

        async def trace(step: str, _: object) -> None:
            steps.append(step)

        sent = {"User-Agent": "Hushbell", **({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        try:
            exchange = self._client(url).stream(method, url, headers=sent, extensions={"trace": trace}, **request)
            async with asyncio.timeout(within), exchange as response:
                outcome, body = judge(response.status_code, response.headers), await _read(response)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
            raise Failed(Broken(Reason("the address or the token cannot be sent"))) from None
        except (httpx.HTTPError, OSError) as error:
            began = "http11.send_request_headers.started" in steps
            outcome = no_answer(error, connected=began and not isinstance(error, httpx.ProxyError | httpx.ConnectError))
            raise Failed(outcome if posts else _sure(outcome)) from None
        return Reply(response.status_code, outcome if posts else _sure(outcome), body)

    def _client(self, url: str) -> "httpx.AsyncClient":
        import httpx

        local = is_loopback(urlsplit(url).hostname or "")
        if local not in self._clients:
            try:
                self._clients[local] = httpx.AsyncClient(trust_env=not local, timeout=None, verify=self._tls)
            except (ImportError, ValueError, httpx.InvalidURL):
                raise bad_environment() from None
        return self._clients[local]


def bad_environment() -> Failed:
    return Failed(Broken(Reason("the proxy or the certificates that the environment names cannot be used")))


def _sure(outcome: Outcome) -> Outcome:
    return msgspec.structs.replace(outcome, unsure=False) if isinstance(outcome, Retry) else outcome


async def _read(response: "httpx.Response") -> bytes:
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > _LONGEST_ANSWER:
            return b""
    return bytes(body)
