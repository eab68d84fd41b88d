"""Notices a writer or a sender that hangs, and a route or a task that blocks the event loop."""

import asyncio
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import structlog

from hushbell._alerts.runner import CALLS
from hushbell._plugins.registry import Registry
from hushbell._spec.reason import Reason
from hushbell._spec.times import NEVER
from hushbell_app.runtime.senders import Senders
from hushbell_app.runtime.writer import Writer

log = structlog.get_logger()

EXIT_HUNG = 70
BLOCKED_AFTER = 1.0


def take_hung_plugins(data_dir: Path) -> list[str]:
    """The plugins that hung the previous run. The next start tries them again."""
    note = data_dir / "hung-plugins"
    names = note.read_text(encoding="utf-8").split("\n") if note.exists() else []
    note.unlink(missing_ok=True)
    return names


class Watchdog(threading.Thread):
    """A plugin's call fails `/healthz` after half of `server.watchdog`, and ends the process after all of it."""

    def __init__(self, writer: Writer, senders: Senders, data_dir: Path, without: list[str]) -> None:
        super().__init__(name="watchdog", daemon=True)
        self._writer, self._senders, self._data_dir, self._without = writer, senders, data_dir, without
        self.stopped = threading.Event()
        self.problems: list[str] = []
        self._loop_thread, self._missed = 0, 0.0

    async def pulse(self) -> None:
        """Runs in the event loop, to show that it turns."""
        self._loop_thread = threading.get_ident()
        try:
            while True:
                self._missed = 0
                await asyncio.sleep(0.2)
        finally:
            self._loop_thread = 0

    def run(self) -> None:
        seen, waited, step = None, 0.0, 0.2
        while not self.stopped.wait(step):
            self._watch_loop(step)
            patience = self._writer.config.settings.server.watchdog
            running = (plugin, CALLS.number) if (plugin := CALLS.plugin) else None
            # Counting steps, not time, keeps a paused process from blaming the call it was paused in.
            waited, seen = (waited + step if running and running == seen else 0), running
            problems = [
                Reason("%(lane)s is stuck in a send", lane=sender) for sender in self._senders.stuck(4 * patience)
            ]
            busy_since = self._writer.busy_since
            if running and waited > patience / 2:
                problems.append(Reason("the writer is stuck in the plugin %(name)s", name=running[0]))
            elif busy_since and time.monotonic() - busy_since > patience:
                problems.append(Reason("the writer is stuck"))
            for problem in set(problems) - set(self.problems):
                log.error(str(problem))
            self.problems = list(problems)
            if running and waited > patience:
                self._give_up(running[0])

    def _watch_loop(self, step: float) -> None:
        """Once for each time that the loop stands still, name the plugin that it stands in."""
        self._missed += step
        frame = sys._current_frames().get(self._loop_thread) if self._missed > BLOCKED_AFTER else None
        for each, line in traceback.walk_stack(frame) if frame else ():
            if plugin := _plugin_at(self._writer.config.registry, Path(each.f_code.co_filename)):
                place = {"method": each.f_code.co_name, "file": Path(each.f_code.co_filename).name, "line": line}
                log.warning("a plugin blocks the server, and no event is taken meanwhile", plugin=plugin, **place)
                self._missed = -NEVER
                return

    def _give_up(self, plugin: str) -> None:
        with suppress(OSError):
            (self._data_dir / "hung-plugins").write_text("\n".join([*self._without, plugin]), encoding="utf-8")
        log.error("a plugin hangs; exiting, to be started again without it", plugin=plugin)
        os._exit(EXIT_HUNG)


def _plugin_at(registry: Registry, file: Path) -> str | None:
    """Name the plugin that a source file belongs to: by the file itself, or else by its package."""
    modules = {p.name: sys.modules.get(getattr(p.module, "__module__", ""), p.module) for p in registry.plugins}
    files = {name: Path(own) for name, module in modules.items() if (own := getattr(module, "__file__", None))}
    packages = {name: own.parent for name, own in files.items() if (own.parent / "__init__.py").exists()}
    exact = [name for name, own in files.items() if own == file]
    return next(iter(exact + [name for name, package in packages.items() if file.is_relative_to(package)]), None)
