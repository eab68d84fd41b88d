"""What a story says is still to come."""

from typing import Any


def pending_timers(story: dict[str, Any]) -> list[dict[str, Any]]:
    """Once someone has taken an alert, only the core's timers are sure to do anything, so the others are left out."""
    return [timer for timer in story["timers"] if timer["by"] == "core" or not story["acknowledged"]]
