"""Shaping a sender's values into the fields of an event."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from hushbell import Picture, Reason, Refused, parse_time, without_logins

Fields = dict[str, Any]

_SECRET = (
    r"password|passwd|passphrase|secret|token|credentials?|authorization|cookie|(?:api|access|private|routing).?key"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET}|(?:^|[_.-])(?:auth|pass|pwd))$", re.IGNORECASE)
_LONGEST_HEADLINE = 200
LONGEST_TEXT = 64_000  # An event keeps far less, so the rest need not be searched.


def text_of(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if isinstance(value, dict | list):
        raise Refused("%(field)s: expected text", field=name)
    return "" if value is None else str(value)


def text_at(value: Any, *path: str | int) -> str:
    """The text at a place deep in optional JSON, or "" if anything else is there."""
    for step in path:
        try:
            value = None if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            return ""
    return value if isinstance(value, str) else ""


def time_or_none(value: object) -> float | None:
    """A sender's time is only for the record, so an odd one is no reason to lose its event."""
    try:
        return parse_time(value)
    except Refused:
        return None


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def without_credentials(value: Any, depth: int = 20) -> Any:
    """JSON without the members that are named like secrets, and without the credentials in its addresses."""
    if isinstance(value, str):
        return without_logins(value[:LONGEST_TEXT] if len(value) > LONGEST_TEXT else value, tokens=True)
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return "…"
    if isinstance(value, list):
        return [without_credentials(each, depth - 1) for each in value]
    return {name: without_credentials(each, depth - 1) for name, each in value.items() if not is_secret(name)}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def storable(fields: Mapping[str, Any]) -> Fields:
    """An event's fields without credentials. A key that holds one becomes a digest, and so stays apart from others."""
    clean: Fields = without_credentials(dict(fields))
    key = fields.get("dedup_key")
    return clean if clean.get("dedup_key") == key else clean | {"dedup_key": digest(key)}


def headed(title: str, text: str) -> Fields:
    """A title and a body. Without a title, the text's first line stands in."""
    title, text = without_credentials(title.strip()), without_credentials(text.strip())
    if title:
        return {"title": title, "body": text}
    first, _, rest = text.partition("\n")
    if len(first) > _LONGEST_HEADLINE:
        return {"title": first[: _LONGEST_HEADLINE - 1] + "…", "body": text}
    return {"title": first.strip(), "body": rest.strip()}


def is_picture(data: bytes) -> bool:
    """By its start alone: whether it is too big is for the intake to say."""
    try:
        Picture.read(data[:32])
    except Refused:
        return False
    return True


def key_of(fields: Mapping[str, Any]) -> str:
    """A digest of all that a message says and shows."""
    upload = fields.get("upload")
    return digest({**fields, "upload": hashlib.sha256(upload).hexdigest()} if upload else fields)


def message(title: str, text: str, *, image: str = "", upload: bytes = b"", **more: Any) -> Fields:
    """A push message. Its key covers all that it says and shows, so only an exact repeat meets the same alert.

    It has no `source_ref`, by which `similar` and `cooldown` would make it wait behind a different message.
    """
    picture = {name: value for name, value in (("image", image), ("upload", upload)) if value}
    fields = without_credentials({**headed(title, text), **more, **picture})
    return {**fields, "kind": "message", "dedup_key": key_of(fields)}


def with_words(fields: Fields, words: Reason) -> Fields:
    """Fields in which Hushbell's own words, standing as the title or as the body's last line, are translatable."""
    text = fields["body"].removesuffix(f"\n{words}")
    if text != fields["body"]:
        return fields | {"body": Reason("%(text)s\n%(note)s", text=text, note=words)}
    return fields | {name: words for name in ("title", "body") if fields[name] == words}


def received(filename: str) -> Reason:
    """The title of a picture that came without words."""
    return Reason("Picture: %(name)s", name=filename) if filename else Reason("A picture")
