"""Plugins' tasks and channels' listeners. They run only where the writer does, and with the settings in force."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import structlog

from hushbell._config.config import Config
from hushbell._plugins.guard import PluginFailed, guarded_coroutine
from hushbell._spec.alert import Errand
from hushbell._spec.channel import Channel
from hushbell._spec.reason import Unavailable
from hushbell_app import APP
from hushbell_app.runtime.fetching import fetch_pictures
from hushbell_app.runtime.presses import Ask, ChannelLine
from hushbell_app.runtime.writer import Writer
from hushbell_app.spec.hub import Hub, Task
from hushbell_app.spec.line import Line

log = structlog.get_logger()

AGAIN_AFTER = 5.0
MOST_WAITING = 1000  # commits whose errands no task has taken


class Tasks:
    """Runs the tasks of the writer's engine, and hands them its errands."""

    def __init__(self, writer: Writer, hub: Hub, ask: Ask) -> None:
        self._writer, self._hub, self._ask = writer, hub, ask
        self._config: Config | None = None
        self._running: asyncio.Future[None] | None = None
        self.errands: dict[str, asyncio.Queue[list[Errand]]] = defaultdict(lambda: asyncio.Queue(MOST_WAITING))

    async def keep_running(self) -> None:
        try:
            while True:
                self._follow()
                await asyncio.sleep(0.2)
        finally:
            if self._running:
                self._running.cancel()
                await asyncio.wait([self._running])

    def hand_out(self, errands: list[Errand]) -> None:
        """Queue errands for their tasks. Those that no task takes are dropped, and their alerts go on without."""
        self._follow()
        for name in dict.fromkeys(errand.by for errand in errands):
            with suppress(asyncio.QueueFull):
                self.errands[name].put_nowait([errand for errand in errands if errand.by == name])

    def _follow(self) -> None:
        engine = self._writer.engine
        wanted = engine.world.config if engine and not self._writer.draining else None
        if wanted is not self._config:
            if self._running:
                self._running.cancel()
            self._config, self._running = wanted, asyncio.ensure_future(self._run(wanted, self._running))

    async def _run(self, config: Config | None, earlier: "asyncio.Future[None] | None") -> None:
        await asyncio.gather(*filter(None, [earlier]), return_exceptions=True)
        del earlier  # its traceback holds the settings before, and so on back
        await asyncio.gather(
            *(work() for work in _work(config, self._hub, self._ask)) if config else (), return_exceptions=True
        )


def _work(config: Config, hub: Hub, ask: Ask) -> Iterator[Callable[[], Awaitable[None]]]:
    yield partial(_run_task, APP, fetch_pictures, hub)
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
