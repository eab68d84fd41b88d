"""The one writer: take all waiting inputs, run them, commit once, then answer and send."""

import gc
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from math import inf
from typing import Any

import structlog

from hushbell._config.config import Config
from hushbell._engine.engine import Engine
from hushbell._spec.alert import Errand
from hushbell._spec.notification import Outcome
from hushbell._spec.reason import NotFound, Reason, Refused, Unavailable
from hushbell._spec.times import NEVER
from hushbell._state.journal import Journal
from hushbell_app.runtime.clock import Clock
from hushbell_app.runtime.jobs import Job, JobQueue, answer
from hushbell_app.runtime.senders import Attempt, Senders
from hushbell_app.store.inbox import Inbox, Submission
from hushbell_app.store.lease import Lease
from hushbell_app.store.store import Store

log = structlog.get_logger()

RETRY_STORE = 0.5
POLL_INBOX = 0.05
PRUNE_EVERY = 60.0


class _Crashed(Exception):
    """The engine itself raised on one input, so its memory cannot be trusted."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Writer(threading.Thread):
    """The engine's thread.

    Without an engine it is a follower, which passes inputs on through the inbox, or the store is in trouble.
    """

    def __init__(
        self,
        config: Config,
        store: Store,
        lease: Lease,
        senders: Senders,
        without: Collection[str],
        committed: Callable[[Journal, list[Errand]], object],
    ) -> None:
        super().__init__(name="writer", daemon=True)
        self.config = config
        self.jobs = JobQueue()
        self.engine: Engine | None = None
        self.inbox = Inbox(store.database) if store.database.shared else None
        self.trouble: str | None = None
        self.busy_since: float | None = None
        self.ready = threading.Event()
        self.draining = False
        self.store, self._lease, self._senders, self._without, self._committed = (
            store,
            lease,
            senders,
            without,
            committed,
        )
        self._clock = Clock()
        self._kept: list[Job] = []
        self._poisoned: set[int] = set()
        self._next_try = self._next_prune = 0.0
        self._stopping = False
        self._loaded_with: Config | None = None
        self._collect_above = inf  # blocks of memory

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        self.join(10)

    def wake(self) -> None:
        self.jobs.put(Job(lambda engine: None))

    def run(self) -> None:
        while not (self._stopping and not self.jobs.weight):
            jobs = self.jobs.take(self._patience())
            self.busy_since = time.monotonic()
            try:
                self._step(jobs)
            except _Crashed as crash:
                self._crashed(jobs, crash)
            except Exception as error:
                self._failed(jobs, error)
            self.busy_since = None
            self.ready.set()
        with suppress(Unavailable):
            self._lease.release()

    def _patience(self) -> float:
        if self.engine is None:
            return self._next_try - time.monotonic()
        until_due = self.engine.next_due() - self._clock.now()
        if self.draining:
            until_due = max(until_due, POLL_INBOX)
        return min(until_due, self._next_prune - time.monotonic(), POLL_INBOX if self.inbox else 1)

    def _step(self, jobs: list[Job]) -> None:
        if self._clock.has_stepped() or (self.engine and self.engine.world.config is not self.config):
            self.engine, self._next_try = None, 0
        if self.engine is None and time.monotonic() >= self._next_try:
            self._next_try = time.monotonic() + RETRY_STORE
            if self._lease.acquire():
                self._load()
            else:
                self.trouble, self._kept = None, []
        if self.engine is not None:
            self._cycle(self.engine, jobs)
        elif self.trouble or self.inbox is None:
            raise Unavailable(self.trouble or Reason("the store is not ready"))
        else:
            self._pass_on(self.inbox, jobs)

    def _load(self) -> None:
        started = time.monotonic()
        # The collector would walk the open set again and again, so it is kept away from all that is loaded here.
        if sys.getallocatedblocks() > self._collect_above:  # first free the engines before
            gc.unfreeze()
            gc.collect()
            self._collect_above = inf
        self._collect_above = min(self._collect_above, 1.1 * sys.getallocatedblocks())
        gc.disable()
        try:
            with self._lease.kept(), self.store.loading() as snapshot:
                engine = Engine(self.config, snapshot, self._clock.now(), without=self._without, live=True)
        finally:
            gc.freeze()
            gc.enable()
        engine.outcomes.resume(self._senders.knows)
        if self._loaded_with is not self.config:
            engine.outcomes.retry_now()
        self.engine, self._loaded_with = engine, self.config
        self._next_try = time.monotonic() + max(RETRY_STORE, 2 * (time.monotonic() - started))

    def _cycle(self, engine: Engine, jobs: list[Job]) -> None:
        submissions = (
            [Job(submission, inbox_id=number) for number, submission in self.inbox.waiting()] if self.inbox else []
        )
        engine.advance(self._clock.now())
        for job in (*self._kept, *submissions, *jobs):
            self._run(engine, job)
        departures = [] if self.draining else engine.dispatch()
        errands = engine.world.errands.take(engine.world.now)
        changes = engine.take_changes()
        if changes or submissions or self.trouble or self._lease.needs_renewal():
            with self.store.database.transaction() as connection:
                valid_until = self._lease.renew(connection, probe=self.trouble is not None)
                self.store.write(connection, changes)
                if self.inbox and submissions:
                    self.inbox.settle(connection, {job.inbox_id or 0: _written(job) for job in submissions})
            self._lease.valid_until = valid_until
        if self.trouble:
            log.info("the store works again")
        self.trouble, self._kept = None, []
        for notification, attempt in departures:
            channel = engine.world.config.channels[notification.channel]
            self._senders.start(Attempt(channel, notification, attempt, self._report))
        answer(jobs)
        jobs.clear()
        self._committed(changes.journal, errands)
        self._prune(engine)

    def _run(self, engine: Engine, job: Job) -> None:
        if job.inbox_id in self._poisoned:
            job.result = Refused("Hushbell failed on this input; see the writer's log")
            return
        try:
            job.result = job.run(engine)
        except Refused as refusal:
            job.result = refusal
        except Unavailable:
            raise
        except Exception as error:
            raise _Crashed(job) from error

    def _report(self, attempt: Attempt, outcome: Outcome) -> None:
        sent = attempt.notification
        self.jobs.put(Job(lambda engine: engine.finish(sent.channel, sent.id, attempt.number, outcome)))

    def _prune(self, engine: Engine) -> None:
        retention = self.config.settings.storage.retention
        if time.monotonic() >= self._next_prune:
            self._next_prune = time.monotonic() + PRUNE_EVERY
            if retention != NEVER and self.store.prune(engine.world.now - retention):
                self._next_prune = time.monotonic() + 0.05

    def _pass_on(self, inbox: Inbox, jobs: list[Job]) -> None:
        posted = [job for job in jobs if isinstance(job.work, Submission)]
        numbers = inbox.post([job.work for job in posted if isinstance(job.work, Submission)]) if posted else []
        for job in jobs:
            job.result = Unavailable("this replica is not the writer")
        for job, number in zip(posted, numbers, strict=True):
            job.result = number
        answer(jobs)

    def _crashed(self, jobs: list[Job], crash: _Crashed) -> None:
        log.error("the engine failed on one input; the others go on", exc_info=crash.__cause__)
        self.engine, self._next_try = None, 0
        self._kept = [job for job in self._kept if job is not crash.job]
        if crash.job.inbox_id is not None:
            self._poisoned.add(crash.job.inbox_id)
        crash.job.result = Unavailable("Hushbell failed on this input; see its log")
        answer([crash.job])
        self.jobs.put_back([job for job in jobs if job is not crash.job])

    def _failed(self, jobs: list[Job], error: Exception) -> None:
        """Drop the engine after a failed commit. Senders get 503, and results of outside work wait."""
        internal = Reason("internal error: %(error)s", error=type(error).__name__)
        cause = error.reason if isinstance(error, Unavailable) else internal
        if cause != self.trouble:
            log.error("nothing can be stored", cause=cause, exc_info=None if isinstance(error, Unavailable) else error)
        self.engine, self.trouble = None, cause
        self._kept += [job for job in jobs if job.future is None]
        for job in jobs:
            job.result = Unavailable(cause)
        answer(jobs)


def _written(job: Job) -> dict[str, Any] | None:
    if not isinstance(job.work, Submission) or job.work.action is None:
        return None
    if isinstance(job.result, Refused):
        return {"not_found" if isinstance(job.result, NotFound) else "refused": job.result.reason}
    return {"answer": job.result}
