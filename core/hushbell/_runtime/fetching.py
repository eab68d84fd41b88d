"""Fetching an event's picture, beside the writer."""

import asyncio
from functools import cache
from ssl import SSLContext

import httpx

from hushbell._spec.picture import MAX_PICTURE
from hushbell._spec.reason import Reason

TIMEOUT = 10.0  # the notification waits for less; a later picture still shows in the story
MOST_AT_ONCE = 16


@cache
def _certificates() -> SSLContext:
    return httpx.create_ssl_context()


class Fetcher:
    def __init__(self) -> None:
        self._running = 0

    async def fetch(self, address: str) -> bytes | str:
        """The file, or the reason why there is none. That never has the address, which may hold a token."""
        if self._running >= MOST_AT_ONCE:
            return Reason("%(count)s other pictures are being fetched", count=MOST_AT_ONCE)
        self._running += 1
        try:
            return await asyncio.wait_for(_read(address), TIMEOUT)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError) as error:
            return Reason("it could not be fetched (%(error)s)", error=type(error).__name__)
        finally:
            self._running -= 1


async def _read(address: str) -> bytes | str:
    async with (
        httpx.AsyncClient(verify=_certificates(), trust_env=False, timeout=TIMEOUT) as client,
        client.stream("GET", address, headers={"Accept-Encoding": "identity"}) as response,
    ):
        if response.status_code != 200:
            return Reason("its address answered %(status)s", status=response.status_code)
        data = bytearray()
        async for part in response.aiter_raw():
            data += part
            if len(data) > MAX_PICTURE:
                break
        return bytes(data)
