"""Between the engine's values and the JSON in the store."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from hushbell._spec.reason import as_text, pack, unpack

T = TypeVar("T")
Answer = dict[str, Any]

_LEAKY = ("told", "remarks", "notes", "added_tags", "tags")

encode = msgspec.json.Encoder(enc_hook=as_text).encode
_REASON = "\x01reason"
_encode_reasons = msgspec.json.Encoder(enc_hook=lambda each: {_REASON: pack(each)} if as_text(each) else "").encode
decode = msgspec.json.Decoder().decode


def decoder(shape: type[T]) -> Callable[[bytes | str], T]:
    """Reads a stored value, and mends what the first release let plugins do to it. Raises `ValueError`."""
    strict = msgspec.json.Decoder(shape).decode

    def read(doc: bytes | str) -> T:
        try:
            return strict(doc)
        except msgspec.ValidationError:
            return msgspec.convert(_mended(decode(doc)), shape)

    return read


def _mended(value: Any) -> Any:
    """In 0.1 a tag written in place could leak into all of an alert's empty mappings, and a wait could be infinite."""
    if isinstance(value, list):
        return [_mended(each) for each in value]
    if not isinstance(value, dict):
        return value
    mappings = {name: value[name] for name in _LEAKY if isinstance(value.get(name), dict)}
    leaked = [
        pair for name in ("told", "remarks") for pair in mappings.get(name, {}).items() if isinstance(pair[1], str)
    ]
    cleaned = {name: dict(pair for pair in each.items() if pair not in leaked) for name, each in mappings.items()}
    return {name: _mended(each) for name, each in value.items() if (name, each) != ("wait_until", None)} | cleaned


def pack_answer(answer: Answer) -> Answer:
    """A copy of an action's answer as JSON that keeps its `Reason`s."""
    packed: Answer = decode(_encode_reasons(answer))
    return packed


def unpack_answer(packed: Any) -> Any:
    if type(packed) is list:
        return [unpack_answer(each) for each in packed]
    if type(packed) is not dict:
        return packed
    return unpack(packed[_REASON]) if _REASON in packed else {name: unpack_answer(v) for name, v in packed.items()}
