"""Judging an alert by the marked alerts nearest to it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushbell import Reason, Severity
from hushbell_plugins.enrich._embedding import Embedder, Vector
from hushbell_plugins.enrich._triage_settings import MOST_MARKS, TriageSettings

MOST_NAMED = 5
Row = Mapping[str, Any]

# To a model, "81% full" is all but "99% full", and "completed" is close to "not completed".
PERCENT_APART = 5
_PERCENT = re.compile(r"(?<![\d.])(\d{1,4}(?:[.,]\d{1,9})?) ?[%％]")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|unable|without)\b|n['’]t\b|[不没未无]", re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    """An alert as the API lists it, with its headline and its body as vectors."""

    row: Row
    headline: Vector
    body: Vector
    readable: bool
    negations: int
    percentages: Sequence[float]

    def agrees_with(self, other: "Case") -> bool:
        if (self.negations, len(self.percentages)) != (other.negations, len(other.percentages)):
            return False
        return all(abs(a - b) <= PERCENT_APART for a, b in zip(self.percentages, other.percentages, strict=True))


@dataclass(frozen=True)
class Judgement:
    """It lowers the alert if there are false alarms to rely on."""

    reason: str
    relied_on: Sequence[str] = ()


class Reader:
    def __init__(self, settings: TriageSettings) -> None:
        embedder = Embedder(settings.model, settings.folder)
        self.size = embedder.size
        self._embed = lru_cache(maxsize=4 * MOST_MARKS)(embedder.embed)

    def read(self, row: Row) -> Case:
        """Headline and body stay apart, so that a long standard text cannot drown a title that differs."""
        title = " ".join(filter(None, (row["title"], row["type"], row["source_ref"])))
        (headline, read_headline), (body, read_body) = self._embed(title), self._embed(row["body"])
        text = f"{title}\n{row['body']}"
        percentages = [float(number.replace(",", ".")) for number in _PERCENT.findall(text)]
        return Case(row, headline, body, read_headline and read_body, len(_NEGATION.findall(text)), percentages)


class Precedents:
    def __init__(self, reader: Reader, rows: Sequence[Row], settings: TriageSettings) -> None:
        self._settings = settings
        self.cases = [reader.read(row) for row in rows]
        self._headlines = np.array([case.headline for case in self.cases], np.float32).reshape(-1, reader.size)
        self._bodies = np.array([case.body for case in self.cases], np.float32).reshape(-1, reader.size)
        self._real = np.array([row["feedback"] == "real" for row in rows], bool)
        self._false = np.array([case.readable for case in self.cases], bool) & ~self._real
        self._sources = np.array([row["source"] for row in rows], object)
        self._severities = np.array([Severity.parse(row["severity"]) for row in rows], int)

    def judge(self, case: Case, among: NDArray[np.bool_] | bool = True) -> Judgement:
        settings, severity = self._settings, Severity.parse(case.row["severity"])
        if severity > settings.max_severity:
            return Judgement(Reason("it is above max_severity = %(severity)s", severity=str(settings.max_severity)))
        if severity <= settings.lower_to:
            return Judgement(Reason("it is %(severity)s already", severity=severity))
        if not case.readable:
            return Judgement(Reason("the model cannot read all of its text, which is too long or in another script"))
        headlines = self._headlines @ case.headline
        likeness = np.minimum(headlines, self._bodies @ case.body)
        # Either is enough to doubt, but only both are enough to lower.
        doubt = np.where(headlines >= settings.min_similarity, headlines, likeness)
        if real := self._nearest(doubt, among & self._real & (doubt >= settings.real_similarity)):
            return Judgement(Reason("it resembles the real %(alerts)s", alerts=self._named(real, doubt)))
        comparable = among & self._false & (self._sources == case.row["source"]) & (self._severities >= severity)
        near = self._nearest(likeness, comparable & (likeness >= settings.min_similarity))
        false = [index for index in near if case.agrees_with(self.cases[index])]
        if len(false) < settings.min_examples:
            found = Reason(" (%(alerts)s)", alerts=self._named(false, likeness)) if false else ""
            figures = {"count": len(false), "found": found, "least": settings.min_examples}
            return Judgement(
                Reason("it resembles %(count)s false alarm(s)%(found)s; min_examples = %(least)s", **figures)
            )
        reason = Reason(
            "it resembles no real alert and %(count)s false alarm(s): %(alerts)s",
            count=len(false),
            alerts=self._named(false, likeness),
        )
        return Judgement(reason, [self.cases[index].row["id"] for index in false[:MOST_NAMED]])

    @staticmethod
    def _nearest(likeness: Vector, chosen: NDArray[np.bool_]) -> list[int]:
        found = np.flatnonzero(chosen)
        nearest: list[int] = found[np.argsort(-likeness[found], kind="stable")].tolist()
        return nearest

    def _named(self, indexes: list[int], likeness: Vector) -> str:
        rows = ((self.cases[index].row, likeness[index]) for index in indexes[:MOST_NAMED])
        named: list[str] = [
            Reason('%(id)s "%(title)s" at %(score)s', id=row["id"], title=row["title"][:80], score=f"{score:.2f}")
            for row, score in rows
        ]
        return reduce(lambda first, rest: Reason("%(first)s, %(rest)s", first=first, rest=rest), named)
