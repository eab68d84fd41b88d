"""A running Hushbell without its ports: it starts, reloads and stops the writer, the senders and the tasks."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from hushbell import Errand, HushbellError, Link, Notification, Outcome, Sent, Unavailable
from hushbell._config.config import Config
from hushbell._state.journal import Journal
from hushbell_app.editing.running import RunningSettings
from hushbell_app.runtime.hub import RunningHub
from hushbell_app.runtime.observe import Observer
from hushbell_app.runtime.senders import Attempt, Senders
from hushbell_app.runtime.tokens import Tokens
from hushbell_app.runtime.watchdog import Watchdog, take_hung_plugins
from hushbell_app.runtime.writer import Writer
from hushbell_app.store.database import open_database
from hushbell_app.store.lease import lease_for
from hushbell_app.store.store import Store

DRAIN = 5.0


class Service(RunningHub):
    """The hub with its threads. `failing` has the inputs whose own port is not being served, each with its cause."""

    def __init__(self, config: Config, data_dir: Path) -> None:
        database = open_database(config, data_dir, server=True)
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lease, tokens = lease_for(database), Tokens(config, data_dir)
        except OSError as error:
            raise HushbellError(
                "cannot use %(data_dir)s: %(cause)s", data_dir=error.filename or data_dir, cause=error.strerror
            ) from None
        database.migrate()
        self.observer = Observer()
        self.links: Callable[[Notification], Sequence[Link]] = lambda notification: ()
        self.failing: dict[str, str] = {}
        without, self._senders = take_hung_plugins(data_dir), Senders(self._last_look)
        writer = Writer(config, Store(database), self._lease, self._senders, without, self._committed)
        self._watchdog = Watchdog(writer, self._senders, data_dir, without)
        super().__init__(writer, database, tokens, data_dir)
        self.settings_file = RunningSettings(self)
        self.listening: Mapping[str, tuple[str, int]] = {}

    def problems(self) -> list[str]:
        return [*super().problems(), *self._watchdog.problems, *self.failing.values()]

    async def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.writer.start()
        self._watchdog.start()
        await asyncio.to_thread(self.writer.ready.wait)
        self._background = asyncio.gather(self._tasks.keep_running(), self._watchdog.pulse(), return_exceptions=True)

    async def stop(self) -> None:
        """Stop. Sends in flight get a few seconds, so that a clean stop repeats none."""
        self.writer.draining = True
        self._background.cancel()
        await asyncio.gather(self._background, return_exceptions=True)
        with suppress(Unavailable):
            await self._ask(lambda engine: None)
        deadline = time.monotonic() + DRAIN
        while self._senders.busy() and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        await asyncio.to_thread(self.writer.stop)
        self._watchdog.stopped.set()
        self._senders.close()
        self.database.close()

    def reload(self, config: Config) -> None:
        self.tokens = Tokens(config, self.data_dir)
        self.writer.config = config
        self.writer.wake()

    async def test_channel(self, name: str, *, by: str | None = None) -> dict[str, Any]:
        answer = await self.act("test_channel", {"name": name}, by=by)
        message = msgspec.json.decode(answer["notification"], type=Notification)
        outcomes: asyncio.Queue[Outcome] = asyncio.Queue()
        report = lambda _, outcome: self._loop.call_soon_threadsafe(outcomes.put_nowait, outcome)  # noqa: E731
        self._senders.start(Attempt(self.config.channels[name], message, 0, report))
        outcome = await outcomes.get()
        sent, detail = isinstance(outcome, Sent), self.config.redact(outcome.detail)
        await self.act("channel_tested", {"name": name, "sent": sent, "detail": detail}, by=by)
        return {"channel": name, "sent": sent, "detail": detail}

    def _last_look(self, notification: Notification) -> Notification | None:
        """Add signed links and a picture's data, which are not stored with the notification."""
        if notification.alerts and time.monotonic() >= self._lease.valid_until:
            return None
        abilities, picture = self.config.abilities.get(notification.channel), None
        if notification.picture and abilities and abilities.picture and not notification.edits:
            with suppress(Unavailable):
                picture = self.history.picture(notification.picture.id)
        links = () if notification.plain else tuple(self.links(notification))
        return msgspec.structs.replace(notification, links=links, picture=picture, tags=dict(notification.tags))

    def _committed(self, journal: Journal, errands: list[Errand]) -> None:
        self.observer.committed(journal)
        if errands:
            self._loop.call_soon_threadsafe(self._tasks.hand_out, errands)
