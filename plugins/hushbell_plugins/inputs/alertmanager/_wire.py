"""Alertmanager's JSON: its times, its request bodies and its errors."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from hushbell import Call, Reason, Refused
from hushbell_plugins.inputs._wire import any_case, read_text

if TYPE_CHECKING:
    from starlette.responses import Response

T = TypeVar("T")
Moment = Annotated[str, msgspec.Meta(max_length=64)] | None

ALERTS = Reason("a JSON array of alerts")
WEBHOOK = Reason("the standard webhook payload")
SILENCE = Reason("a silence")
LABELS = Reason("labels as names and texts")
ANNOTATIONS = Reason("annotations as names and texts")

_LATEST = datetime(8999, 1, 1, tzinfo=UTC).timestamp()
_ANY = msgspec.json.Decoder()


def read(call: Call, decoder: "msgspec.json.Decoder[T]", expected: str) -> T:
    """A request's JSON as Go reads it: fields in any letter case, but the names of labels as they are."""
    value = _respelt(decode(_ANY, read_text(call), expected), _shape_of(decoder))
    return decode(decoder, msgspec.json.encode(value), expected)


@lru_cache
def _shape_of(decoder: "msgspec.json.Decoder[Any]") -> inspect.Type:
    return inspect.type_info(decoder.type)


def _respelt(value: Any, shape: inspect.Type) -> Any:
    if isinstance(shape, inspect.ListType) and isinstance(value, list):
        return [_respelt(each, shape.item_type) for each in value]
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        given = any_case(value)
        return {
            field.encode_name: _respelt(given[name], field.type)
            for field in shape.fields
            if (name := field.encode_name.casefold()) in given
        }
    return value


def decode(decoder: "msgspec.json.Decoder[T]", text: str | bytes, expected: str) -> T:
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError) as error:
        raise Refused("expected %(what)s: %(error)s", what=expected, error=error) from None


@lru_cache(4096)
def seconds(text: str | None, field: str) -> float | None:
    """Go writes an unset time as the year 1, and people write "for ever" as the year 9999."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise Refused('%(field)s: expected a time such as "2026-01-05T12:00:00Z"', field=field) from None
    value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return min(value, _LATEST) if value > 0 else None


def answer(value: Any = None, status: int = 200) -> "Response":
    from starlette.responses import Response

    return Response(b"" if value is None else msgspec.json.encode(value), status, media_type="application/json")


@lru_cache
def accepted() -> "Response":
    """The empty answer, made once."""
    return answer()


def error(status: int, cause: str) -> "Response":
    """Alertmanager's clients expect a JSON string."""
    return answer(str(cause), status)
