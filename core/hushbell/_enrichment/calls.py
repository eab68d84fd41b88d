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

from hushbell._enrichment.policy import Enquiry, EnricherReply
from hushbell._plugins.guard import PluginFailed, guarded
from hushbell._spec.enricher import Enricher, Enrichment, Question
from hushbell._spec.errors import HushbellError
from hushbell._spec.history import History
from hushbell._spec.reason import Reason, as_text
from hushbell._state.plugin_state import storable_text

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
        except PluginFailed as failure:
            result = failure
        if not loop.is_closed():
            loop.call_soon_threadsafe(future.set_result, result)

    threading.Thread(target=run, name="enricher", daemon=True).start()
    return future


def _checked(proposal: object) -> Enrichment:
    if not isinstance(proposal, Enrichment):
        raise TypeError(f"enrich must return an Enrichment, not {type(proposal).__name__}")
    written = msgspec.json.encode(
        dataclasses.replace(proposal, summaries={**proposal.summaries}, tags={**proposal.tags}), enc_hook=as_text
    )
    if b"\\u0000" in written.replace(b"\\\\", b""):
        raise ValueError("the answer holds a NUL character")
    return dataclasses.replace(
        msgspec.json.decode(written, type=Enrichment),
        asked=storable_text(proposal.asked),
        reason=storable_text(proposal.reason),
    )


def _cause(failure: PluginFailed) -> str:
    """One of Hushbell's own errors is an enricher's way to say why it has no answer."""
    return failure.error.reason if isinstance(failure.error, HushbellError) else failure.cause


class Consultant:
    """One enricher, with its cache and its circuit breaker."""

    def __init__(self, enricher: Enricher[Any], history: History, data_dir: Path) -> None:
        self._enricher = enricher
        self._start = lambda: guarded(enricher.name, "start", enricher.start, history, data_dir)
        self.active = enricher.settings.mode == "active"
        self._started = _in_thread(self._start)
        self._started.add_done_callback(self._log_start)
        self._cache: OrderedDict[bytes, tuple[float, Enrichment]] = OrderedDict()
        self._running = self._failures = 0
        self._late_for = late if isinstance(late := enricher.settings.late_for, int | float) else 0
        self._open_until = 0.0
        self._patient_until = time.monotonic() + 5  # most enrichers start in a moment

    async def ask(self, question: Question) -> EnricherReply:
        name, key = self._enricher.name, self._key(question)
        expires, cached = self._cache.get(key, (0, None))
        if cached is not None and expires > time.monotonic():
            return EnricherReply(name, cached, charged=False)
        if self._late_for > question.timeout:
            question = dataclasses.replace(question, timeout=self._late_for)
        if not self._started.done() and (asked := time.monotonic()) < self._patient_until:
            await asyncio.wait([self._started], timeout=question.timeout / 2)
            question = dataclasses.replace(question, timeout=question.timeout - (time.monotonic() - asked))
        if obstacle := self._obstacle():
            return EnricherReply(name, failure=obstacle, charged=False)
        self._running += 1
        call = _in_thread(lambda: guarded(name, "enrich", self._enricher.enrich, question, check=_checked))
        call.add_done_callback(self._ended)
        await asyncio.wait([call], timeout=question.timeout)
        result = call.result() if call.done() else None
        if isinstance(result, Enrichment):
            self._failures, self._open_until = 0, 0
            self._cache[key] = (time.monotonic() + self._enricher.cache_for, result)
            if len(self._cache) > MOST_CACHED:
                self._cache.popitem(last=False)
            return EnricherReply(name, result)
        self._failures += 1
        if self._failures >= BREAKS_AFTER:
            self._open_until = time.monotonic() + BREAK
        silent = Reason("TimeoutError: no answer within %(seconds)s s", seconds=f"{round(question.timeout, 1):g}")
        return EnricherReply(name, failure=_cause(result) if result else silent)

    def _obstacle(self) -> str | None:
        if not self._started.done():
            return Reason("it is still starting")
        if isinstance(failure := self._started.result(), PluginFailed):
            if time.monotonic() > self._open_until:
                self._started = _in_thread(self._start)
                self._started.add_done_callback(self._log_start)
            return Reason("it failed to start: %(cause)s", cause=failure.cause)
        if time.monotonic() < self._open_until:
            return Reason("its circuit breaker is open after %(count)s failures in a row", count=self._failures)
        if self._running >= MOST_AT_ONCE:
            return Reason("it is busy with %(count)s other alerts", count=MOST_AT_ONCE)
        return None

    def _ended(self, _: object) -> None:
        self._running -= 1

    def _log_start(self, started: "asyncio.Future[Any]") -> None:
        if isinstance(failure := started.result(), PluginFailed):
            self._open_until = time.monotonic() + BREAK
            log.warning("enricher failed to start", enricher=self._enricher.name, cause=str(failure.cause))
        else:
            self._open_until = 0
            log.info("enricher ready", enricher=self._enricher.name)

    @staticmethod
    def _key(question: Question) -> bytes:
        texts = [(a.source, a.type, a.source_ref, a.title, a.body, a.severity, a.tags) for a in question.alerts]
        return hashlib.sha256(msgspec.json.encode([texts, question.languages], order="sorted")).digest()


async def enrich(
    enquiry: Enquiry, consultants: dict[str, Consultant], report: Callable[[list[EnricherReply]], None]
) -> None:
    """Report once by the deadline. One in shadow mode, or with `late_for`, may report later."""
    wanted = {name: consultants[name] for name in enquiry.enrichers if name in consultants}
    asked = {name: asyncio.ensure_future(each.ask(enquiry.question)) for name, each in wanted.items()}
    active = [asked[name] for name, each in wanted.items() if each.active]
    if active:
        await asyncio.wait(active, timeout=enquiry.question.timeout + 0.05)
    in_time = [each for each in active if each.done()]
    report([each.result() for each in in_time])
    for reply in asyncio.as_completed([each for each in asked.values() if each not in in_time]):
        later = await reply
        report([dataclasses.replace(later, late=wanted[later.enricher].active)])
