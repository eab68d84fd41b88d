"""Checks that span several tables of the settings."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from hushbell._spec.actor import Actor
from hushbell._spec.errors import SettingsError
from hushbell._spec.event import OPERATOR, OWN_SOURCE
from hushbell._spec.match import matches_in
from hushbell._spec.options import suggest
from hushbell._spec.reason import Reason, lines, placed
from hushbell._spec.settings import Settings, split_address

Names = Mapping[str, Sequence[str]]


def check(settings: Settings, names: Names, actors: Sequence[Actor]) -> None:
    """Raise `SettingsError` for the first kind of mistake found. Each stage relies on those before it."""
    stages = _names(settings, names), _circles(settings), _paid(settings, names), _tokens(settings, actors)
    for stage in (*stages, _ports(settings)):
        if mistakes := list(stage):
            raise SettingsError(lines(mistakes))


def addressees(settings: Settings, standing: Names, names: Sequence[str], place: str) -> None:
    known = {*settings.channels, *settings.groups, "default", *standing}
    for name in (each for each in names if each not in known):
        raise SettingsError(
            '%(place)s: unknown channel or group "%(name)s"%(hint)s', place=place, name=name, hint=suggest(name, known)
        )


def tokens_that_name_files(settings: Settings, actors: Iterable[Actor], folder: Path) -> Iterator[str]:
    """Point out each token that is a file's name, which means that `{ file = ... }` was forgotten."""
    advice = Reason('the token is the name of a file; to read it from there, write { file = "PATH" }')
    tokens = {"server.admin_token": settings.server.admin_token}
    tokens |= {f"sources.{name}.token": source.token for name, source in settings.sources.items()}
    for place, token in (tokens | {actor.name: actor.token for actor in actors}).items():
        with suppress(OSError):  # too long for a name
            if token and (folder / token.get_secret_value()).is_file():
                yield placed(place, advice)


def unlisted_sources(settings: Settings, inputs: Collection[str]) -> Iterator[str]:
    """Point out the matches that name a source which the settings lack, as after a rename.

    Inputs and other tables, such as a mapping's, give events sources of their own.
    """
    tables = [each for _, part in settings if isinstance(part, dict) for each in part.items()]
    known = {OWN_SOURCE, "default", *inputs, *(n for name, t in tables for n in (name, getattr(t, "source", None)))}
    for place, match in matches_in(settings) if settings.sources else ():
        for name in sorted(match.source.names - known) if match.source else ():
            hint = suggest(name, settings.sources)
            yield Reason(
                '%(place)s.source: the settings have no source "%(name)s"%(hint)s', place=place, name=name, hint=hint
            )


def _references(settings: Settings) -> Iterator[tuple[str, Sequence[str]]]:
    for number, rule in enumerate(settings.rules):
        yield f"rules[{number}].channels", rule.channels
        yield f"rules[{number}].escalate_to", rule.escalate_to


def _names(settings: Settings, standing: Names) -> Iterator[str]:
    fixed = {*settings.channels, *settings.groups, "default"}
    references: list[tuple[str, Sequence[str], set[str]]]
    references = [(f"groups.{name}", members, fixed) for name, members in settings.groups.items()]
    references += [(name, members, fixed) for name, members in standing.items()]
    for place, names, known in references + [(*each, fixed | set(standing)) for each in _references(settings)]:
        for name in names:
            if name not in known:
                yield Reason(
                    '%(place)s: unknown channel or group "%(name)s"%(hint)s',
                    place=place,
                    name=name,
                    hint=suggest(name, known),
                )
    yield from (
        Reason('"%(name)s" is already the name of a channel or a group', name=name)
        for name in sorted(fixed & set(standing))
    )
    for name, channel in settings.channels.items():
        others = settings.channels.keys() - {name}
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            yield Reason(
                "channels.%(name)s: a name has up to 64 letters, digits, dots, hyphens and underscores", name=name
            )
        if name in settings.groups:
            yield Reason("groups.%(name)s: a channel has the same name", name=name)
        if channel.fallback is not None and channel.fallback not in others:
            yield Reason(
                "channels.%(name)s.fallback: expected another channel%(hint)s",
                name=name,
                hint=suggest(channel.fallback, others),
            )
    seen = {"default"}
    for number, rule in enumerate(settings.rules):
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
                yield Reason(
                    '%(place)s: reaches the paid channel "%(paid)s"%(way)s; a paid channel may only be in escalate_to',
                    place=place,
                    paid=paid,
                    way=way,
                )
    if "default" not in settings.groups and not settings.expand(("default",)):
        yield Reason(
            "channels: all are paid, so nobody would hear of an alert before it escalates; add an unpaid channel"
        )


def _tokens(settings: Settings, actors: Sequence[Actor]) -> Iterator[str]:
    owners = {settings.server.admin_token: "server.admin_token"}
    for name, source in settings.sources.items():
        if name == OWN_SOURCE:
            yield Reason("sources.%(name)s: this name is kept for Hushbell's own alerts", name=name)
        if source.token is not None and source.token in owners:
            yield Reason(
                "sources.%(name)s.token: the same as %(other)s; each needs its own",
                name=name,
                other=owners[source.token],
            )
        owners[source.token] = f"sources.{name}.token"
    names = {OPERATOR}
    for actor in actors:
        if actor.name in names:
            yield Reason('the name "%(actor)s" is taken; each person and token needs its own', actor=actor.name)
        if actor.token is not None and actor.token in owners:
            yield Reason(
                "the token of %(actor)s is the same as %(other)s; each needs its own",
                actor=actor.name,
                other=owners[actor.token],
            )
        names.add(actor.name)
        owners[actor.token] = Reason("that of %(actor)s", actor=actor.name)


def _ports(settings: Settings) -> Iterator[str]:
    listeners = {"server.listen": settings.server.listen}
    listeners |= {f"inputs.{name}.listen": table.listen for name, table in settings.inputs.items() if table.listen}
    for (first, one), (second, other) in combinations(listeners.items(), 2):
        (host, port), (other_host, other_port) = split_address(one), split_address(other)
        overlap = host == other_host or ("0.0.0.0" in (host, other_host) and ":" not in host + other_host)
        if overlap and port == other_port != 0:
            yield Reason(
                "%(second)s: port %(port)s is taken by %(first)s; each needs its own",
                second=second,
                port=port,
                first=first,
            )
