"""Keeping the settings' secrets out of texts, alerts' tags, and the stored marks by which a rename is detected."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from pydantic import BaseModel, SecretStr

from hushbell._spec.channel import ChannelSettings, Limiter
from hushbell._spec.match import Match
from hushbell._spec.options import found_in
from hushbell._spec.reason import cleaned
from hushbell._spec.settings import Settings
from hushbell._spec.text import without_logins

SHORTEST_SECRET = 4


class Secrets:
    """Every `SecretStr` in some settings, and the values that were `looked_up` in variables and files."""

    def __init__(self, settings: BaseModel, looked_up: Collection[str] = ()) -> None:
        every = {*looked_up, *(secret.get_secret_value() for _, secret in found_in(settings, SecretStr))}
        self._secrets = sorted((each for each in every if len(each) >= SHORTEST_SECRET), key=len, reverse=True)

    def scrub(self, text: str) -> str:
        """Return the text without the secrets, and without passwords in addresses."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return without_logins(text, "***@")

    def redact(self, text: str) -> str:
        """Make text from a plugin or a library fit for the store. A `Reason` stays one."""
        return cleaned(text, lambda each: self.scrub(each).encode(errors="replace").decode().replace("\0", "")[:2000])


def hide_tags(settings: Settings, secrets: Collection[str], others: object) -> list[str]:
    """Replace secret values of sources' and rules' tags by stand-ins, and return their places.

    Matches in the settings and in `others` go by the real values.
    """
    tables = {f"sources.{name}": source.tags for name, source in settings.sources.items()}
    tables |= {f"rules[{number}]": rule.tags for number, rule in enumerate(settings.rules)}
    places, real = [], {}
    for place, tags in tables.items():
        for name, value in tags.items():
            if value in secrets and len(value) >= SHORTEST_SECRET:
                tags[name] = f"***{mark(value)}"
                real[tags[name]] = value
                places.append(f"{place}.tags.{name}")
    for _, match in found_in([settings, others], Match) if real else ():
        for pattern in match.tags.values():
            pattern.see_through(real)
    return places


def _revealed(value: object) -> object:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, BaseModel | Mapping):
        return {name: _revealed(each) for name, each in (value.items() if isinstance(value, Mapping) else value)}
    return [_revealed(each) for each in value] if isinstance(value, list | tuple) else value


@lru_cache(maxsize=4096)
def mark(text: str) -> str:
    """Return a short, slow hash that detects a rename without storing the secret."""
    return hashlib.pbkdf2_hmac("sha256", text.encode(errors="replace"), b"hushbell names", 2000).hex()[:8]


def fingerprints(settings: Settings, limiters: Iterable[Limiter]) -> dict[str, dict[str, str]]:
    """Hash each channel's `url`, or else its type and own keys, and each source's token."""
    common = {*ChannelSettings.model_fields, *(key for limiter in limiters for key in limiter.Settings.model_fields)}

    def place(channel: ChannelSettings) -> object:
        own = {key: value for key, value in channel if key not in common}
        return _revealed(own.get("url") or {"type": channel.type, **own})

    return {
        "channels": {name: mark(repr(place(channel))) for name, channel in settings.channels.items()},
        "sources": {name: mark(s.token.get_secret_value()) for name, s in settings.sources.items() if s.token},
    }
