"""The outgoing heartbeat, by which something else can watch Hushbell."""

import asyncio

import structlog
from pydantic import Field

from hushbell import Duration, Hub, Options, Settings, Task, hookimpl
from hushbell_plugins.collectors._calls import CallFailed
from hushbell_plugins.collectors._web import WebAddress, session

log = structlog.get_logger()

TIMEOUT = 10.0
LARGEST_ANSWER = 2**20


class Heartbeat(Options):
    url: WebAddress
    every: Duration = Field(default=60, gt=0)


class HeartbeatSettings(Settings):
    heartbeat: Heartbeat | None = None


async def keep_beating(hub: Hub) -> None:
    settings, failing = hub.settings.section(HeartbeatSettings).heartbeat, None
    while settings:
        if hub.healthy():
            cause = await _beat(settings.url.get_secret_value())
            if cause and cause != failing:
                log.warning("the outgoing heartbeat fails", cause=cause)
            elif failing and not cause:
                log.info("the outgoing heartbeat works again")
            failing = cause
        await asyncio.sleep(settings.every)


async def _beat(url: str) -> str | None:
    try:
        async with asyncio.timeout(TIMEOUT), session(url, {}, LARGEST_ANSWER) as web:
            await web.get(url)
    except (CallFailed, TimeoutError) as error:
        return str(error) or "no answer in time"
    return None


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [HeartbeatSettings]


@hookimpl
def hushbell_tasks() -> list[Task]:
    return [keep_beating]
