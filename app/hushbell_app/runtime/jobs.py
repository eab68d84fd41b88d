"""The writer's queue of inputs."""

import asyncio
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hushbell._config.config import Config
from hushbell._engine.engine import Engine
from hushbell._spec.reason import Unavailable
from hushbell._state.plugin_state import copy_of
from hushbell_app.store.inbox import Submission

MOST_WAITING = 20_000  # events
MOST_AT_ONCE = 2_500


@dataclass(slots=True)
class Job:
    """An input for the writer.

    A job with no `future` is the result of outside work. It is never refused, and is kept if a commit fails.
    """

    work: Submission | Callable[[Engine], Any]
    future: "asyncio.Future[Any] | None" = None
    inbox_id: int | None = None
    result: Any = None

    @property
    def weight(self) -> int:
        return len(self.work.events) + 1 if isinstance(self.work, Submission) else 1

    def run(self, engine: Engine) -> Any:
        if not isinstance(self.work, Submission):
            return self.work(engine)
        body, events = self.work.body, self.work.events
        if names := _local_names(engine.world.config, self.work.marks):
            body = {**body, "source": names[body["source"]]} if "source" in body else body
            events = [event.replace(source=names.get(event.source, event.source)) for event in events]
        if self.work.action is not None:
            return engine.act(self.work.action, copy_of(dict(body)), self.work.by, self.work.once)
        return [engine.submit(event) for event in events]


def _local_names(config: Config, marks: Mapping[str, str]) -> dict[str, str]:
    """Return what these settings call the sources that another replica's settings named and fingerprinted."""
    own = config.fingerprints["sources"]
    unknown = {name: mark for name, mark in marks.items() if name not in config.settings.sources}
    return {name: here for name, mark in unknown.items() for here in own if own[here] == mark}


class JobQueue:
    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()
        self._ready = threading.Condition()
        self.weight = 0

    def put(self, job: Job) -> None:
        with self._ready:
            if job.future is not None and self.weight > MOST_WAITING:
                raise Unavailable("overloaded: too many events are waiting to be stored")
            if job.future is None:
                self._jobs.appendleft(job)
            else:
                self._jobs.append(job)
            self.weight += job.weight
            self._ready.notify()

    def put_back(self, jobs: list[Job]) -> None:
        with self._ready:
            self._jobs.extendleft(reversed(jobs))
            self.weight += sum(job.weight for job in jobs)

    def take(self, timeout: float) -> list[Job]:
        with self._ready:
            if not self._jobs and timeout > 0:
                self._ready.wait(timeout)
            taken, weight = [], 0
            while self._jobs and weight < MOST_AT_ONCE:
                taken.append(self._jobs.popleft())
                weight += taken[-1].weight
            self.weight -= weight
            return taken


def answer(jobs: Iterable[Job]) -> None:
    """Hand each job's result, or its exception, to whoever waits. A whole batch wakes the event loop once."""
    by_loop = defaultdict(list)
    for job in jobs:
        if job.future is not None:
            by_loop[job.future.get_loop()].append((job.future, job.result))
    for loop, results in by_loop.items():
        if not loop.is_closed():
            loop.call_soon_threadsafe(_resolve, results)


def _resolve(results: list[tuple["asyncio.Future[Any]", Any]]) -> None:
    for future, result in results:
        if not future.done():
            future.set_exception(result) if isinstance(result, Exception) else future.set_result(result)
