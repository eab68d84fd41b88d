"""Running trials in parallel processes, which each get the history once."""

import gc
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hushbell import Reason, Unavailable
from hushbell.cli import Speech
from hushbell_plugins.tuning._changes import Tables
from hushbell_plugins.tuning._study import Run
from hushbell_plugins.tuning._trial import Trial, run_trial

if TYPE_CHECKING:
    from hushbell.replay import HistoryLine

_MOST_WORKERS = 6
_lines: list["HistoryLine"] = []


def _begin(lines: list["HistoryLine"]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _lines[:] = lines
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def _work(config_path: Path | None, tables: Tables) -> Trial:
    return run_trial(_lines, config_path, tables)


@contextmanager
def in_parallel(lines: list["HistoryLine"], config_path: Path | None, say: Speech) -> Iterator[Run]:
    """A way to run trials, which shows its progress if standard error is a terminal."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), say(Reason("Replaying")), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    bar, asked = progress.add_task("", total=0), 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ProcessPoolExecutor(min(cores, _MOST_WORKERS), get_context("spawn"), _begin, (lines,))

    def run(variants: Sequence[Tables]) -> list[Trial]:
        nonlocal asked
        asked += len(variants)
        progress.update(bar, total=asked)
        futures = [pool.submit(_work, config_path, tables) for tables in variants]
        for future in as_completed(futures):
            future.result()
            progress.advance(bar)
        return [future.result() for future in futures]

    try:
        with progress:
            yield run
    except BrokenExecutor:
        raise Unavailable("a replay was ended from outside, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)
