"""The rotas as routes and pages read them. These calls block."""

from collections.abc import Mapping

from hushbell import Hub
from hushbell_plugins.people.rotas._timetable import Timetable, covers_in, timetables

WEEK = 7 * 86400


def stored_timetables(hub: Hub) -> Mapping[str, Timetable]:
    return timetables(hub.settings, covers_in(hub.history.state("rotas", "covers").values()))
