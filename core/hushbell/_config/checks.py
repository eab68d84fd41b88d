"""Checks that span several tables of the settings."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hushbell._spec.actor import Actor
from hushbell._spec.event import OPERATOR, OWN_SOURCE
from hushbell._spec.options import suggest, unknown_name
from hushbell._spec.reason import Reason, SettingsError, lines, placed
from hushbell._spec.settings import Settings

Names = Mapping[str, Sequence[str]]


def check(settings: Settings, names: Names, actors: Sequence[Actor]) -> None:
    """Raise `SettingsError` for the first kind of mistake found. Each stage relies on those before it."""
    for stage in (_names(settings, names), _circles(settings), _paid(settings, names), _kept_names(settings, actors)):
        if mistakes := list(stage):
            raise SettingsError(lines(mistakes))


def addressees(settings: Settings, standing: Names, names: Sequence[str], place: str) -> None:
    """Raise `SettingsError` unless each name stands for channels."""
    if mistakes := _unknown(settings, standing, names, place):
        raise SettingsError(lines(mistakes))


def _unknown(settings: Settings, standing: Names, names: Sequence[str], place: str) -> list[str]:
    known = {*settings.channels, *settings.groups, "default", *standing}
    return [unknown_name(Reason("channel or group"), name, known, place) for name in names if name not in known]


def _names(settings: Settings, standing: Names) -> Iterator[str]:
    for place, members in {**{f"groups.{name}": each for name, each in settings.groups.items()}, **standing}.items():
        yield from _unknown(settings, {}, members, place)
    for name in sorted(standing.keys() & {*settings.channels, *settings.groups, "default"}):
        yield Reason('"%(name)s" is already the name of a channel or a group', name=name)
    for name, channel in settings.channels.items():
        others = settings.channels.keys() - {name}
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            yield Reason(
                "channels.%(name)s: a name has up to 64 letters, digits, dots, hyphens and underscores", name=name
            )
        if name in settings.groups:
            yield Reason("groups.%(name)s: a channel has the same name", name=name)
        if channel.fallback is not None and channel.fallback not in others:
            hint = suggest(channel.fallback, others)
            yield Reason("channels.%(name)s.fallback: expected another channel%(hint)s", name=name, hint=hint)
    seen = {"default"}
    for number, rule in enumerate(settings.rules):
        yield from _unknown(settings, standing, rule.channels, f"rules[{number}].channels")
        yield from _unknown(settings, standing, rule.escalate_to, f"rules[{number}].escalate_to")
        if rule.name in seen:
            yield Reason('rules[%(number)s].name: "%(rule)s" is taken', number=number, rule=rule.name)
        seen.add(rule.name)


def _circles(settings: Settings) -> Iterator[str]:
    for name in settings.groups:
        reached: set[str] = set()
        while new := {m for group in (name, *reached) for m in settings.groups.get(group, ())} - reached:
            reached |= new
        if name in reached:
            yield Reason("groups.%(name)s: the group contains itself", name=name)


def _paid(settings: Settings, standing: Names) -> Iterator[str]:
    places = [(f"rules[{number}].channels", rule.channels) for number, rule in enumerate(settings.rules)]
    for place, names in [("groups.default", ("default",)), *places]:
        for first in settings.expand([each for name in names for each in standing.get(name, (name,))]):
            path = [first]
            while (fallback := settings.channels[path[-1]].fallback) and fallback not in path:
                path.append(fallback)
            if paid := next((name for name in path if settings.channels[name].paid), None):
                way = "" if paid == first else Reason(' (as a fallback of "%(first)s")', first=first)
                cause = Reason(
                    'reaches the paid channel "%(paid)s"%(way)s; a paid channel may only be in escalate_to',
                    paid=paid,
                    way=way,
                )
                yield placed(place, cause)
    if "default" not in settings.groups and not settings.expand(("default",)):
        yield Reason(
            "channels: all are paid, so nobody would hear of an alert before it escalates; add an unpaid channel"
        )


def _kept_names(settings: Settings, actors: Sequence[Actor]) -> Iterator[str]:
    if OWN_SOURCE in settings.sources:
        yield Reason("sources.%(name)s: this name is kept for Hushbell's own alerts", name=OWN_SOURCE)
    names = [OPERATOR, *(actor.name for actor in actors)]
    for name in (each for each, count in Counter(names).items() if count > 1):
        yield Reason('the name "%(actor)s" is taken; each person and token needs its own', actor=name)
