"""The one way of matching alerts, shared by rules, silences and plugins."""

import fnmatch
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Any, Generic, TypeVar

import re2
from pydantic_core import core_schema

from hushbell._spec.alert import Alert
from hushbell._spec.event import Event, Severity
from hushbell._spec.options import Options
from hushbell._spec.reason import Reason

T = TypeVar("T")

_FIELDS = ("dedup_key", "source_ref", "title", "type", "source")
_LONGEST_PREFIX = 32


class Pattern:
    """Exact text, a list of alternatives, or a table with `glob`, `regex` or `not`."""

    def __init__(self, spec: object) -> None:
        self.spec = spec
        self.exact: frozenset[str] | None = None
        self.prefix = ""  # what every text that fits starts with
        self.test: Callable[[str], object]
        if isinstance(spec, str | int | float):
            self.exact = frozenset([str(spec).lower() if isinstance(spec, bool) else str(spec)])
        elif isinstance(spec, list):
            parts = [Pattern(part) for part in spec]
            if all(part.exact is not None for part in parts):
                self.exact = frozenset(text for part in parts for text in part.exact or ())
            self.test = lambda text: any(part.test(text) for part in parts)
        else:
            self.test, self.prefix = _compile(spec)
        if self.exact is not None:
            self.test = self.exact.__contains__

    @property
    def names(self) -> set[str]:
        """The exact texts that it mentions, those under `not` too."""
        return set(_names_in(self.spec))

    def see_through(self, real: Mapping[str, str]) -> None:
        """Judge each of these stand-ins as the text that it stands for."""
        test = self.test
        self.test = lambda text: test(real.get(text, text))
        if fitting := {stand_in for stand_in, text in real.items() if test(text)}:
            self.exact, self.prefix = self.exact and self.exact | fitting, ""

    def __repr__(self) -> str:
        return repr(self.spec)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls,
            json_schema_input_schema=core_schema.any_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda pattern: pattern.spec),
        )


def _names_in(spec: object) -> Iterator[str]:
    if isinstance(spec, str):
        yield spec
    elif isinstance(spec, list):
        for each in spec:
            yield from _names_in(each)
    elif isinstance(spec, dict):
        yield from _names_in(spec.get("not"))


def _compile(spec: object) -> tuple[Callable[[str], object], str]:
    match spec:
        case {"glob": str(glob), **rest} if not rest:
            return re.compile(fnmatch.translate(glob)).match, re.split(r"[*?\[]", glob)[0][:_LONGEST_PREFIX]
        case {"regex": str(regex), **rest} if not rest:
            options = re2.Options()
            options.log_errors, options.dot_nl = False, True
            try:
                compiled = re2.compile(regex, options)
            except re2.error as error:
                raise ValueError(
                    Reason("not a valid RE2 expression: %(cause)s", cause=error.args[0].decode(errors="replace"))
                ) from None
            return compiled.fullmatch, _shared_start(compiled)
        case {"not": inner, **rest} if not rest:
            opposite = Pattern(inner).test
            return (lambda text: not opposite(text)), ""
    raise ValueError(Reason("expected text, a list, or a table with one of glob, regex and not"))


def _shared_start(regex: Any) -> str:
    try:
        first, last = regex.possiblematchrange(_LONGEST_PREFIX)
    except re2.error:
        return ""
    same = takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))
    return bytes(byte for byte, _ in same).decode(errors="ignore")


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
        for name, pattern in self.tags.items():  # noqa: SIM110 (`all` would double the cost of a match)
            if not pattern.test(subject.tags.get(name, "")):
                return False
        return True

    def to_json(self) -> dict[str, Any]:
        """The match as it is written in settings and requests."""
        return self.model_dump(mode="json", exclude_defaults=True)


Probe = tuple[str, bool, int | None]  # a field or a tag, whether it is a tag, and how many characters to take
_Slot = tuple[Probe, str]
_EVERYTHING: _Slot = (("source", False, 0), "")


def places(match: Match) -> Iterator[list[_Slot]]:
    """Each way to file a match: an alert that fits it is sure to be looked up under one of the slots."""
    parts = [(n, False, pattern) for n, pattern in match._parts] + [(n, True, p) for n, p in match.tags.items()]
    for name, is_tag, pattern in parts:
        if pattern.exact is not None:
            yield [((name, is_tag, None), text) for text in pattern.exact]
        elif pattern.prefix:
            yield [((name, is_tag, len(pattern.prefix)), pattern.prefix)]


def probed(subject: Alert | Event, probe: Probe) -> str:
    """Return the text that a probe reads from an alert or an event."""
    name, is_tag, length = probe
    text: str = subject.tags.get(name, "") if is_tag else getattr(subject, name)
    return text[:length]


class MatchIndex(Generic[T]):
    """Many matches, each with a value. One with exact text, or a fixed start, costs nothing where it cannot fit."""

    def __init__(self) -> None:
        self._slots: dict[Probe, dict[str, dict[str, tuple[Match, T]]]] = {}
        self._places: dict[str, list[_Slot]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def add(self, key: str, match: Match, value: T) -> None:
        """Add a match, replacing the one with this key."""
        self.remove(key)
        self._places[key] = min(places(match), key=self._crowding, default=[_EVERYTHING])
        for probe, text in self._places[key]:
            self._slots.setdefault(probe, {}).setdefault(text, {})[key] = (match, value)

    def remove(self, key: str) -> None:
        """Remove a match, if it is there."""
        for probe, text in self._places.pop(key, ()):
            by_text = self._slots[probe]
            del by_text[text][key]
            if not by_text[text]:
                del by_text[text]
            if not by_text:
                del self._slots[probe]

    def find(self, subject: Alert | Event) -> list[T]:
        """The values of the matches that fit, in the order of their keys."""
        if not self._slots:
            return []
        found: dict[str, T] = {}
        for probe, by_text in self._slots.items():
            if candidates := by_text.get(probed(subject, probe)):
                for key, (match, value) in candidates.items():
                    if match.matches(subject):
                        found[key] = value
        return list(found.values() if len(found) < 2 else map(found.__getitem__, sorted(found)))

    def _crowding(self, slots: list[_Slot]) -> int:
        return sum(len(self._slots.get(probe, {}).get(text, ())) for probe, text in slots)
