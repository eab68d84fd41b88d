"""A plugin's view of durable values, and the checks that keep what it writes fit for the store."""

from datetime import datetime
from math import isfinite
from typing import Any

from hushbell._spec.times import NEVER
from hushbell._state.codec import decode, decode_json, encode, encode_json
from hushbell._state.memory import Memory

LATEST = 2.5e11  # anything later could not be written as a date
_MUTABLE = frozenset((list, dict))


def storable(value: Any, *, reasons: bool = False) -> Any:
    """Return a copy of the value as the store would give it back. With `reasons`, `copy_of` can restore those."""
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
        copy = decode(encode_json(value) if reasons else encode(value))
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
    return decode_json(encode(value))


def storable_text(text: str) -> str:
    """Return the text, still a `Reason` if it is one, or raise if the store cannot take it."""
    if not isinstance(text, str) or "\0" in text:
        raise TypeError(f"state cannot be stored: a key must be text without NUL, not {text!r:.80}")
    if not text.isascii():
        text.encode()  # half a surrogate pair must fail this call, not the commit
    return text


def storable_key(key: str) -> str:
    return key if type(key) is str and key.isascii() and "\0" not in key else str.__str__(storable_text(key))


def storable_time(moment: float | datetime) -> float:
    """Return a time as Unix seconds, or as `NEVER`."""
    if not isinstance(moment, datetime):
        if not moment >= 0:
            raise ValueError(f"{moment} is not a time")
        return float(moment) if moment < LATEST else NEVER
    if moment.tzinfo is None:
        raise ValueError("a datetime needs a time zone; start from ctx.local_now")
    return storable_time(moment.timestamp())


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
        expires = (memory.now + float(ttl) if ttl < LATEST else NEVER) if ttl > 0 else memory.now
        memory.undo.append((self._space, key, memory.put(self._space, key, storable(value, reasons=True), expires)))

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

    def rename(self, old: str, new: str) -> None:
        memory, part = self._memory, f"{self._space}/{old}"
        moves = [(self._space, old, self._space, storable_key(new))]
        moves += [(part, key, f"{self._space}/{new}", key) for key in memory.spaces.get(part, ())]
        for space, key, to_space, to_key in moves:
            if entry := memory.delete(space, key):
                memory.undo += (space, key, entry), (to_space, to_key, memory.put(to_space, to_key, *entry))
