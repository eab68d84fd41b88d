"""Reading an event: processors may rewrite it, and then it gets its key and finds its alert."""

import hashlib
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

from msgspec import Struct

from hushbell._alerts.pictures import may_fetch
from hushbell._alerts.runner import Runner, Slot
from hushbell._plugins.guard import PluginFailed, guarded
from hushbell._spec.event import KINDS, OWN_SOURCE, Event
from hushbell._spec.reason import Reason, placed
from hushbell._spec.text import without_colours
from hushbell._spec.verdict import Rewrite
from hushbell._state.plugin_state import storable_text
from hushbell._state.records import Record
from hushbell._state.storable_events import read_only, storable_event
from hushbell._state.world import Batch, Cause, World


def default_key(event: Event) -> str:
    name = event.type or hashlib.sha256(f"{event.title}\n{event.body}".encode()).hexdigest()[:12]
    return f"{event.source}/{name}/{event.source_ref}"


def digest_of(message: Event) -> str:
    """A digest of all that a message says and shows, which only its repeats share."""
    names = message.source, message.dedup_key, message.type, message.source_ref
    shown = message.title, message.body, int(message.severity), message.url, message.image, message.upload_id
    return hashlib.blake2b(repr((names, shown, sorted(message.tags.items()))).encode(), digest_size=12).hexdigest()


class Identified(Struct, gc=False):
    """An event as it is stored and as it was read, the open alert that it joins, and a message's digest."""

    sent: Event
    event: Event
    alert: Record | None
    digest: str
    trail: list[str]  # why processors rewrote it


def _tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", without_colours(name)).strip()


def _tidy(event: Event) -> Event:
    """Remove terminal colours from an event's words, and blanks around its names."""
    names = {name: _tidy_name(getattr(event, name)) for name in ("type", "source_ref", "dedup_key")}
    title, body = without_colours(event.title).strip(), without_colours(event.body)
    if event.title and not title:
        title = body.strip().partition("\n")[0][:200] or "…"
    return event.replace(title=title, body=body, **names)


def _is_untidy(event: Event) -> bool:
    names = f"|{event.type}|{event.source_ref}|{event.dedup_key}|"
    plain = names.isprintable() and " |" not in names and "| " not in names and unicodedata.is_normalized("NFC", names)
    return not plain or "\x1b" in event.title or "\x1b" in event.body


class Identities:
    def __init__(self, world: World, runner: Runner) -> None:
        self._world, self._runner = world, runner
        self._sources = world.config.settings.sources
        self.identity_of = lru_cache(maxsize=10_000)(self._find_identity)
        reading = [slot for slot in runner.having["read_event"] if "default" not in slot.off]
        self._readers = {kind: [slot for slot in reading if kind in slot.make.reads] for kind in KINDS}
        self._renamed = world.renamed("sources")

    def identify(self, sent: Event, batch: Batch) -> Identified:
        """Give an event its key, and find its alert. Raises `Refused`."""
        if type(sent.title) is Reason or type(sent.body) is Reason:
            sent = self._world.config.locales.spoken(sent)
        if sent.upload:
            sent = sent.replace(upload_id=hashlib.sha256(sent.upload).hexdigest()[:32])
        source = self._sources.get(sent.source)
        if _is_untidy(sent):
            sent = _tidy(sent)
        event = read_only(sent.replace(tags={**source.tags, **sent.tags}) if source and source.tags else sent)
        event, trail = self._rewritten(event, batch) if self._readers[event.kind] else (event, [])
        if slot := self.identity_of(event.source):
            event = self._ask(slot, event, batch)
        if not event.dedup_key:
            event = event.replace(dedup_key=default_key(event))
        alert = self._world.alerts.problem(event.source, event.dedup_key)
        if alert is None and self._renamed and (older := self._under_former_name(event)):
            event = event.replace(dedup_key=older.dedup_key)
            alert = self._world.alerts.problem(event.source, event.dedup_key)
        if event.kind != "message" or event.resolved or slot:
            return Identified(sent, event, alert, "", trail)
        digest = digest_of(event)
        return Identified(sent, event, self._earlier_message(event, digest, alert), digest, trail)

    def _earlier_message(self, event: Event, digest: str, problem: Record | None) -> Record | None:
        """Return the message that this one updates or repeats. With a picture yet to be fetched it repeats none."""
        world = self._world
        if event.replaces:
            from_old_store = problem if problem and problem.kind == "message" else None
            return world.alerts.latest_message(event.source, event.dedup_key) or from_old_store
        same = world.alerts.by_digest.get(digest)
        if same is None or (event.image and may_fetch(event, world)):
            return None
        if same.told_at is not None and same is not world.alerts.latest_message(event.source, event.dedup_key):
            return None  # after "lost" and "back", another "lost" is news
        return same if world.now - same.last_seen < self._runner.repeat_window(same.rule) else None

    def _rewritten(self, event: Event, batch: Batch) -> tuple[Event, list[str]]:
        """Pass the event through each `read_event`, in the order of the chain. One that fails changes nothing."""
        trail: list[str] = []
        for slot in self._readers[event.kind] if event.source != OWN_SOURCE else ():
            if slot.skip_until <= self._world.now:
                with suppress(PluginFailed):
                    if read := self._runner.call(slot, "read_event", None, Cause(batch), event, check=self._a_rewrite):
                        event = read.event.replace(source=event.source)
                        trail += [placed(slot.name, read.reason)] if read.reason else []
        return event, trail

    def _a_rewrite(self, result: Any) -> Rewrite | None:
        if not isinstance(result, Rewrite | None):
            raise TypeError(f"read_event must return a Rewrite or None, not {result!r:.60}")
        locales = self._world.config.locales
        return result and Rewrite(storable_event(result.event, locales), storable_text(result.reason))

    def _under_former_name(self, event: Event) -> Record | None:
        """Find the open alert whose key begins with the name that its source had before a rename."""
        source, rest = event.source, event.dedup_key.removeprefix(f"{event.source}/")
        keys = [f"{old}/{rest}" for old, new in self._renamed.items() if new == source and rest != event.dedup_key]
        return next(filter(None, (self._world.alerts.by_key(source, key) for key in keys)), None)

    def _find_identity(self, source: str) -> Slot | None:
        """Return the identity that a source's table names, or else the one that claims it."""
        config = self._world.config
        if source in self._sources:
            return self._runner.identities.get(self._sources[source].identity)
        for name, slot in self._runner.identities.items():
            try:
                if guarded(slot.name, "claims", config.identities[name].claims, source, config.settings, check=bool):
                    return slot
            except PluginFailed as failure:
                self._world.memory.undo.clear()
                self._world.plugin_failed(failure)
        return None

    def _ask(self, slot: Slot, event: Event, batch: Batch) -> Event:
        """Have an identity give the event its key. While an identity fails, each event is an alert of its own."""

        def check(identified: Any) -> Event:
            if not isinstance(identified, Event):
                raise TypeError(f"identify must return an Event, not {identified!r:.60}")
            return storable_event(identified, self._world.config.locales)

        try:
            if slot.skip_until <= self._world.now:
                found: Event = self._runner.call(slot, "identify", None, Cause(batch), event, check=check)
                return found
        except PluginFailed:
            pass
        if event.resolved:
            return event
        return event.replace(dedup_key=f"{event.source}/unidentified/{self._world.count('unidentified')}")
