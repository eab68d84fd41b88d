"""Replaying a history on a virtual clock, for plugins that try out settings. It contacts nothing and stores nothing."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from hushbell._config.config import Config
from hushbell._offline.replay import HistoryLine, Replay, Replayed, read_lines
from hushbell._spec.alert import Alert
from hushbell._spec.event import Receipt
from hushbell._spec.notification import Notification

__all__ = ["HistoryLine", "Replayed", "read_lines", "replay"]


def replay(
    lines: Iterable[HistoryLine],
    *,
    config_path: Path | None = None,
    change: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    until: float = 3600,
    on_notification: Callable[[Notification], object] = lambda notification: None,
    on_event: Callable[[int, Receipt], object] = lambda number, receipt: None,
    on_alert: Callable[[Alert], object] | None = None,
    texts: bool = True,
) -> Replayed:
    """Play lines, and go on for `until` seconds after the last. Raises `SettingsError`, or `Refused` naming a line.

    The settings are read as `serve` reads them; `change` gets the file's tables and returns those to use instead.
    `on_alert` gets each alert once it has closed, or at the end. Without `texts`, no template is filled, which is
    faster.
    """
    config = Config.load(config_path, change=change)
    return Replay(config, on_notification, on_event, on_alert=on_alert, texts=texts).run(lines, until)
