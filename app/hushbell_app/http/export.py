"""The route that streams the history as the lines of a replay."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any

from fastapi import APIRouter
from starlette.responses import StreamingResponse

from hushbell import Reason, Refused, Time
from hushbell_app.http.access import VIEWER, Hub

_LINES_AT_ONCE = 500

router = APIRouter(prefix="/api/v1", dependencies=[VIEWER])


def _piece(lines: Iterator[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in islice(lines, _LINES_AT_ONCE)).encode()


async def _pieces(piece: bytes, lines: Iterator[dict[str, Any]]) -> AsyncIterator[bytes]:
    while piece:
        yield piece
        piece = await asyncio.to_thread(_piece, lines)


@router.get("/export", summary="All that came in, as JSON Lines for a replay")
def export(hub: Hub, since: Time | None = None, until: Time | None = None) -> StreamingResponse:
    if since is not None and until is not None and until <= since:
        raise Refused(Reason("until must be later than since"))
    lines = hub.history.export(since, until)
    first = _piece(lines)  # so that a store that cannot be read gives an error, and not an empty file
    return StreamingResponse(_pieces(first, lines), media_type="application/x-ndjson")
