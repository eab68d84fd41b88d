"""uvicorn's HTTP protocol, with the limits that it lacks: on a request's head, and on a body that nobody reads."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

ARRIVED = "hushbell.arrived"  # in the scope of a request whose body is all here
HEAD_TIMEOUT = 20.0
LONGEST_HEAD = 256 * 1024
LONGEST_DRAIN = 64 * 2**20


class _LastResponse:
    """The transport as a connection's last response uses it, with another way to close."""

    def __init__(self, transport: asyncio.Transport, close: Callable[[], None]) -> None:
        self.write, self.is_closing, self.close = transport.write, transport.is_closing, close


class Protocol(HttpToolsProtocol):
    """A head, and the rest of a body that has been answered already, each get a time and a number of bytes.

    That rest is read and dropped. Closing over it would reset the connection, and a client that reads only when it has
    written everything would never see the answer.
    """

    _waiting_since: float | None = None
    _bytes_left = 0
    _in_body = _close_after_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(LONGEST_HEAD)
        self._timer = self.loop.call_later(HEAD_TIMEOUT, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._waiting_since is not None:
            self._bytes_left -= len(data)
            if self._bytes_left < 0:
                self.transport.close()

    def on_message_begin(self) -> None:
        self._allow(LONGEST_HEAD)
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._waiting_since, self._in_body = None, True
        super().on_headers_complete()
        if not self.cycle.keep_alive:
            self.cycle.transport = cast(asyncio.Transport, _LastResponse(self.transport, self._close_gently))

    def on_message_complete(self) -> None:
        self._in_body = False
        self.scope[ARRIVED] = True  # type: ignore[literal-required]
        super().on_message_complete()
        if self._close_after_body:
            self.transport.close()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self._in_body and self.cycle.response_complete:
            self.cycle.body.clear()
            self._allow(LONGEST_DRAIN)

    def _close_gently(self) -> None:
        if self._in_body and self.cycle.response_complete and not self.transport.is_closing():
            self._close_after_body = True
            with suppress(OSError):  # the client has gone already
                self.transport.write_eof()
        else:
            self.transport.close()

    def _allow(self, size: int) -> None:
        self._waiting_since, self._bytes_left = self.loop.time(), size

    def _check(self) -> None:
        if self._waiting_since is not None and self.loop.time() - self._waiting_since >= HEAD_TIMEOUT - 1:
            self.transport.close()
        else:
            self._timer = self.loop.call_later(HEAD_TIMEOUT, self._check)
