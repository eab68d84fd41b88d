"""Between the engine's values and the JSON in the store."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from hushbell._spec.reason import Reason, as_text, pack, unpack

T = TypeVar("T")
Answer = dict[str, Any]

encode = msgspec.json.Encoder(enc_hook=as_text).encode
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
    shapes = {"told": list, "remarks": dict}
    mappings = {name: each for name, each in value.items() if isinstance(each, dict)}
    leaked = {k for n, shape in shapes.items() for k, v in mappings.get(n, {}).items() if not isinstance(v, shape)}
    spoilt = ["told", "remarks", "notes", "added_tags"]
    if leaked & mappings.get("added_tags", {}).keys():
        spoilt.append("tags")
    return {
        name: {k: v for k, v in each.items() if k not in leaked}
        if name in spoilt and name in mappings
        else _mended(each)
        for name, each in value.items()
        if (name, each) != ("wait_until", None)
    }


def pack_answer(answer: Answer) -> Answer:
    """An action's answer as JSON that keeps the `Reason`s at its top."""
    reasons = {name: pack(value) for name, value in answer.items() if isinstance(value, Reason)}
    return {**answer, "_reasons": reasons} if reasons else answer


def unpack_answer(packed: Answer) -> Answer:
    reasons = packed.pop("_reasons", {})
    return packed | {name: unpack(value) for name, value in reasons.items()}
