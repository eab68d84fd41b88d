"""The rotas as routes and pages read them. These calls block."""

from collections.abc import Mapping

from hushbell import Alert, Hub
from hushbell_plugins.people.rotas._timetable import Timetable, covers_in, timetables

WEEK = 7 * 86400
_ALERTS_EXAMINED = 1000


def stored_timetables(hub: Hub) -> Mapping[str, Timetable]:
    return timetables(hub.settings, covers_in(hub.history.state("rotas", "covers").values()))


def own_alerts(hub: Hub, person: str) -> tuple[list[Alert], bool]:
    """Those that rang a person and nobody has taken, then those they took; and whether all were looked through."""
    page = hub.history.alerts(state="open", order="worst", limit=_ALERTS_EXAMINED)
    heard, channels = hub.history.heard([alert.id for alert in page.items]), set(hub.actors[person].channels)
    untaken = [each for each in page.items if not each.acknowledged and channels.intersection(heard.get(each.id, ()))]
    return untaken + [each for each in page.items if each.acknowledged_by == person], page.next is None
