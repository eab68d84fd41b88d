"""Reading request bodies, within limits on their size, their time and the memory that all take together."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from hushbell import (
    Reason,
    Unavailable,
)
from hushbell_app.http.protocol import ARRIVED
from hushbell_app.limits import MAX_REQUEST

BODY_TIMEOUT = 30.0
MOST_BYTES_HELD = 8 * MAX_REQUEST
STRANGERS_SHARE = 2 * MAX_REQUEST

_TOO_LARGE = Reason("over the limit of 4 MiB a request")
_TOO_LATE = Reason("the request's body did not arrive in time")
_OVERLOADED = Reason("overloaded: too many requests are waiting")


class Bodies:
    """Reads request bodies, and refuses more when too many bytes are being held.

    Strangers, who have shown no token yet, have a share of their own while their bodies arrive. When it is full, the
    largest upload in it gives way, so stalled ones cannot keep out a form, or a sender whose token is in the body.
    """

    def __init__(self) -> None:
        self.held = 0
        self._strangers: dict[asyncio.Timeout, int] = {}
        self._held_for_strangers = 0

    async def read(self, request: Request, *, known: bool = False, cut: bool = False) -> bytes:
        """The caller takes the length off `held` when it is done with the body.

        With `cut`, a body over the limit is not refused: what has arrived by then is returned.
        """
        length = int(request.headers.get("content-length", -1))
        if length > MAX_REQUEST and not cut:
            raise HTTPException(413, _TOO_LARGE)
        if ARRIVED in request.scope and 0 <= length <= min(MAX_REQUEST, MOST_BYTES_HELD - self.held):
            return await self._take(request)
        parts, size, deadline = [], 0, asyncio.timeout(BODY_TIMEOUT)
        if not known:
            self._strangers[deadline] = 0
        try:
            async with deadline:
                async for part in request.stream():
                    parts.append(part)
                    size += len(part)
                    if known:
                        self.held += len(part)
                    else:
                        self._hold_for_stranger(deadline, len(part))
                    if size > MAX_REQUEST:
                        if cut:
                            break
                        raise HTTPException(413, _TOO_LARGE)
                    if self.held + (0 if known else size) > MOST_BYTES_HELD:
                        raise Unavailable(_OVERLOADED)
        except (TimeoutError, ClientDisconnect):
            if not known and deadline not in self._strangers:
                raise Unavailable(_OVERLOADED) from None
            raise HTTPException(408, _TOO_LATE) from None
        finally:
            self.held -= size if known else 0
            self._held_for_strangers -= self._strangers.pop(deadline, 0)
        self.held += size
        body = b"".join(parts)
        request._body = body[:MAX_REQUEST]  # so that a handler can still ask for request.form()
        return body

    async def _take(self, request: Request) -> bytes:
        """A body that has arrived needs no deadline, which would cost as much as its event."""
        message = await request.receive()
        if message["type"] != "http.request":
            raise HTTPException(408, _TOO_LATE)
        body = request._body = bytes(message["body"])
        self.held += len(body)
        return body

    def _hold_for_stranger(self, upload: asyncio.Timeout, size: int) -> None:
        if upload not in self._strangers:
            raise Unavailable(_OVERLOADED)
        self._strangers[upload] += size
        self._held_for_strangers += size
        while self._held_for_strangers > STRANGERS_SHARE:
            largest = max(self._strangers, key=self._strangers.__getitem__)
            self._held_for_strangers -= self._strangers.pop(largest)
            if not largest.expired():
                largest.reschedule(0)


BODIES = Bodies()
