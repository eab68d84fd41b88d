"""What triage would have done to the marked alerts, each judged without its own mark."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hushbell import parse_time
from hushbell_plugins.enrich._precedents import Judgement, Precedents, Reader, Row
from hushbell_plugins.enrich._triage_settings import TriageSettings


def evaluate(rows: Sequence[Row], settings: TriageSettings) -> dict[str, Any]:
    """Leaving one out lets a real alert's later twins protect it, so the alerts are also judged in order of time."""
    rows = sorted(rows, key=lambda row: (parse_time(row["opened_at"]), len(row["id"]), row["id"]))
    precedents, places = Precedents(Reader(settings), rows, settings), np.arange(len(rows))
    real = sum(row["feedback"] == "real" for row in rows)
    return {
        "real": real,
        "false_alarms": len(rows) - real,
        "leave_one_out": _score(rows, [precedents.judge(c, places != n) for n, c in enumerate(precedents.cases)]),
        "in_order": _score(rows, [precedents.judge(c, places < n) for n, c in enumerate(precedents.cases)]),
    }


def _score(rows: Sequence[Row], judgements: Sequence[Judgement]) -> dict[str, Any]:
    lowered = [(row, judgement) for row, judgement in zip(rows, judgements, strict=True) if judgement.relied_on]
    mistakes = [
        {"id": row["id"], "title": row["title"], "relied_on": list(judgement.relied_on)}
        for row, judgement in lowered
        if row["feedback"] == "real"
    ]
    return {"real_lowered": len(mistakes), "false_alarms_lowered": len(lowered) - len(mistakes), "mistakes": mistakes}
