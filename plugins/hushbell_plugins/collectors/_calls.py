"""Calling any collector within its timeout, so that whatever goes wrong becomes one line without secrets."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any, TypeVar

from pydantic import BaseModel, SecretStr

from hushbell import Collector, CollectorSettings, Event, Hub, HushbellError, Reason, format_duration, printable
from hushbell_plugins._reasons import cleaned, packed, restored
from hushbell_plugins.collectors._calendar import ONE_DAY

MOST_ITEMS = 10_000
PACKED = "packed"

C = TypeVar("C", bound=CollectorSettings)


class CallFailed(HushbellError):
    """A source could not be listed. The text says why, and `retry_after` for how long it wants to be left alone."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Zoned(Collector[C]):
    """A collector that reads or writes local dates. It gets the zone in which its source's days are judged."""

    zone: tzinfo = UTC


async def collect(collector: Collector[Any], cursor: Mapping[str, Any], zone: tzinfo) -> dict[str, Any]:
    async with _guarded(collector, zone):
        listing = await collector.collect(cursor)
        following = json.loads(json.dumps(dict(listing.cursor), allow_nan=False))
        return {"items": _plain(listing.items), "cursor": following, "unchanged": bool(listing.unchanged)}


async def backfill(collector: Collector[Any], day: date, zone: tzinfo) -> list[dict[str, Any]] | None:
    async with _guarded(collector, zone):
        items = await collector.backfill(*(datetime.combine(each, time(), zone) for each in (day, day + ONE_DAY)))
        return None if items is None else _plain(items)


def check_count(count: int) -> None:
    if count > MOST_ITEMS:
        raise CallFailed(Reason("over the limit of %(count)s items a listing", count=MOST_ITEMS))


def as_listing(failure: HushbellError, hub: Hub) -> dict[str, Any]:
    """A failure as the action `collected` takes it."""
    wait = failure.retry_after if isinstance(failure, CallFailed) else 0
    cause = cleaned(failure.reason, hub.redact)
    return {"error": cause, "packed_error": packed(cause), "retry_after": wait}


def item_as_json(item: Event) -> dict[str, Any]:
    """Its fields, and under `PACKED` the reasons among them, which the note of an unreadable item has."""
    forms = {name: form for name in ("title", "body") if (form := packed(getattr(item, name)))}
    return item.to_json() | ({PACKED: forms} if forms else {})


def item_from_json(fields: dict[str, Any]) -> Event:
    item = Event.parse(fields)
    if not isinstance(forms := fields.get(PACKED), dict):
        return item
    return item.replace(title=restored(item.title, forms.get("title")), body=restored(item.body, forms.get("body")))


def _plain(items: Sequence[Event]) -> list[dict[str, Any]]:
    check_count(len(items))
    return [item_as_json(item_from_json(item_as_json(item))) for item in items]


@asynccontextmanager
async def _guarded(collector: Collector[Any], zone: tzinfo) -> AsyncIterator[None]:
    if isinstance(collector, Zoned):
        collector.zone = zone
    try:
        async with asyncio.timeout(collector.settings.timeout):
            yield
    except TimeoutError:
        timeout = format_duration(collector.settings.timeout)
        raise CallFailed(Reason("no answer within %(timeout)s (timeout)", timeout=timeout)) from None
    except Exception as error:
        given = error.reason if isinstance(error, HushbellError) else f"{type(error).__name__}: {error}"
        cause = cleaned(given, lambda text: _without_secrets(text, collector.settings))
        raise CallFailed(cause, error.retry_after if isinstance(error, CallFailed) else 0) from None


def _without_secrets(text: str, settings: CollectorSettings) -> str:
    for secret in sorted(_secrets(settings), key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) >= 4 else text
    text = re.sub(r"(?<=://)[^/\s@]{1,300}@", "***@", text)
    return printable(text[:1000]).encode(errors="replace").decode()


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for each in dict(value).values():
            yield from _secrets(each)
