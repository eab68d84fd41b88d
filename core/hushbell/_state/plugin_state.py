"""A plugin's view of durable values, and the checks that keep what it writes fit for the store."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from math import isfinite
from typing import Any

import msgspec

from hushbell._config.locales import Locales
from hushbell._spec.event import Event
from hushbell._spec.reason import Reason, as_text
from hushbell._spec.times import NEVER
from hushbell._state.codec import decode, encode
from hushbell._state.memory import Memory

_LATEST = 2.5e11  # anything later could not be written as a date
_encode_events = msgspec.json.Encoder(
    enc_hook=lambda each: dict(each) if isinstance(each, Mapping) else as_text(each)
).encode
_decode_events = msgspec.json.Decoder(list[Event]).decode
_MUTABLE = frozenset((list, dict))
_A_YEAR = 366 * 86400


def storable(value: Any) -> Any:
    """A copy of the value as it would come back from the store, so that a restart cannot change what a plugin sees."""
    kind = type(value)
    if kind is list:
        for each in value:
            kind = type(each)
            if not (kind is int or (kind is float and isfinite(each)) or (kind is str and each.isascii())):
                break
        else:
            return value[:]
    elif value is None or kind is bool or (kind is str and value.isascii()) or (kind is float and isfinite(value)):
        return value
    try:
        copy = decode(encode(value))
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise TypeError(f"state cannot be stored, as it is not JSON: {error}") from None
    if copy != value and not _is_json(value):
        raise TypeError(f"state cannot be stored, as it is not JSON: {value!r:.80}")
    return copy


def _is_json(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_json(each) for key, each in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_json, value))
    return value is None or isinstance(value, str | int) or (isinstance(value, float) and isfinite(value))


def copy_of(value: Any) -> Any:
    if type(value) not in _MUTABLE:
        return value
    if type(value) is list and _MUTABLE.isdisjoint(map(type, value)):
        return value[:]
    return decode(encode(value))


def storable_text(text: str) -> str:
    """The text itself, so that a `Reason` stays one."""
    if not isinstance(text, str) or "\0" in text:
        raise TypeError(f"state cannot be stored: a key must be text without NUL, not {text!r:.80}")
    if not text.isascii():
        text.encode()  # half a surrogate pair must fail this call, not the commit
    return text


def storable_key(key: str) -> str:
    return key if type(key) is str and key.isascii() and "\0" not in key else str.__str__(storable_text(key))


def storable_time(moment: float | datetime) -> float:
    """Unix seconds, or `NEVER`."""
    if not isinstance(moment, datetime):
        if not moment >= 0:
            raise ValueError(f"{moment} is not a time")
        return float(moment) if moment < _LATEST else NEVER
    if moment.tzinfo is None:
        raise ValueError("a datetime needs a time zone; start from ctx.local_now")
    return storable_time(moment.timestamp())


def storable_events(events: Sequence[Event], locales: Locales) -> list[Event]:
    """Copies of events that a plugin has made, with the types that `Event` declares. Raises `TypeError`."""
    spoken = []
    for event in events:
        if not isinstance(event, Event):
            raise TypeError(f"expected an Event, not {type(event).__name__}")
        spoken.append(locales.spoken(event) if type(event.title) is Reason or type(event.body) is Reason else event)
    try:
        written = _encode_events(spoken)
        if b"\\u0000" in written and b"\\u0000" in written.replace(b"\\\\", b""):
            raise ValueError("text cannot hold a NUL character")
        copies = _decode_events(written)
        for event in copies:
            if not 0 <= (event.ends_at or 0) < _LATEST > (event.at or 0) >= 0:
                raise ValueError("a time is out of range")
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"the event cannot be stored: {error}") from None
    return copies


def looks_like_a_duration(moment: float, now: float) -> bool:
    return 0 < moment < _A_YEAR < now - _A_YEAR


class PluginState:
    """One namespace, as the `State` protocol."""

    __slots__ = ("_memory", "_space")

    def __init__(self, memory: Memory, space: str) -> None:
        self._memory, self._space = memory, space

    def get(self, key: str, default: Any = None) -> Any:
        value = self._memory.get(self._space, key, default)
        return copy_of(value) if type(value) in _MUTABLE and value is not default else value

    def set(self, key: str, value: Any, *, ttl: float = NEVER) -> None:
        memory, key = self._memory, storable_key(key)
        expires = (memory.now + float(ttl) if ttl < _LATEST else NEVER) if ttl > 0 else memory.now
        memory.undo.append((self._space, key, memory.put(self._space, key, storable(value), expires)))

    def delete(self, key: str) -> None:
        old = self._memory.delete(self._space, key)
        if old is not None:
            self._memory.undo.append((self._space, key, old))

    def items(self) -> list[tuple[str, Any]]:
        if self._space not in self._memory.spaces:
            return []
        return [(key, copy_of(value)) for key, value in self._memory.items(self._space)]

    def part(self, name: str) -> "PluginState":
        return PluginState(self._memory, f"{self._space}/{storable_key(name)}")
