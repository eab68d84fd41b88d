"""The route that streams the history as the lines of a replay."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from starlette.responses import StreamingResponse

from hushbell import Call, Refused
from hushbell_app.http.api import Period
from hushbell_app.http.own import own

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service

_LINES_AT_ONCE = 500


def _piece(lines: Iterator[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in islice(lines, _LINES_AT_ONCE)).encode()


async def _pieces(piece: bytes, lines: Iterator[dict[str, Any]]) -> AsyncIterator[bytes]:
    while piece:
        yield piece
        piece = await asyncio.to_thread(_piece, lines)


@own("GET /api/v1/export", "All that came in, as JSON Lines for a replay", query=Period)
def export(hub: "Service", call: Call, since: float | None, until: float | None) -> StreamingResponse:
    if since is not None and until is not None and until <= since:
        raise Refused("until must be later than since")
    lines = hub.history.export(since, until)
    first = _piece(lines)  # so that a store that cannot be read gives an error, and not an empty file
    return StreamingResponse(_pieces(first, lines), media_type="application/x-ndjson")
