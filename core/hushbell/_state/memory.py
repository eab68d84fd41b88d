"""Durable values by namespace and key, held in memory, with a record of what changed."""

import heapq
import sys
from collections.abc import Iterable
from typing import Any

import msgspec

from hushbell._spec.times import NEVER
from hushbell._state.codec import encode
from hushbell._state.journal import StateRow
from hushbell._state.records import Item, Lane, Record, Words

_TYPES: dict[str, Any] = {"_outbox": Item, "_lanes": Lane, "_words": Words, "_delayed": Record}
_DECODERS = {name: msgspec.json.Decoder(shape).decode for name, shape in _TYPES.items()}
_decode = msgspec.json.Decoder().decode

Entry = tuple[Any, float]


def storable(value: Any) -> Any:
    """The value as it would come back from the store, so that a restart cannot change what a plugin sees."""
    if value is None or type(value) is bool or (type(value) is float and -NEVER < value < NEVER):
        return value
    if type(value) is list:
        for each in value:
            if type(each) is not int and not (type(each) is float and -NEVER < each < NEVER):
                break
        else:
            return value[:]
    try:
        copy = _decode(encode(value))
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
    return value is None or isinstance(value, str | int) or (isinstance(value, float) and -NEVER < value < NEVER)


class Memory:
    """A value that has been stored stays in its encoded form, a fraction of the size, until somebody reads it."""

    def __init__(self, rows: Iterable[StateRow], now: float) -> None:
        self.now = now
        self.spaces: dict[str, dict[str, Entry]] = {}
        self.undo: list[tuple[str, str, Entry | None]] = []
        self._dirty: dict[tuple[str, str], bool] = {}  # whether the store has a row
        self._expiring: dict[int, list[str]] = {}  # by minute: namespaces and keys, in turn
        self._minutes: list[int] = []
        for space, key, data, expires in rows:
            space = sys.intern(space)
            self.spaces.setdefault(space, {})[key] = (data, NEVER if expires is None else expires)
            if expires is not None:
                self._watch(space, key, expires)

    def get(self, space: str, key: str, default: Any = None) -> Any:
        entries = self.spaces.get(space)
        if not entries or (entry := entries.get(key)) is None or entry[1] <= self.now:
            return default
        value = entry[0]
        if type(value) is bytes:
            value = _DECODERS.get(space.partition("/")[0], _decode)(value)
            entries[key] = (value, entry[1])
        return value

    def items(self, space: str) -> list[tuple[str, Any]]:
        entries = self.spaces.get(space)
        return [(key, self.get(space, key)) for key in sorted(entries) if entries[key][1] > self.now] if entries else []

    def put(self, space: str, key: str, value: Any, expires: float = NEVER) -> Entry | None:
        entries = self.spaces.get(space)
        if entries is None:
            entries = self.spaces[space] = {}
        old = entries.get(key)
        entries[key] = (value, expires)
        self._dirty.setdefault((space, key), old is not None)
        if expires < (NEVER if old is None else old[1]):
            self._watch(space, key, expires)
        return old

    def delete(self, space: str, key: str) -> Entry | None:
        entries = self.spaces.get(space)
        old = entries.pop(key, None) if entries else None
        if old is not None:
            if not self._dirty.setdefault((space, key), True):
                del self._dirty[space, key]
            if not entries:
                del self.spaces[space]
        return old

    def roll_back(self) -> None:
        """Undo what plugins wrote since `undo` was cleared."""
        while self.undo:
            space, key, old = self.undo.pop()
            if old is None:
                self.delete(space, key)
            else:
                self.put(space, key, *old)

    def sweep(self) -> None:
        """Free some of what has expired. Reads ignore the rest."""
        for _ in range(10_000):
            if not self._minutes or self._minutes[0] * 60 > self.now:
                return
            names = self._expiring[self._minutes[0]]
            key, space = names.pop(), names.pop()
            if not names:
                del self._expiring[heapq.heappop(self._minutes)]
            _, expires = self.spaces.get(space, {}).get(key, (None, NEVER))
            if expires <= self.now:
                self.delete(space, key)
            elif expires != NEVER:
                self._watch(space, key, expires)

    def _watch(self, space: str, key: str, expires: float) -> None:
        minute = int(expires // 60) + 1
        names = self._expiring.get(minute)
        if names is None:
            names = self._expiring[minute] = []
            heapq.heappush(self._minutes, minute)
        names += (space, key)

    def take_changes(self) -> tuple[list[StateRow], list[tuple[str, str]]]:
        written: list[StateRow] = []
        forgotten = []
        for space, key in self._dirty:
            entries = self.spaces.get(space)
            if entries is None or (entry := entries.get(key)) is None:
                forgotten.append((space, key))
            else:
                value, expires = entry
                data = value if type(value) is bytes else encode(value)
                entries[key] = (data, expires)
                written.append((space, key, data, None if expires == NEVER else expires))
        self._dirty = {}
        return written, forgotten


class PluginState:
    """One namespace, as the `State` protocol."""

    __slots__ = ("_memory", "_space")

    def __init__(self, memory: Memory, space: str) -> None:
        self._memory, self._space = memory, space

    def get(self, key: str, default: Any = None) -> Any:
        return self._memory.get(self._space, key, default)

    def set(self, key: str, value: Any, *, ttl: float = NEVER) -> None:
        memory = self._memory
        old = memory.put(self._space, storable_key(key), storable(value), memory.now + ttl if ttl > 0 else memory.now)
        memory.undo.append((self._space, key, old))

    def delete(self, key: str) -> None:
        old = self._memory.delete(self._space, key)
        if old is not None:
            self._memory.undo.append((self._space, key, old))

    def items(self) -> list[tuple[str, Any]]:
        return self._memory.items(self._space)

    def part(self, name: str) -> "PluginState":
        return PluginState(self._memory, f"{self._space}/{storable_key(name)}")


def storable_key(key: str) -> str:
    if not isinstance(key, str) or "\0" in key:
        raise TypeError(f"state cannot be stored: a key must be text without NUL, not {key!r:.80}")
    if not key.isascii():
        key.encode()
    return key
