"""Notices a writer or a lane that hangs."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import structlog

from hushbell._alerts.runner import CALLS
from hushbell._runtime.lanes import Lanes
from hushbell._runtime.writer import Writer

log = structlog.get_logger()

EXIT_HUNG = 70


def take_hung_plugins(data_dir: Path) -> list[str]:
    """The plugins that hung the previous run. The next start tries them again."""
    note = data_dir / "hung-plugins"
    names = note.read_text(encoding="utf-8").split("\n") if note.exists() else []
    note.unlink(missing_ok=True)
    return names


class Watchdog(threading.Thread):
    """A plugin's call fails `/healthz` after half of `server.watchdog`, and ends the process after all of it."""

    def __init__(self, writer: Writer, lanes: Lanes, data_dir: Path, without: list[str]) -> None:
        super().__init__(name="watchdog", daemon=True)
        self._writer, self._lanes, self._data_dir, self._without = writer, lanes, data_dir, without
        self.stopped = threading.Event()
        self.problems: list[str] = []

    def run(self) -> None:
        seen, waited, step = None, 0.0, 0.2
        while not self.stopped.wait(step):
            patience = self._writer.config.settings.server.watchdog
            running = (plugin, CALLS.number) if (plugin := CALLS.plugin) else None
            # Counting steps, not time, keeps a paused process from blaming the call it was paused in.
            waited, seen = (waited + step if running and running == seen else 0), running
            problems = [f"{lane} is stuck in a send" for lane in self._lanes.stuck(4 * patience)]
            busy_since = self._writer.busy_since
            if running and waited > patience / 2:
                problems.append(f"the writer is stuck in the plugin {running[0]}")
            elif busy_since and time.monotonic() - busy_since > patience:
                problems.append("the writer is stuck")
            for problem in set(problems) - set(self.problems):
                log.error(problem)
            self.problems = problems
            if running and waited > patience:
                self._give_up(running[0])

    def _give_up(self, plugin: str) -> None:
        with suppress(OSError):
            (self._data_dir / "hung-plugins").write_text("\n".join([*self._without, plugin]), encoding="utf-8")
        log.error("a plugin hangs; exiting, to be started again without it", plugin=plugin)
        os._exit(EXIT_HUNG)
