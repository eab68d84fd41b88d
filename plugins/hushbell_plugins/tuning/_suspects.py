"""Finding the few keys, types or rules that ring most, and a setting that might quiet each."""

from collections import Counter, defaultdict
from typing import NamedTuple

from hushbell import format_duration
from hushbell_plugins.tuning._changes import RuleChange, Tables
from hushbell_plugins.tuning._trial import Leader

_FEWEST_RINGS = 3
_SMALL_SHARE = 0.1  # of all rings: a key below it gives way to its type or its rule
_MOST_OF_ALL = 0.8  # a type or a rule above this share is the deadline's business
_REPEATS_EVERY = "4h"

Group = tuple[str, tuple[tuple[str, str], ...]]  # a rule, and a match within it


class Suspect(NamedTuple):
    rings: int
    change: RuleChange


def _groups(cause: Leader) -> list[Group]:
    """Narrowest first."""
    source = "source", cause.source
    key: list[Group] = [(cause.rule, (source, ("dedup_key", cause.dedup_key)))]
    kind: list[Group] = [(cause.rule, (source, ("type", cause.type)))] if cause.type else []
    return key + kind + ([(cause.rule, ())] if cause.rule != "default" else [])


def _remedy(causes: Counter[Leader], deadline: float) -> Tables:
    """Rarer repeats if most rings are repeats, and else a longer deadline."""
    if 2 * sum(rings for cause, rings in causes.items() if cause.again) > causes.total():
        return {"cooldown": {"window": _REPEATS_EVERY, "remind_after": "never"}}
    within = dict.fromkeys(("info", "warning", "error"), format_duration(max(3600, min(4 * deadline, 86400))))
    return {"pace": {"within": within} | ({"messages": True} if any(cause.message for cause in causes) else {})}


def _worst(causes: Counter[Leader], total: int) -> tuple[Group, Counter[Leader]] | None:
    """The narrowest group with a fair share of all rings; failing that, the one that rings most."""
    members: dict[Group, Counter[Leader]] = defaultdict(Counter)
    for cause, rings in causes.items():
        for group in _groups(cause):
            members[group][cause] = rings

    def rank(group: Group) -> tuple[int, int, int]:
        rings, width = members[group].total(), _groups(next(iter(members[group]))).index(group)
        fair = rings >= _SMALL_SHARE * total
        return (-1, 0, 0) if width and rings > _MOST_OF_ALL * total else (fair, -width * fair, rings * 3 - width)

    best = max(members, key=rank, default=None)
    return (best, members[best]) if best and members[best].total() >= _FEWEST_RINGS else None


def suspects(causes: Counter[Leader], deadline: float, most: int) -> list[Suspect]:
    """Most rings first. No ring is counted for two of them."""
    found: list[Suspect] = []
    left = causes
    while len(found) < most and (worst := _worst(left, causes.total())):
        (rule, match), own = worst
        found.append(Suspect(own.total(), RuleChange(rule, dict(match), _remedy(own, deadline))))
        left = left - own
    return sorted(found, key=lambda suspect: -suspect.rings)
