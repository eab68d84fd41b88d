"""A channel or a source that is plainly the same under a new name takes its state along."""

import re
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from hushbell._delivery import stored
from hushbell._spec.match import Match
from hushbell._spec.options import found_in
from hushbell._spec.reason import Reason
from hushbell._state.records import Key, join_key, rekeyed, renamed, shared, split_key
from hushbell._state.routing import Routing
from hushbell._state.world import World


def follow(world: World) -> None:
    """Find what has been renamed, move its state, and remember the former names."""
    settings = world.config.settings
    for kind, rename in (("channels", _rename_channel), ("sources", _rename_source)):
        before, now = world.memory.get("_settings", kind) or {}, world.config.fingerprints[kind]
        known = former = world.renamed(kind)
        for old, new in _pairs(before, now, getattr(settings, kind)):
            rename(world, old, new)
            former = {name: new if present == old else present for name, present in former.items()} | {old: new}
            reason = Reason("%(old)s is now called %(new)s, and keeps its state", old=f"{kind}.{old}", new=new)
            world.audit("settings_changed", "core", reason)
        if (former := {old: new for old, new in former.items() if old not in getattr(settings, kind)}) != known:
            world.memory.put("_renamed", kind, former)
        if before != now:
            world.memory.put("_settings", kind, dict(now))
    if world.renamed("sources") or world.renamed("channels"):
        _match_former_names(world)
        world.router = Routing(world.config, world.memory)


def _match_former_names(world: World) -> None:
    """Make each match that has a source's former name fit its present one."""
    for _, match in found_in([world.config.settings, world.config.processor_settings], Match):
        for old, new in world.renamed("sources").items() if match.source else ():
            if match.source and old in match.source.names and new not in match.source.names:
                match.source.see_through({new: old})


def _pairs(before: Mapping[str, str], now: Mapping[str, str], present: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The names that went and came with one fingerprint, where there is just one of each."""
    went = {name: mark for name, mark in before.items() if name not in present}
    for old, mark in went.items():
        came = [name for name in now.keys() - before.keys() if now[name] == mark]
        if len(came) == 1 and list(went.values()).count(mark) == 1:
            yield old, came[0]


def _rename_channel(world: World, old: str, new: str) -> None:
    memory = world.memory
    stored.rename_channel(memory, old, new)
    for space in ("_delayed", "_earlier"):
        for key, closed in memory.items(space):
            delays = {re.sub(f"/{re.escape(old)}$", f"/{new}", by): until for by, until in closed.timers.items()}
            memory.save(space, key, replace(closed, timers=delays, queued=renamed(closed.queued, old, new)))
    for alert in world.alerts:
        rings = *(alert.summoned or ()), *(alert.withdrawn or ())
        if old in (*alert.queued, *alert.added_channels, *alert.escalate_to, *rings):
            world.alerts.change(
                alert,
                queued=shared(*renamed(alert.queued, old, new).items()),
                added_channels=tuple(renamed(dict.fromkeys(alert.added_channels), old, new)),
                escalate_to=tuple(renamed(dict.fromkeys(alert.escalate_to), old, new)),
                summoned=alert.summoned and renamed(alert.summoned, old, new),
                withdrawn=alert.withdrawn and renamed(alert.withdrawn, old, new),
            )


def _rename_source(world: World, old: str, new: str) -> None:
    """Move a source's alerts to its new name. Only in keys that an `Identity` made is the name rewritten too."""
    memory, by_identity = world.memory, world.config.settings.sources[new].identity != "key"

    def moved(key: Key) -> Key:
        made_of_name = by_identity and key[1].startswith(f"{old}/")
        return new, new + key[1].removeprefix(old) if made_of_name else key[1], key[2]

    for alert in (each for each in world.alerts if each.source == old):
        world.alerts.rekey(alert, source=new, dedup_key=moved(alert.key)[1])
    stored.rename_source(memory, old, moved)
    for space in ("_delayed", "_earlier"):
        for name, closed in (each for each in memory.items(space) if split_key(each[0])[0] == old):
            to = join_key(moved(split_key(name)))
            memory.save(space, name, rekeyed(closed, moved))
            memory.move(space, name, space, to)
            if space == "_delayed":
                world.timers.set(f"_recovery/{to}", memory.get("_timers", f"_recovery/{name}", world.now))
