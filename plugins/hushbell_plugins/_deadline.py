"""The settings of the processors that keep a deadline together."""

from collections.abc import Mapping
from typing import Any

from hushbell import format_duration

Processors = dict[str, dict[str, Any]]


def settings_within(deadline: float) -> Processors:
    """The table `processors` with which all that lasts `deadline` seconds, at `error` or below, is told by then."""
    paced = settings_paced(dict.fromkeys(("info", "warning", "error"), deadline))
    return paced | {"cooldown": paced["cooldown"] | {"remind_samples": True}, "persist": {"points": 1}}


def settings_paced(within: Mapping[str, float]) -> Processors:
    """A pace by severity, with the gates ahead of it fitted to its shortest deadline.

    What another gate holds cannot ride along, so those that would hold for long leave the paced alerts alone. The
    rest keep their defaults, or a share of the deadline if that is less: a `message` may wait for several in turn.
    """
    shortest = min(within.values())

    def fitted(default: float, share: float) -> str:
        return format_duration(min(default, int(shortest * share)))

    return {
        "pace": {"within": {severity: format_duration(wait) for severity, wait in within.items()}},
        "similar": {"holds_from": "critical"},
        "cooldown": {
            "holds_from": "critical",
            "window": fitted(300, 1 / 2),
            "backoff": True,
            "flap_count": 2,
            "flap_stable": fitted(600, 1),
        },
        "common_cause": {"gather": fitted(10, 1 / 12), "window": fitted(60, 1 / 4)},
        "dependency": {"wait": fitted(10, 1 / 12)},
        "escalation": {"only_new": True},
    }
