"""Calling any collector within its timeout, so that whatever goes wrong becomes one line without secrets."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any, TypeVar

from pydantic import BaseModel, SecretStr

from hushbell import Collector, CollectorSettings, Event, HushbellError, format_duration, printable
from hushbell_plugins.collectors._calendar import ONE_DAY

MOST_ITEMS = 10_000

C = TypeVar("C", bound=CollectorSettings)


class Failed(HushbellError):
    """A source could not be listed. The text says why."""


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
        raise Failed(f"over the limit of {MOST_ITEMS} items a listing")


def _plain(items: Sequence[Event]) -> list[dict[str, Any]]:
    check_count(len(items))
    return [Event.parse(item.to_json()).to_json() for item in items]


@asynccontextmanager
async def _guarded(collector: Collector[Any], zone: tzinfo) -> AsyncIterator[None]:
    if isinstance(collector, Zoned):
        collector.zone = zone
    try:
        async with asyncio.timeout(collector.settings.timeout):
            yield
    except TimeoutError:
        raise Failed(f"no answer within {format_duration(collector.settings.timeout)} (timeout)") from None
    except Exception as error:
        cause = str(error) if isinstance(error, HushbellError) else f"{type(error).__name__}: {error}"
        for secret in sorted(_secrets(collector.settings), key=len, reverse=True):
            cause = cause.replace(secret, "***") if len(secret) >= 4 else cause
        cause = re.sub(r"(?<=://)[^/\s@]{1,300}@", "***@", cause)
        raise Failed(printable(cause[:1000]).encode(errors="replace").decode()) from None


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for each in dict(value).values():
            yield from _secrets(each)
