"""A running Hushbell, without its HTTP server. It is the `Hub` that plugins see."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import structlog

from hushbell._config.config import Config
from hushbell._engine.engine import Engine
from hushbell._enrichment.calls import Guarded, enrich
from hushbell._enrichment.policy import Answer
from hushbell._enrichment.policy import Job as Enquiry
from hushbell._runtime.jobs import Job
from hushbell._runtime.lanes import Attempt, Lanes
from hushbell._runtime.observe import Observer
from hushbell._runtime.self_check import compare_open_set
from hushbell._runtime.tokens import Tokens
from hushbell._runtime.watchdog import Watchdog, take_hung_plugins
from hushbell._runtime.writer import Writer
from hushbell._spec.actor import Actor
from hushbell._spec.collector import Collector
from hushbell._spec.errors import HushbellError, NotFound, Refused, Unavailable
from hushbell._spec.event import MAX_EVENTS, Event, Receipt
from hushbell._spec.hub import Caller, Task
from hushbell._spec.notification import Link, Notification, Outcome, Sent
from hushbell._spec.settings import Settings
from hushbell._state.codec import encode
from hushbell._state.journal import Journal
from hushbell._store.database import Database, sqlite_url
from hushbell._store.history import SqlHistory
from hushbell._store.inbox import Letter
from hushbell._store.lease import lease_for
from hushbell._store.store import Store

log = structlog.get_logger()

WAIT_FOR_WRITER = 15.0
DRAIN = 5.0


def open_database(config: Config, data_dir: Path) -> Database:
    url = config.settings.storage.url
    return Database(url.get_secret_value() if url else sqlite_url(data_dir / "hushbell.db"))


class Service:
    def __init__(self, config: Config, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.database = open_database(config, data_dir)
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lease = lease_for(self.database)
            self.tokens = Tokens(config, data_dir)
        except OSError as error:
            raise HushbellError(f"cannot use {error.filename or data_dir}: {error.strerror}") from None
        self.database.migrate()
        self.history = SqlHistory(self.database)
        self.observer = Observer()
        self.links: Callable[[Notification], Sequence[Link]] = lambda notification: ()
        without = take_hung_plugins(data_dir)
        self._lanes = Lanes(self._last_look)
        self.writer = Writer(config, Store(self.database), self._lease, self._lanes, without, self._committed)
        self._watchdog = Watchdog(self.writer, self._lanes, data_dir, without)
        self._enrichers: dict[str, Guarded] = {}
        self._background: set[asyncio.Task[None]] = set()

    @property
    def config(self) -> Config:
        return self.writer.config

    @property
    def settings(self) -> Settings:
        return self.writer.config.settings

    @property
    def collectors(self) -> Mapping[str, Collector[Any]]:
        return self.config.collectors

    def identify(self, token: str) -> Caller | None:
        return self.tokens.identify(token)

    @property
    def actors(self) -> Mapping[str, Actor]:
        actors: Mapping[str, Actor] = self.config.actors
        return actors

    def word(self, text: str, language: str) -> str:
        return self.config.locales.word(text, language)

    def redact(self, text: str) -> str:
        return self.config.redact(text)

    def problems(self) -> list[str]:
        stopped = [] if self.writer.is_alive() else ["the writer has stopped"]
        return [*stopped, *filter(None, [self.writer.trouble]), *self._watchdog.problems]

    def healthy(self) -> bool:
        return not self.problems()

    async def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._start_enrichers()
        self.writer.start()
        self._watchdog.start()
        await asyncio.to_thread(self.writer.ready.wait)
        self._spawn(self._keep_tasks())

    async def stop(self) -> None:
        """Sends in flight get a few seconds, so that a clean stop repeats none."""
        for task in list(self._background):
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        self.writer.draining = True
        with suppress(Unavailable):
            await self._ask(lambda engine: None)
        deadline = time.monotonic() + DRAIN
        while self._lanes.busy() and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        await asyncio.to_thread(self.writer.stop)
        self._watchdog.stopped.set()
        self._lanes.close()
        self.database.close()

    def reload(self, config: Config) -> None:
        self.tokens = Tokens(config, self.data_dir)
        self.writer.config = config
        self._start_enrichers()
        self.writer.wake()

    async def submit(self, events: Sequence[Event]) -> list[Receipt]:
        if len(events) > MAX_EVENTS:
            raise Refused(f"over the limit of {MAX_EVENTS} events a request")
        result: list[Receipt] | int = await self._ask(Letter(events))
        if isinstance(result, int):
            return [Receipt(None, e.dedup_key or None, "queued", None, "stored for the writer") for e in events]
        return result

    async def act(
        self, name: str, body: Mapping[str, Any], *, by: str | None = None, once: str | None = None
    ) -> dict[str, Any]:
        try:
            plain = msgspec.json.decode(encode(body))
        except (TypeError, ValueError, RecursionError):
            raise Refused("the action must be JSON in valid Unicode") from None
        result: dict[str, Any] | int = await self._ask(Letter(action=name, body=plain, by=by, once=once))
        return await self._answer_from_writer(result) if isinstance(result, int) else result

    async def compare_open_set(self) -> list[str]:
        return await compare_open_set(self._ask, self.database)

    async def test_channel(self, name: str) -> dict[str, Any]:
        message = msgspec.json.decode(
            (await self.act("test_channel", {"name": name}))["notification"], type=Notification
        )
        outcomes: asyncio.Queue[Outcome] = asyncio.Queue()
        report = lambda _, outcome: self._loop.call_soon_threadsafe(outcomes.put_nowait, outcome)  # noqa: E731
        self._lanes.start(Attempt(self.config.channels[name], message, 0, report))
        outcome = await outcomes.get()
        return {"channel": name, "sent": isinstance(outcome, Sent), "detail": self.config.redact(outcome.detail)}

    def _ask(self, work: Letter | Callable[[Engine], Any]) -> "asyncio.Future[Any]":
        future = self._loop.create_future()
        self.writer.jobs.put(Job(work, future))
        return future

    async def _answer_from_writer(self, number: int) -> dict[str, Any]:
        assert self.writer.inbox is not None
        deadline, late = time.monotonic() + WAIT_FOR_WRITER, False
        while not late:
            await asyncio.sleep(0.03)
            late = time.monotonic() > deadline
            match await asyncio.to_thread(self.writer.inbox.collect, number, withdraw=late):
                case {"answer": dict(answer)}:
                    return answer
                case {"not_found": cause}:
                    raise NotFound(cause)
                case {"refused": cause}:
                    raise Refused(cause)
        raise Unavailable("no replica is the writer just now")

    def _last_look(self, notification: Notification) -> Notification | None:
        """Signed links join here, so that they are never stored."""
        if notification.alerts and time.monotonic() >= self._lease.valid_until:
            return None
        links = () if notification.plain else tuple(self.links(notification))
        return msgspec.structs.replace(notification, links=links) if links else notification

    def _committed(self, journal: Journal, enquiries: list[Enquiry]) -> None:
        self.observer.committed(journal)
        for enquiry in enquiries:
            self._loop.call_soon_threadsafe(self._enrich, enquiry)

    def _enrich(self, enquiry: Enquiry) -> None:
        def report(answers: list[Answer]) -> None:
            self.writer.jobs.put(Job(lambda engine: engine.enrichments.answered(enquiry, answers)))

        active = {name for name, enricher in self.config.enrichers.items() if enricher.settings.mode == "active"}
        self._spawn(enrich(enquiry, self._enrichers, active, report))

    def _start_enrichers(self) -> None:
        self._enrichers = {
            name: Guarded(each, self.history, self.data_dir) for name, each in self.config.enrichers.items()
        }

    def _spawn(self, work: Any) -> "asyncio.Task[None]":
        task = self._loop.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def _keep_tasks(self) -> None:
        """Plugins' tasks run only where the writer does, and with the settings in force."""
        running: list[asyncio.Task[None]] = []
        started_with = None
        while True:
            engine = self.writer.engine
            wanted = engine.world.config if engine else None
            if wanted is not started_with:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)
                tasks = wanted.registry.all("tasks") if wanted else ()
                running, started_with = [self._spawn(self._persist(task)) for task in tasks], wanted
            await asyncio.sleep(0.2)

    async def _persist(self, task: Task) -> None:
        name = getattr(task.func if isinstance(task, partial) else task, "__qualname__", "task")
        while True:
            try:
                return await task(self)
            except Exception as error:
                log.warning(
                    "a plugin's task failed and starts again", task=name, cause=f"{type(error).__name__}: {error}"
                )
                await asyncio.sleep(5)
