"""The tree of routes becomes a list of rules that picks the same receivers.

Children come before their parent, so the first match is the deepest. Below a route with `continue`, no rule may end
the search; there each rule spells out which other routes it must not match.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from hushbell import Refused, format_duration
from hushbell_plugins.inputs.alertmanager._matchers import Matcher, to_match
from hushbell_plugins.inputs.alertmanager.importer import times
from hushbell_plugins.inputs.alertmanager.importer.document import Document, Route
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft
from hushbell_plugins.inputs.alertmanager.importer.receivers import Target

Cases = list[list[Matcher]]  # any of these, each with all of its matchers

MOST_CASES = 50
MOST_OPTIONAL_LABELS = 4


@dataclass(frozen=True)
class _Inherited:
    receiver: str = ""
    group_by: list[str] | None = None
    group_wait: float = 30
    group_interval: float = 300
    repeat_interval: float = 4 * 3600

    def under(self, route: Route) -> "_Inherited":
        given = {name: getattr(route, name) for name in vars(self)}
        return replace(self, **{name: value for name, value in given.items() if value not in (None, "")})

    def processors(self) -> dict[str, dict[str, Any]]:
        grouping = {
            "keys": _keys(self.group_by or []),
            "gather": format_duration(self.group_wait),
            "window": format_duration(min(max(self.group_interval, self.group_wait), 86400)),
        }
        return {"common_cause": grouping, "cooldown": {"remind_after": format_duration(self.repeat_interval)}}


def _keys(labels: list[str]) -> list[list[str]]:
    """`common_cause` takes the first list that an alert has in full, so the shorter ones stand for missing labels."""
    optional = [label for label in labels if label != "alertname"]
    if "..." in labels or len(optional) > MOST_OPTIONAL_LABELS:
        return [] if "..." in labels else [labels]
    missing = (left_out for count in range(len(optional) + 1) for left_out in combinations(optional, count))
    return [key for left_out in missing if (key := [label for label in labels if label not in left_out])]


class Routes:
    def __init__(self, document: Document, targets: dict[str, Target], draft: Draft) -> None:
        self._document, self._targets, self._draft = document, targets, draft
        self._root = _Inherited().under(document.route)

    def convert(self) -> None:
        self._walk(self._document.route, "route", [[]], self._root, may_end=True)
        if channels := self._targets[self._root.receiver].channels:
            self._draft.tables["groups"] = {"default": channels}
        self._draft.tables |= {f"processors.{name}": table for name, table in self._root.processors().items()}

    def _walk(self, route: Route, place: str, above: Cases, inherited: _Inherited, *, may_end: bool) -> None:
        own = inherited.under(route)
        if own.receiver not in self._targets:
            raise Refused(f'{place}.receiver: there is no receiver "{own.receiver}"')
        self._take_notes(route, place, own)
        cases, ends = _both(above, route.conditions), may_end and not route.proceed
        left = cases
        for number, child in enumerate(route.routes):
            self._walk(child, f"{place}.routes[{number}]", left, own, may_end=ends)
            if not (ends or child.proceed):
                left = self._without(left, child, place)
        for child in (each for each in route.routes if each.proceed):
            if ends:  # an alert that a child took must not reach this route's own receiver
                for case in _both(cases, child.conditions):
                    self._add(f"after-{child.receiver or own.receiver}", case, {"channels": []})
            else:
                left = self._without(left, child, place)
        rule = self._rule(route, place, own, ends=ends) if left else {}
        for case in left:
            self._add(own.receiver, case, rule)

    def _rule(self, route: Route, place: str, own: _Inherited, *, ends: bool) -> dict[str, Any]:
        target, shared = self._targets[own.receiver], self._root.processors()
        rule: dict[str, Any] = {"channels": target.channels} | ({} if ends else {"continue": True})
        if not target.channels:
            return rule
        if not target.recoveries and ends:
            rule["notify_recovery"] = "never"
        elif not target.recoveries:
            self._draft.note(place, "with continue, it gets recoveries despite send_resolved: false")
        if schedules := times.schedules(route, self._document, place, self._draft):
            # The tag keeps the silence to the alerts that this very route takes.
            tags = rule["tags"] = {self._draft.name("tag", f"route_{own.receiver}"): "true"}
            self._draft.silences += [{"match": {"tags": tags}, "channels": target.channels, **s} for s in schedules]
        for name, table in own.processors().items():
            rule |= {f"processors.{name}.{key}": value for key, value in table.items() if value != shared[name][key]}
        return rule

    def _add(self, name: str, case: list[Matcher], rule: dict[str, Any]) -> None:
        match = to_match(case)
        if not rule["channels"]:
            match["source"] = {"not": "hushbell"}  # that a channel is down must still be told
        self._draft.rules.append(
            {"name": self._draft.name("rule", name), **({"match": match} if match else {}), **rule}
        )

    def _without(self, cases: Cases, other: Route, place: str) -> Cases:
        found: Cases = []
        for case in cases:
            overlaps = _both([case], other.conditions)
            found += [c for each in other.conditions for c in _both([case], [each.opposite()])] if overlaps else [case]
        if len(found) <= MOST_CASES:
            return found
        self._draft.note(place, "too many routes overlap under continue; some alerts also reach a later receiver")
        return cases

    def _take_notes(self, route: Route, place: str, own: _Inherited) -> None:
        note = self._draft.note
        if route.others:
            note(place, f"left out: {', '.join(route.others)}")
        if route.group_by == [] or (route is self._document.route and not route.group_by):
            note(place, "with no group_by, each alert is told on its own, not all in one group")
        if len(set(route.group_by or ()) - {"alertname"}) > MOST_OPTIONAL_LABELS:
            note(place, "an alert that lacks one of the labels of group_by is told on its own")
        if route.proceed and (route.routes or own.processors() != self._root.processors()):
            note(place, "an alert that several routes take is grouped and repeated as the first of them says")


def _both(cases: Cases, matchers: list[Matcher]) -> Cases:
    """Each case with further matchers, less those that cannot hold and the matchers that add nothing."""
    found = []
    for case in cases:
        joined = list(dict.fromkeys([*case, *matchers]))
        exact = {each.name: each for each in joined if each.is_equal and not each.is_regex}
        fits = all(each.fits(exact[each.name].value) for each in joined if each.name in exact)
        if fits and not any(each.opposite() in joined for each in joined):
            found.append([each for each in joined if exact.get(each.name, each) == each])
    return found
