"""Channels that speak a provider's own protocol, so that they can edit posts, show pictures and take presses."""

from contextlib import suppress
from importlib import import_module

PLUGINS: list[str] = ["ntfy", "telegram", "slack", "discord", "matrix", "pagerduty"]


def native_type(url: str) -> str | None:
    """The `type` that can honour all of an Apprise URL, if there is one."""
    for name in PLUGINS:
        for channel in import_module(f".{name}", __name__).hushbell_channels():
            with suppress(ValueError):
                return str(channel(channel.Settings(url=url)).name)
    return None
