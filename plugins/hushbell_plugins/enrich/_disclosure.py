"""What of an alert leaves Hushbell."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Any

import re2
from pydantic import AfterValidator

from hushbell import Alert, EnricherSettings, Reason

WITHHELD = "[withheld]"
_SHORTEST_VALUE = 3  # a tag's value of "1" or "no" would blank out half the text


def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise ValueError(Reason("not a valid RE2 expression")) from None


def _valid(pattern: str) -> str:
    _compile(pattern)
    return pattern


class DisclosureSettings(EnricherSettings):
    withhold_tags: tuple[str, ...] = ()
    withhold_patterns: tuple[Annotated[str, AfterValidator(_valid)], ...] = ()


class Disclosure:
    """For one question: a value withheld from one member of a zone event is withheld from all."""

    def __init__(self, settings: DisclosureSettings, alerts: Iterable[Alert]) -> None:
        self._globs = [glob.lower() for glob in settings.withhold_tags]
        self._patterns = [_compile(pattern) for pattern in settings.withhold_patterns]
        values = {
            value
            for alert in alerts
            for name, value in alert.tags.items()
            if len(value) >= _SHORTEST_VALUE and self._withholds(name)
        }
        self._patterns += [_compile(f"(?i){re2.escape(value)}") for value in values]

    def text(self, text: str) -> str:
        """All patterns see the whole text, so that one replacement cannot spoil another's match."""
        spans = sorted(found.span() for pattern in self._patterns for found in pattern.finditer(text) if found.group())
        pieces, done = [], 0
        for start, end in spans:
            if start >= done:
                pieces += [text[done:start], WITHHELD]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def fields(self, alert: Alert, *names: str) -> dict[str, Any]:
        """The severity, the tags and the named texts."""
        tags = {self.text(name): self.text(value) for name, value in alert.tags.items() if not self._withholds(name)}
        texts = {name: self.text(getattr(alert, name)) for name in names}
        return {"severity": str(alert.severity), **texts, "tags": tags}

    def _withholds(self, tag: str) -> bool:
        return any(fnmatchcase(tag.lower(), glob) for glob in self._globs)
