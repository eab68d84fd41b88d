"""Alertmanager's JSON: its times, its request bodies and its errors."""

import codecs
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec

from hushbell import Refused

if TYPE_CHECKING:
    from starlette.responses import Response

T = TypeVar("T")
Moment = Annotated[str, msgspec.Meta(max_length=64)] | None

_LATEST = datetime(8999, 1, 1, tzinfo=UTC).timestamp()


def decode(decoder: "msgspec.json.Decoder[T]", body: bytes, expected: str) -> T:
    try:
        return decoder.decode(body.removeprefix(codecs.BOM_UTF8))
    except (ValueError, RecursionError) as error:
        raise Refused(f"expected {expected}: {error}") from None


@lru_cache(4096)
def seconds(text: str | None, field: str) -> float | None:
    """Go writes an unset time as the year 1, and people write "for ever" as the year 9999."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise Refused(f'{field}: expected a time such as "2026-01-05T12:00:00Z"') from None
    value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return min(value, _LATEST) if value > 0 else None


def answer(value: Any = None, status: int = 200) -> "Response":
    from starlette.responses import Response

    return Response(b"" if value is None else msgspec.json.encode(value), status, media_type="application/json")


def error(status: int, cause: str) -> "Response":
    """Alertmanager's clients expect a JSON string."""
    return answer(cause, status)
