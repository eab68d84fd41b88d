"""Plugins' tasks and channels' listeners. They run only where the writer does, and with the settings in force."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import structlog

from hushbell._config.config import Config
from hushbell._plugins.guard import PluginFailed, guarded_coroutine
from hushbell._runtime.presses import Ask, ChannelLine
from hushbell._runtime.writer import Writer
from hushbell._spec.channel import Channel, Line
from hushbell._spec.errors import Unavailable
from hushbell._spec.hub import Hub, Task

log = structlog.get_logger()

AGAIN_AFTER = 5.0


async def keep_running(writer: Writer, hub: Hub, ask: Ask) -> None:
    running: list[asyncio.Task[None]] = []
    started_with = None
    try:
        while True:
            engine = writer.engine
            wanted = engine.world.config if engine else None
            if wanted is not started_with:
                await _cancel(running)
                running = [asyncio.ensure_future(work()) for work in (_work(wanted, hub, ask) if wanted else ())]
                started_with = wanted
            await asyncio.sleep(0.2)
    finally:
        await _cancel(running)


async def _cancel(running: list["asyncio.Task[None]"]) -> None:
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


def _work(config: Config, hub: Hub, ask: Ask) -> Iterator[Callable[[], Awaitable[None]]]:
    for plugin in config.registry.plugins:
        for task in plugin.provides.get("tasks", ()):
            yield partial(_run_task, plugin.name, task, hub)
    for name, channel in config.channels.items():
        if config.abilities[name].buttons:
            yield partial(_listen, channel, ChannelLine(name, hub, config, ask))


async def _run_task(plugin: str, task: Task, hub: Hub) -> None:
    name = getattr(task.func if isinstance(task, partial) else task, "__name__", "task")
    while True:
        try:
            await guarded_coroutine(plugin, name, task, hub)
        except PluginFailed as failure:
            log.warning("a plugin's task failed and starts again", task=name, cause=str(failure.cause))
            await asyncio.sleep(AGAIN_AFTER)
        else:
            return


async def _listen(channel: Channel[Any], line: Line) -> None:
    while True:
        try:
            await guarded_coroutine(channel.name, "listen_for_presses", channel.listen_for_presses, line, private=True)
        except PluginFailed as failure:
            with suppress(Unavailable):
                await line.report(failure.cause)
            await asyncio.sleep(AGAIN_AFTER)
        else:
            return
