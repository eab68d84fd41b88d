"""Calling enrichers beside the writer, under one deadline, with a cache and a circuit breaker."""

import asyncio
import dataclasses
import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import structlog

from hushbell._enrichment.policy import Answer, Job
from hushbell._spec.enricher import Enricher, Enrichment, Question
from hushbell._spec.history import History

log = structlog.get_logger()

MOST_AT_ONCE = 16
MOST_CACHED = 2000
BREAKS_AFTER = 5
BREAK = 60.0


def _in_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    """A pool's threads are joined at exit, so one enricher that blocks would keep the server from stopping."""
    loop = asyncio.get_running_loop()
    future = loop.create_future()

    def run() -> None:
        try:
            result = work()
        except (Exception, SystemExit) as error:
            result = error
        if not loop.is_closed():
            loop.call_soon_threadsafe(future.set_result, result)

    threading.Thread(target=run, name="enricher", daemon=True).start()
    return future


def _checked(proposal: object) -> Enrichment:
    if not isinstance(proposal, Enrichment):
        raise TypeError(f"enrich must return an Enrichment, not {type(proposal).__name__}")
    written = msgspec.json.encode(
        dataclasses.replace(proposal, summaries={**proposal.summaries}, tags={**proposal.tags})
    )
    if b"\\u0000" in written.replace(b"\\\\", b""):
        raise ValueError("the answer holds a NUL character")
    return msgspec.json.decode(written, type=Enrichment)


class Guarded:
    """One enricher."""

    def __init__(self, enricher: Enricher[Any], history: History, data_dir: Path) -> None:
        self._enricher = enricher
        self._start = lambda: enricher.start(history, data_dir)
        self._started = _in_thread(self._start)
        self._started.add_done_callback(self._log_start)
        self._cache: OrderedDict[bytes, tuple[float, Enrichment]] = OrderedDict()
        self._running = self._failures = 0
        self._open_until = 0.0
        self._patient_until = time.monotonic() + 5  # most enrichers start in a moment

    async def ask(self, question: Question) -> Answer:
        name, key = self._enricher.name, self._key(question)
        expires, cached = self._cache.get(key, (0, None))
        if cached is not None and expires > time.monotonic():
            return Answer(name, cached, charged=False)
        if not self._started.done() and (asked := time.monotonic()) < self._patient_until:
            await asyncio.wait([self._started], timeout=question.timeout / 2)
            question = dataclasses.replace(question, timeout=question.timeout - (time.monotonic() - asked))
        if obstacle := self._obstacle():
            return Answer(name, failure=obstacle, charged=False)
        self._running += 1
        call = _in_thread(lambda: _checked(self._enricher.enrich(question)))
        call.add_done_callback(self._ended)
        await asyncio.wait([call], timeout=question.timeout)
        result = call.result() if call.done() else TimeoutError(f"no answer within {question.timeout:.2g} s")
        if isinstance(result, Enrichment):
            self._failures, self._open_until = 0, 0
            self._cache[key] = (time.monotonic() + self._enricher.cache_for, result)
            if len(self._cache) > MOST_CACHED:
                self._cache.popitem(last=False)
            return Answer(name, result)
        self._failures += 1
        if self._failures >= BREAKS_AFTER:
            self._open_until = time.monotonic() + BREAK
        return Answer(name, failure=f"{type(result).__name__}: {result}")

    def _obstacle(self) -> str | None:
        if not self._started.done():
            return "it is still starting"
        if isinstance(error := self._started.result(), BaseException):
            if time.monotonic() > self._open_until:
                self._started = _in_thread(self._start)
                self._started.add_done_callback(self._log_start)
            return f"it failed to start: {type(error).__name__}: {error}"
        if time.monotonic() < self._open_until:
            return f"its circuit breaker is open after {self._failures} failures in a row"
        if self._running >= MOST_AT_ONCE:
            return f"it is busy with {MOST_AT_ONCE} other alerts"
        return None

    def _ended(self, _: object) -> None:
        self._running -= 1

    def _log_start(self, started: "asyncio.Future[Any]") -> None:
        if isinstance(error := started.result(), BaseException):
            self._open_until = time.monotonic() + BREAK
            log.warning(
                "enricher failed to start", enricher=self._enricher.name, cause=f"{type(error).__name__}: {error}"
            )
        else:
            self._open_until = 0
            log.info("enricher ready", enricher=self._enricher.name)

    @staticmethod
    def _key(question: Question) -> bytes:
        texts = [(a.source, a.type, a.source_ref, a.title, a.body, a.severity, a.tags) for a in question.alerts]
        return hashlib.sha256(msgspec.json.encode([texts, question.languages], order="sorted")).digest()


async def enrich(
    job: Job, enrichers: dict[str, Guarded], active: set[str], report: Callable[[list[Answer]], None]
) -> None:
    """An enricher in shadow mode answers in its own time, so that it delays nothing."""
    asked = {
        name: asyncio.ensure_future(enrichers[name].ask(job.question)) for name in job.enrichers if name in enrichers
    }
    report([await answer for name, answer in asked.items() if name in active])
    if shadows := [await answer for name, answer in asked.items() if name not in active]:
        report(shadows)
