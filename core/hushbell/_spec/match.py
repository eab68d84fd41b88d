"""The one way of matching alerts, shared by rules, silences and plugins."""

import fnmatch
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

import re2
from pydantic_core import core_schema

from hushbell._spec.alert import Alert
from hushbell._spec.event import Event, Severity
from hushbell._spec.options import Options

T = TypeVar("T")

_FIELDS = ("dedup_key", "source_ref", "title", "type", "source")


class Pattern:
    """Exact text, a list of alternatives, or a table with `glob`, `regex` or `not`."""

    def __init__(self, spec: object) -> None:
        self.spec = spec
        self.exact: frozenset[str] | None = None
        self.test: Callable[[str], object]
        if isinstance(spec, str | int | float):
            self.exact = frozenset([str(spec).lower() if isinstance(spec, bool) else str(spec)])
        elif isinstance(spec, list):
            parts = [Pattern(part) for part in spec]
            if all(part.exact is not None for part in parts):
                self.exact = frozenset(text for part in parts for text in part.exact or ())
            self.test = lambda text: any(part.test(text) for part in parts)
        else:
            self.test = _compile(spec)
        if self.exact is not None:
            self.test = self.exact.__contains__

    def __repr__(self) -> str:
        return repr(self.spec)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls,
            json_schema_input_schema=core_schema.any_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda pattern: pattern.spec),
        )


def _compile(spec: object) -> Callable[[str], object]:
    match spec:
        case {"glob": str(glob), **rest} if not rest:
            return re.compile(fnmatch.translate(glob)).match
        case {"regex": str(regex), **rest} if not rest:
            options = re2.Options()
            options.log_errors, options.dot_nl = False, True
            try:
                test: Callable[[str], object] = re2.compile(regex, options).fullmatch
            except re2.error as error:
                raise ValueError(f"not a valid RE2 expression: {error.args[0].decode(errors='replace')}") from None
            return test
        case {"not": inner, **rest} if not rest:
            opposite = Pattern(inner).test
            return lambda text: not opposite(text)
    raise ValueError("expected text, a list, or a table with one of glob, regex and not")


class Match(Options):
    """Holds if all its parts do. A missing tag counts as empty text."""

    source: Pattern | None = None
    type: Pattern | None = None
    source_ref: Pattern | None = None
    dedup_key: Pattern | None = None
    title: Pattern | None = None
    tags: dict[str, Pattern] = {}  # noqa: RUF012
    min_severity: Severity | None = None
    max_severity: Severity | None = None

    @cached_property
    def _parts(self) -> list[tuple[str, Pattern]]:
        return [(name, pattern) for name in _FIELDS if (pattern := getattr(self, name)) is not None]

    def matches(self, subject: Alert | Event) -> bool:
        """Whether an alert or an event fits."""
        if self.min_severity and subject.severity < self.min_severity:
            return False
        if self.max_severity and subject.severity > self.max_severity:
            return False
        for name, pattern in self._parts:
            if not pattern.test(getattr(subject, name)):
                return False
        return all(pattern.test(subject.tags.get(name, "")) for name, pattern in self.tags.items())

    def to_json(self) -> dict[str, Any]:
        """The match as it is written in settings and requests."""
        return self.model_dump(mode="json", exclude_defaults=True)


_Slot = tuple[str, str]


class MatchIndex(Generic[T]):
    """Many matches, each with a value. One that has an exact part costs nothing for the alerts it cannot fit."""

    def __init__(self) -> None:
        self._slots: dict[_Slot, dict[str, tuple[Match, T]]] = {}
        self._places: dict[str, list[_Slot]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def add(self, key: str, match: Match, value: T) -> None:
        """Add a match, replacing the one with this key."""
        self.remove(key)
        parts = [*match._parts, *((f"tags.{name}", pattern) for name, pattern in match.tags.items())]
        choices = [
            [(name, text) for text in pattern.exact]
            for name, pattern in parts
            if pattern.exact is not None and "" not in pattern.exact
        ]
        places = min(choices, key=self._crowding, default=[("", "")])
        self._places[key] = places
        for place in places:
            self._slots.setdefault(place, {})[key] = (match, value)

    def remove(self, key: str) -> None:
        """Remove a match, if it is there."""
        for place in self._places.pop(key, ()):
            del self._slots[place][key]
            if not self._slots[place]:
                del self._slots[place]

    def find(self, subject: Alert | Event) -> list[T]:
        """The values of the matches that fit, in the order of their keys."""
        if not self._slots:
            return []
        found = {
            key: value
            for place in self._places_of(subject)
            if place in self._slots
            for key, (match, value) in self._slots[place].items()
            if match.matches(subject)
        }
        return [found[key] for key in sorted(found)]

    def _crowding(self, places: list[_Slot]) -> int:
        return sum(len(self._slots.get(place, ())) for place in places)

    @staticmethod
    def _places_of(subject: Alert | Event) -> Iterator[_Slot]:
        yield "", ""
        for name in _FIELDS:
            yield name, getattr(subject, name)
        for name, text in subject.tags.items():
            yield f"tags.{name}", text
