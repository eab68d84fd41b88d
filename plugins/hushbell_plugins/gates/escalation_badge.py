"""The badge that says when an alert will escalate."""

from collections.abc import Sequence
from pathlib import Path

from hushbell import Alert, PagePart, Visit, hookimpl


def due_times(visit: Visit, alerts: Sequence[Alert]) -> dict[str, dict[str, float]]:
    """An alert that is held or acknowledged has none, because nobody knows when that will end."""
    running = [a for a in alerts if a.state == "open" and not (a.held or a.acknowledged or a.escalated)]
    notes = {alert.id: visit.hub.history.note("escalation", alert) for alert in running}
    return {name: {"due": due} for name, due in notes.items() if isinstance(due, int | float) and due > visit.now}


@hookimpl
def hushbell_pages() -> list[PagePart]:
    return [PagePart("badge", "escalation_badge", due_times)]


@hookimpl
def hushbell_locales() -> list[Path]:
    return [Path(__file__).parent]
