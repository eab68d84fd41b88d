"""Two plugins that claim one name."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from hushbell._spec.reason import SettingsError

CORE = "hushbell"  # stands for a plugin where a name is Hushbell's own


class Claim(NamedTuple):
    """A plugin's claim to a name, for a `thing` such as a route."""

    name: str
    plugin: str
    thing: Any = None


def by_name(kind: str, claims: Iterable[Claim]) -> dict[str, Claim]:
    """Return the claims by their names. Raises `SettingsError`, naming both plugins, if two things have one name."""
    kept: dict[str, Claim] = {}
    for claim in claims:
        other = kept.setdefault(claim.name, claim)
        if other.thing is not claim.thing:
            raise SettingsError(
                'the plugins "%(first)s" and "%(second)s" both have "%(name)s" among their %(kind)s; '
                "switch one off with plugins.disabled",
                first=other.plugin,
                second=claim.plugin,
                name=claim.name,
                kind=kind,
            )
    return kept
