"""uvicorn's HTTP protocol, with the limits on slow and oversized request heads that it lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_TIMEOUT = 20.0
LONGEST_HEAD = 256 * 1024


class Protocol(HttpToolsProtocol):
    _waiting_since: float | None = None
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._waiting_since = self.loop.time()
        self._timer = self.loop.call_later(HEAD_TIMEOUT, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._waiting_since is not None:
            self._head_bytes += len(data)
            if self._head_bytes > LONGEST_HEAD:
                self.transport.close()

    def on_message_begin(self) -> None:
        self._waiting_since, self._head_bytes = self.loop.time(), 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._waiting_since = None
        super().on_headers_complete()

    def _check(self) -> None:
        if self._waiting_since is not None and self.loop.time() - self._waiting_since >= HEAD_TIMEOUT - 1:
            self.transport.close()
        else:
            self._timer = self.loop.call_later(HEAD_TIMEOUT, self._check)
