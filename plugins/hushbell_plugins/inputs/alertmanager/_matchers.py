"""Alertmanager's matchers, and Hushbell's matches that mean the same."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from hushbell import Match, Reason, Refused
from hushbell_plugins.inputs.alertmanager._labels import FIELDS

_QUOTED = r'"(?>(?:[^"\\]|\\.)*)"'
_MATCHER = re.compile(
    rf'\s*+({_QUOTED}|[^\s"=!~,{{}}]++)\s*+(=~|!~|!=|=)\s*+({_QUOTED}|(?>(?:[^",\\]|\\.)*))\s*+(?:,|\Z)', re.DOTALL
)
_LABELS = {field: label for label, field in FIELDS.items()}


class Matcher(msgspec.Struct, frozen=True, rename="camel"):
    name: str
    value: str
    is_regex: bool = False
    is_equal: bool = True

    @property
    def pattern(self) -> Any:
        positive = {"regex": self.value} if self.is_regex else self.value
        return positive if self.is_equal else {"not": positive}

    def opposite(self) -> "Matcher":
        return msgspec.structs.replace(self, is_equal=not self.is_equal)

    def fits(self, text: str) -> bool:
        """Raises `Refused` for a bad regular expression."""
        try:
            pattern = Match.model_validate({"type": self.pattern}).type
        except ValueError:
            reason = Reason("the matcher on %(name)s is not a valid RE2 expression", name=self.name[:100])
            raise Refused(reason) from None
        return bool(pattern and pattern.test(text))


def parse(text: str) -> list[Matcher]:
    """Read `a="b"`, `a=~b.*` or `{a!="b", c!~"d"}`."""
    inner = text.strip()
    if inner.startswith("{"):
        inner = inner[1:].removesuffix("}").rstrip()
    matchers, position = [], 0
    while position < len(inner):
        found = _MATCHER.match(inner, position)
        if found is None:
            raise Refused('bad matcher %(text)s: expected a form such as job="node" or job=~"web.*"', text=text[:100])
        name, sign, value = found.groups()
        matchers.append(Matcher(_unquoted(name), _unquoted(value), "~" in sign, "!" not in sign))
        matchers[-1].fits("")
        position = found.end()
    return matchers


def _unquoted(text: str) -> str:
    inner = text[1:-1] if text.startswith('"') else text.strip()
    return re.sub(r'\\([n"\\])', lambda escape: "\n" if escape[1] == "n" else escape[1], inner)


def to_match(matchers: Iterable[Matcher]) -> dict[str, Any]:
    """Several matchers on one label all hold if none of their opposites does."""
    by_name: dict[str, list[Matcher]] = {}
    for matcher in dict.fromkeys(matchers):
        by_name.setdefault(matcher.name, []).append(matcher)
    match: dict[str, Any] = {}
    for name, same in by_name.items():
        pattern = same[0].pattern if len(same) == 1 else {"not": [each.opposite().pattern for each in same]}
        if name in FIELDS:
            match[FIELDS[name]] = pattern
        else:
            match.setdefault("tags", {})[name] = pattern
    return match


def describe(match: Mapping[str, Any]) -> list[Matcher]:
    """A match that was not made of matchers, for display. A part that is no label is named `__PART__`."""
    parts = [(_LABELS.get(name, f"__{name}__"), spec) for name, spec in match.items() if name != "tags"]
    found = [each for name, spec in (*parts, *match.get("tags", {}).items()) for each in _described(name, spec)]
    return found or [Matcher("alertname", ".*", is_regex=True)]


def _described(name: str, spec: Any) -> Iterator[Matcher]:
    if isinstance(spec, dict) and "not" in spec:
        yield from (each.opposite() for each in _described(name, spec["not"]))
    elif isinstance(spec, dict | list):
        yield Matcher(name, _regex(spec), is_regex=True)
    else:
        yield Matcher(name, _text(spec))


def _regex(spec: Any) -> str:
    match spec:
        case {"regex": str(regex)}:
            return regex
        case {"glob": str(glob)} if "[" not in glob:
            return re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".")
        case list():
            return "|".join(map(_regex, spec))
    return re.escape(_text(spec))


def _text(spec: Any) -> str:
    return spec if isinstance(spec, str) else json.dumps(spec)
