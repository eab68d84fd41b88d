"""The settings being written, and the list of what they lack."""

import re
from dataclasses import dataclass, field
from typing import Any

from hushbell import Reason


@dataclass(frozen=True)
class Secret:
    """A value that the settings only refer to."""

    name: str
    value: str = field(repr=False)


@dataclass
class Draft:
    channels: dict[str, dict[str, Any]] = field(default_factory=dict)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    inhibitions: list[dict[str, Any]] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    silences: list[dict[str, Any]] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _taken: set[tuple[str, str]] = field(default_factory=set)

    def note(self, place: str, text: str) -> None:
        if (line := Reason("%(place)s: %(note)s", place=place, note=text)) not in self.notes:
            self.notes.append(line)

    def left_out(self, place: str, keys: list[str]) -> None:
        if keys:
            self.note(place, Reason("left out: %(keys)s", keys=", ".join(keys)))

    def name(self, kind: str, wanted: str) -> str:
        """A name that is free among its kind, also as a file's or a variable's."""
        base = re.sub(r"[^\w.-]+", "-", wanted).strip("-.")[:50] or kind
        name, number = base, 1
        while name == "default" or (kind, variable(name)) in self._taken:
            number += 1
            name = f"{base}-{number}"
        self._taken.add((kind, variable(name)))
        return name

    def secret(self, name: str, value: str) -> Secret:
        self.secrets.append(Secret(self.name("secret", name), value))
        return self.secrets[-1]


def variable(name: str) -> str:
    return "NOTIFY_" + re.sub(r"[^A-Z0-9]", "_", name.upper())
