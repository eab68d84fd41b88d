"""Rotas as names that stand for channels, and what `hushbell check` says about them."""

import time
from collections.abc import Iterator

from hushbell import Directory, Reason, Settings, format_time, unknown_name
from hushbell_plugins.people._names import check_names
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas._settings import DAY_MINUTES, WEEKDAYS, Rota, gaps, rotas_in
from hushbell_plugins.people.rotas._turns import Turns
from hushbell_plugins.people.rotas.planning import never_on_call


class RotaDirectory(Directory):
    name = "rotas"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._rotas, self._people = rotas_in(settings), people_in(settings)
        check_names("rotas", self._rotas)
        for name, rota in self._rotas.items():
            if name in self._people:
                raise ValueError(Reason("rotas.%(name)s: a person has the same name", name=name))
            for person in rota.people:
                if person not in self._people:
                    raise ValueError(unknown_name(Reason("person"), person, self._people, f"rotas.{name}.people"))

    def names(self) -> dict[str, list[str]]:
        """Anybody can cover, so a rota may reach anybody's channels."""
        channels = list(dict.fromkeys(name for person in self._people.values() for name in person.channels))
        return dict.fromkeys(self._rotas, channels)

    def advice(self) -> list[str]:
        return [line for name, rota in self._rotas.items() for line in self._advice(name, rota)]

    def _advice(self, name: str, rota: Rota) -> Iterator[str]:
        turns = Turns.of(rota, self.settings.timezone)
        if (begins := turns.handover(0)) > time.time():
            yield Reason("rotas.%(name)s has nobody on call before %(time)s", name=name, time=format_time(begins))
        if (outside := gaps(rota.daily, rota.weekdays)) and not self._is_filled(name):
            yield Reason(
                "rotas.%(name)s has nobody on call for %(hours)s hours a week (%(gaps)s); "
                "a rule that reaches nobody else tells the default group then",
                name=name,
                hours=f"{round(sum(end - start for start, end in outside) / 60, 2):g}",
                gaps=", ".join(f"{_in_week(start)} - {_in_week(end)}" for start, end in outside),
            )
        if unfair := never_on_call(name, turns):
            yield unfair
        for person in dict.fromkeys(rota.people):
            if self._people[person].role == "viewer":
                yield Reason(
                    "rotas.%(name)s has %(person)s, a viewer, who cannot acknowledge", name=name, person=person
                )

    def _is_filled(self, name: str) -> bool:
        """Return whether every rule that names a rota also names others that are on call in all its empty hours."""
        zones = {each: rota.timezone or self.settings.timezone for each, rota in self._rotas.items()}
        rules = [rule.channels for rule in self.settings.rules if name in rule.channels]
        return bool(rules) and not any(
            set.intersection(*(_empty_minutes(self._rotas[each]) for each in names if zones.get(each) == zones[name]))
            for names in rules
        )


def _empty_minutes(rota: Rota) -> set[int]:
    week = 7 * DAY_MINUTES
    return {minute % week for start, end in gaps(rota.daily, rota.weekdays) for minute in range(start, end)}


def _in_week(minutes: int) -> str:
    day, minute = divmod(minutes, DAY_MINUTES)
    return f"{WEEKDAYS[day % 7][:3]} {minute // 60:02}:{minute % 60:02}"
