"""The figures of `stats` on the Noise page."""

import time
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from hushbell import Alert, Hub, PagePart, Visit
from hushbell_plugins.tuning._figures import Figures
from hushbell_plugins.tuning._stats import GROUPS, HEADINGS, cells

_HOURS = {"24h": 24, "7d": 7 * 24, "30d": 30 * 24}
_TYPES = 10
_SLOW, _KEPT_FOR = 0.5, 300.0  # figures that took this long to read are shown for that long

Values = dict[str, Any]
_kept: WeakKeyDictionary[Hub, dict[int, tuple[float, Values]]] = WeakKeyDictionary()


def _values(visit: Visit, hours: int) -> Values:
    """The period ends with this hour, as on the rest of the page."""
    hub, end = visit.hub, (visit.now // 3600 + 1) * 3600
    figures = Figures(hub.history, hub.settings, hub.actors, end - hours * 3600, end)
    total, people = figures.total(), figures.rows("person")
    if not (total["alerts"] or total["rings"]):
        return {}
    tables = {"type": figures.rows("type")[:_TYPES], "person": people if any(row["name"] for row in people) else []}
    return {
        "headings": HEADINGS,
        "total": cells(total),
        "tables": [
            (by, GROUPS[by], [(row["name"], cells(row)) for row in rows]) for by, rows in tables.items() if rows
        ],
    }


def _read(visit: Visit, alerts: Sequence[Alert]) -> dict[str, Values]:
    hours, kept = _HOURS.get(visit.field("period"), 24), _kept.setdefault(visit.hub, {})
    read_at, values = kept.get(hours, (0, {}))
    if values and 0 <= visit.now - read_at < _KEPT_FOR:
        return {"": values | {"as_of": read_at}}
    began = time.thread_time()
    values = _values(visit, hours)
    if time.thread_time() - began > _SLOW:
        kept[hours] = visit.now, values
    return {"": values | {"as_of": None}} if values else {}


PART = PagePart("noise", "noise_figures", _read)
