"""What Grafana adds to an alert, on whichever route it arrives: missing data, state reasons, values and a picture.

Its own webhook has fields for some of these. To an Alertmanager it sends them as annotations such as `__values__`.
"""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Literal

import msgspec

from hushbell import Reason

Texts = Mapping[str, str]
Trouble = Literal["nodata", "error"]

STATE_REASON = "grafana_state_reason"
RULE_UID = "__alert_rule_uid__"
VALUES = "__values__"
IMAGE = "__alert_image_url__"

_MOST_VALUES = 20
_STAND_INS: dict[str, Trouble] = {"DatasourceNoData": "nodata", "DatasourceError": "error"}
_TROUBLES: dict[str, Trouble] = {"nodata": "nodata", "error": "error"}
_UNMEASURED = frozenset(("missingseries", "paused", "ruledeleted", "updated", *_TROUBLES))
_ABOUT_THE_QUERY = ("Error", "datasource_uid", "ref_id")


def _state_reason(annotations: Texts) -> str:
    """With "Keep last state" it is a pair, such as `NoData, KeepLast`, and the alert means what it meant before."""
    return annotations[STATE_REASON].replace(" ", "").casefold() if STATE_REASON in annotations else ""


def trouble(labels: Texts, annotations: Texts) -> Trouble | None:
    """Why the rule could not be evaluated, if the alert fires for that and not because its condition holds."""
    return _STAND_INS.get(labels.get("alertname", "")) or _TROUBLES.get(_state_reason(annotations))


def is_unreported(labels: Texts, annotations: Texts) -> bool:
    """Whether a resolve came without Grafana having seen the condition end.

    `DatasourceError` has the reason `Error` while it fires, and may still have it when it is over.
    """
    reason = _state_reason(annotations)
    return reason in _UNMEASURED and reason != _STAND_INS.get(labels.get("alertname", ""))


def about_the_query(annotations: Texts) -> list[tuple[str, str]]:
    """The annotations that Grafana wrote itself. The rule's own describe a condition that nobody has seen."""
    return [(name, annotations[name]) for name in _ABOUT_THE_QUERY if name in annotations]


def words(cause: Trouble, labels: Texts, lines: list[str]) -> dict[str, str]:
    """The title and body of an alert whose rule could not be evaluated."""
    name = labels.get("alertname", "")
    rule = " ".join((labels.get("rulename", name) if name in _STAND_INS else name).split())[:200]
    if cause == "nodata":
        title = Reason('No data for the rule "%(rule)s"', rule=rule)
        body = Reason("Grafana's query returned no data, so it is not known whether the problem exists.")
    else:
        title = Reason('Grafana cannot evaluate the rule "%(rule)s"', rule=rule)
        body = Reason("Grafana's query failed, so it is not known whether the problem exists.")
    details = "\n".join(lines)[:8000]
    return {"title": title, "body": Reason("%(text)s\n%(details)s", text=body, details=details) if details else body}


def values(annotations: Texts) -> str:
    """The results of the rule's queries and expressions, as `A=22.5, C=1`. Other text stays as it is."""
    text = annotations.get(VALUES, "")
    if not text or _state_reason(annotations).partition(",")[0] in _TROUBLES:
        return ""  # each is -1, a placeholder
    if not text.startswith("{"):
        return " ".join(text.split())[:1000]
    try:
        found = msgspec.json.decode(text, type=dict[str, float | str | None])
    except ValueError:
        return ""
    known = ((name, value) for name, value in found.items() if value is not None)
    return " ".join(", ".join(f"{name}={_number(value)}" for name, value in islice(known, _MOST_VALUES)).split())


def _number(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.0f}" if 1e5 <= math.fabs(value) < 1e15 else f"{value:.6g}"
