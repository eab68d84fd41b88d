"""The tree of routes becomes a list of branches that picks the same receivers.

Children come before their parent, so the first match is the deepest. Below a route with `continue`, no branch may end
the search; there each one spells out which other routes it must not match.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from hushbell import Reason, Refused, format_duration
from hushbell_plugins.inputs.alertmanager._matchers import Matcher
from hushbell_plugins.inputs.alertmanager.importer.document import Document, RouteTable
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft

Cases = list[list[Matcher]]  # any of these, each with all of its matchers

MOST_CASES = 50


@dataclass(frozen=True)
class Inherited:
    """What a route takes from its parent, unless it has its own."""

    receiver: str = ""
    group_by: list[str] | None = None
    group_wait: float = 30
    group_interval: float = 300
    repeat_interval: float = 4 * 3600

    def under(self, route: RouteTable) -> "Inherited":
        given = {name: getattr(route, name) for name in vars(self)}
        return replace(self, **{name: value for name, value in given.items() if value not in (None, "")})

    def grouping(self) -> dict[str, Any]:
        waits = ("group_wait", "group_interval", "repeat_interval")
        return {"group_by": self.group_by or [], **{name: format_duration(getattr(self, name)) for name in waits}}


@dataclass(eq=False)
class Branch:
    """The alerts that one route keeps for its own receiver. One without a `route` only ends the search."""

    place: str
    route: RouteTable | None
    own: Inherited
    cases: Cases
    ends: bool


def branches(document: Document, draft: Draft) -> list[Branch]:
    receivers = {each.name for each in document.receivers}

    def walk(route: RouteTable, place: str, above: Cases, inherited: Inherited, *, may_end: bool) -> Iterator[Branch]:
        own = inherited.under(route)
        if not own.receiver:
            raise Refused("route.receiver: the top route needs one")
        if own.receiver not in receivers:
            raise Refused('%(place)s.receiver: there is no receiver "%(receiver)s"', place=place, receiver=own.receiver)
        draft.left_out(place, list(route.others))
        cases, ends = _both(above, route.conditions), may_end and not route.proceed
        left = cases
        for number, child in enumerate(route.routes):
            yield from walk(child, f"{place}.routes[{number}]", left, own, may_end=ends)
            if not (ends or child.proceed):
                left = _without(left, child, place, draft)
        for child in (each for each in route.routes if each.proceed):
            if ends:  # an alert that a child took must not reach this route's own receiver
                yield Branch(place, None, own.under(child), _both(cases, child.conditions), ends=True)
            else:
                left = _without(left, child, place, draft)
        yield Branch(place, route, own, left, ends)

    return [each for each in walk(document.route, "route", [[]], Inherited(), may_end=True) if each.cases]


def companions(listed: list[Branch]) -> dict[Branch, list[Branch]]:
    """For each branch, the others that may take one of its alerts too, in their order."""
    found: dict[Branch, list[Branch]] = {each: [] for each in listed}
    for number, branch in enumerate(listed):
        left = [] if branch.ends else branch.cases
        for later in listed[number + 1 :] if left else ():
            if later.route and any(_both(left, case) for case in later.cases):
                found[branch].append(later)
                found[later].append(branch)
            if later.ends:
                left = [case for case in left if all(_both([case], other) != [case] for other in later.cases)]
    return found


def _without(cases: Cases, other: RouteTable, place: str, draft: Draft) -> Cases:
    found: Cases = []
    for case in cases:
        overlaps = _both([case], other.conditions)
        found += [c for each in other.conditions for c in _both([case], [each.opposite()])] if overlaps else [case]
    if len(found) <= MOST_CASES:
        return found
    draft.note(place, Reason("too many routes overlap under continue; some alerts also reach a later receiver"))
    return cases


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
