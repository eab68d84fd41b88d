"""A proposal for the source's `severities`, from the words that the file's matchers expect in the label `severity`."""

import re
from collections.abc import Iterator

from hushbell import Reason, Refused, Severity
from hushbell_plugins.inputs.alertmanager._ingest import SOURCE
from hushbell_plugins.inputs.alertmanager._matchers import Matcher
from hushbell_plugins.inputs.alertmanager.importer.document import Document, RouteTable
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft

_GUESSES = {
    Severity.CRITICAL: r"pag(er|ing)|pagerduty|on-?call|call|phone|sms|wake-?up|blocker|severe|(p|s|sev)[-_]?[01]",
    Severity.ERROR: r"important|serious|(p|s|sev)[-_]?2",
    Severity.INFO: r"fyi|log|test|silent|ignore|heartbeat|watchdog|lowest|(p|s|sev)[-_]?[4-9]",
}
_ALTERNATIVES = re.compile(r"(?:\(\?i\))?\^?(?:\((?:\?i?:)?)?([\w| -]+)\)?\$?")


def propose(document: Document, draft: Draft) -> None:
    """A word that suggests nothing becomes a warning, which is told and, as in Alertmanager, does not escalate."""
    inhibiting = [matcher for rule in document.inhibit_rules for matcher in (*rule.source, *rule.target)]
    matchers = [each for each in (*_matchers(document.route), *inhibiting) if each.name == "severity"]
    words = [word.strip().lower() for matcher in matchers for word in _words(matcher)]
    proposal = {word: str(_guess(word)) for word in words if word and not _is_known(word)}
    if proposal:
        table = f"sources.{SOURCE}.severities"
        draft.tables[table] = proposal
        note = Reason(
            "the meanings of %(words)s are guessed; check them in [%(table)s]", words=", ".join(proposal), table=table
        )
        draft.note("severity", note)


def _matchers(route: RouteTable) -> Iterator[Matcher]:
    yield from route.conditions
    for child in route.routes:
        yield from _matchers(child)


def _words(matcher: Matcher) -> list[str]:
    if not matcher.is_regex:
        return [matcher.value]
    listed = _ALTERNATIVES.fullmatch(matcher.value)
    if listed:
        return listed[1].split("|")
    ranged = re.fullmatch(r"\^?(\w+)\[[\d-]+\]\$?", matcher.value)  # such as P[1-3]
    numbered = [f"{ranged[1]}{digit}" for digit in range(10)] if ranged else []
    return [word for word in numbered if matcher.fits(word) == matcher.is_equal]


def _is_known(word: str) -> bool:
    try:
        Severity.parse(word)
    except Refused:
        return False
    return True


def _guess(word: str) -> Severity:
    return next((severity for severity, words in _GUESSES.items() if re.fullmatch(words, word)), Severity.WARNING)
