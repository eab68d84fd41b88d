"""Two plugins that claim one name: who keeps it, and what is said about it.

A name that Hushbell has had since its first release stays Hushbell's. One that was built in later yields to a
stranger's, so that an upgrade breaks no plugin. Between strangers, the first keeps it.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hushbell._spec.reason import Reason


@dataclass(frozen=True)
class Claim:
    """A plugin's claim to a name, for a `thing` such as a route."""

    name: str
    plugin: str
    built_in: bool
    thing: Any = None


@cache
def _first_release() -> dict[str, list[str]]:
    names: dict[str, list[str]] = json.loads(Path(__file__).with_name("first_release.json").read_bytes())
    return names


def yields(kind: str, name: str) -> bool:
    """Whether a built-in of this name gives way to a stranger's."""
    return name not in _first_release()[kind]


def route_name(method: str, path: str) -> str:
    """Routes that differ only in the names of their parameters are one."""
    return f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}"


def notice(kind: str, name: str, keeper: str, other: str) -> str:
    return Reason(
        'the plugins "%(keeper)s" and "%(other)s" both have "%(name)s" among their %(kind)s; "%(keeper)s" keeps it',
        keeper=keeper,
        other=other,
        name=name,
        kind=kind,
    )


def settle(kind: str, claims: Iterable[Claim]) -> tuple[dict[str, Claim], list[str]]:
    """The claim that stands for each name, and a notice for each that does not."""
    kept: dict[str, Claim] = {}
    notices = []
    for claim in claims:
        other = kept.setdefault(claim.name, claim)
        if other is not claim and other.thing is not claim.thing:
            if claim.built_in != other.built_in and other.built_in == yields(kind, claim.name):
                kept[claim.name], other = claim, other
            else:
                other = claim
            notices.append(notice(kind, claim.name, kept[claim.name].plugin, other.plugin))
    return kept, notices
