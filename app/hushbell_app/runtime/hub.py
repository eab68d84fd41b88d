"""The `Hub` that plugins see: the settings in force, reads of the store, and the ways to the writer."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec
from pluggy import HookRelay

from hushbell import (
    NEVER,
    Actor,
    Caller,
    Errand,
    Event,
    Hub,
    NotFound,
    Reason,
    Receipt,
    Refused,
    Settings,
    Unavailable,
    encode_json,
)
from hushbell._config.config import Config
from hushbell._engine.engine import Engine
from hushbell._spec.reason import reason_of
from hushbell._state.storable_events import storable_event
from hushbell_app.limits import MAX_EVENTS
from hushbell_app.runtime.jobs import Job
from hushbell_app.runtime.self_check import compare_open_set
from hushbell_app.runtime.tasks import Tasks
from hushbell_app.runtime.tokens import Tokens
from hushbell_app.runtime.writer import Writer
from hushbell_app.settings.loading import collectors_of
from hushbell_app.store.database import Database
from hushbell_app.store.history import SqlHistory
from hushbell_app.store.inbox import Submission
from hushbell_app.wording import with_wording

WAIT_FOR_WRITER = 15.0
_REFUSALS_KEPT = 20
_read_action = msgspec.json.Decoder(tuple[str, dict[str, Any], str | None, str | None]).decode
_QUEUED = Reason("stored for the writer")


class RunningHub:
    def __init__(self, writer: Writer, database: Database, tokens: Tokens, data_dir: Path) -> None:
        self.writer, self.database, self.tokens, self.data_dir = writer, database, tokens, data_dir
        self.history = SqlHistory(database)
        self._tasks = Tasks(writer, cast(Hub, self), self._ask)
        self._refusals: dict[object, dict[str, Any]] = {}

    @property
    def config(self) -> Config:
        return self.writer.config

    @property
    def settings(self) -> Settings:
        return self.writer.config.settings

    @property
    def collectors(self) -> Mapping[str, Any]:
        return collectors_of(self.config)

    def identify(self, token: str) -> Caller | None:
        return self.tokens.identify(token)

    @property
    def actors(self) -> Mapping[str, Actor]:
        actors: Mapping[str, Actor] = self.config.actors
        return actors

    @property
    def config_path(self) -> Path | None:
        return self.config.path and self.config.path.absolute()

    def word(self, text: str, language: str) -> str:
        return self.config.locales.word(text, language)

    def redact(self, text: str) -> str:
        return self.config.redact(text)

    @property
    def hooks(self) -> HookRelay:
        return self.config.registry.manager.hook

    def configured(self, settings: object) -> Any:
        return self.config.configured(settings)

    def worded(self, answer: Any, language: str) -> Any:
        return with_wording(answer, self.config.locales.nearest(language) or "en", self.config.locales)

    def problems(self) -> list[str]:
        stopped: list[str] = [] if self.writer.is_alive() else [Reason("the writer has stopped")]
        return [*stopped, *filter(None, [self.writer.trouble])]

    def healthy(self) -> bool:
        return not self.problems()

    async def submit(self, events: Sequence[Event]) -> list[Receipt]:
        if len(events) > MAX_EVENTS:
            raise Refused("over the limit of %(most)s events a request", most=MAX_EVENTS)
        locales = self.config.locales
        try:
            events = [storable_event(event, locales) for event in events]
        except TypeError as error:
            raise Refused(reason_of(error)) from None
        result: list[Receipt] | int = await self._ask(Submission(events, marks=self._marks(e.source for e in events)))
        if isinstance(result, int):
            return [Receipt(None, e.dedup_key or None, "queued", None, _QUEUED) for e in events]
        return result

    async def act(
        self, name: str, body: Mapping[str, Any], *, by: str | None = None, once: str | None = None
    ) -> dict[str, Any]:
        try:
            name, plain, by, once = _read_action(encode_json([name, {**body}, by, once]))
        except (TypeError, ValueError, RecursionError, OverflowError):
            raise Refused("the action must be JSON in valid Unicode") from None
        marks = self._marks([str(plain.get("source"))])
        result: dict[str, Any] | int = await self._ask(
            Submission(action=name, body=plain, by=by, once=once, marks=marks)
        )
        return await self._answer_from_writer(result) if isinstance(result, int) else result

    @property
    def refusals(self) -> Sequence[Mapping[str, Any]]:
        return list(self._refusals.values())[::-1]

    def record_refusal(self, source: str | None, reason: str, sender: str = "") -> None:
        """One with a source is stored too, unless the writer is busy. Strangers cannot fill the store."""
        source, reason = source and self.config.redact(source)[:200], self.config.redact(reason)
        count = self._refusals.pop(key := (source, reason, sender), {"count": 0})["count"] + 1
        self._refusals[key] = {"source": source, "cause": reason, "sender": sender, "count": count, "at": time.time()}
        if len(self._refusals) > _REFUSALS_KEPT:
            del self._refusals[next(iter(self._refusals))]
        if source and self.writer.engine and self.writer.jobs.weight < 1000:
            self.writer.jobs.put(Job(lambda engine: engine.record_refusal(source, reason)))

    def present_name(self, channel: str) -> str:
        """What a channel is called now. It reads the store."""
        if channel in self.settings.channels:
            return channel
        return str(self.history.state("_renamed", key="channels").get("channels", {}).get(channel, channel))

    def owner(self, channel: str) -> str | None:
        """The one person who has a channel, if there is just one."""
        owners = [actor.name for actor in self.actors.values() if channel in actor.channels]
        return owners[0] if len(owners) == 1 else None

    async def compare_open_set(self) -> list[str]:
        return await compare_open_set(self._ask, self.database)

    async def recall(self, plugin: str, key: str) -> Any:
        return (await asyncio.to_thread(self.history.state, plugin, key=key)).get(key)

    async def remember(self, plugin: str, key: str, value: Any, *, ttl: float = NEVER) -> None:
        await self.act(
            "_remember", {"plugin": plugin, "key": key, "value": value, "ttl": None if ttl == NEVER else ttl}
        )

    async def errands(self, processor: str) -> Sequence[Errand]:
        return await self._tasks.errands[processor].get()

    def answer(self, errands: Sequence[Errand], answer: Any) -> None:
        self.writer.jobs.put(Job(lambda engine: engine.answer(errands, answer)))

    def _marks(self, sources: Iterable[str]) -> dict[str, str]:
        known = self.config.fingerprints["sources"]
        return {name: known[name] for name in sources if name in known}

    def _ask(self, work: Submission | Callable[[Engine], Any]) -> "asyncio.Future[Any]":
        future = asyncio.get_running_loop().create_future()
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
