"""What only a server needs of the settings: a port of its own for each listener, and a token for each caller."""

from collections.abc import Iterator
from itertools import combinations

from pydantic import SecretStr

from hushbell import Reason, Settings, SettingsError
from hushbell._config.config import Config
from hushbell._spec.event import OPERATOR
from hushbell._spec.options import found_in
from hushbell._spec.reason import lines, placed
from hushbell._spec.settings import split_address


def check_listeners(config: Config) -> None:
    """Raise `SettingsError` if a port or a token is used twice."""
    if mistakes := [*_tokens(config), *_ports(config.settings)]:
        raise SettingsError(lines(mistakes))


def tokens_in(config: Config) -> list[tuple[str, SecretStr]]:
    """Return each token with its place, or with its actor's name if it is not from the settings."""
    settings = config.settings
    places = {id(secret): place for place, secret in found_in(settings, SecretStr)}
    tokens = [(OPERATOR, settings.server.admin_token)]
    tokens += [(name, each.token) for name, each in (*settings.sources.items(), *config.actors.items())]
    return [(places.get(id(token), name), token) for name, token in tokens if token]


def _tokens(config: Config) -> Iterator[str]:
    owners: dict[SecretStr, str] = {}
    for place, token in tokens_in(config):
        if token in owners:
            yield placed(place, Reason("the same token as %(other)s; each needs its own", other=owners[token]))
        owners[token] = place


def _ports(settings: Settings) -> Iterator[str]:
    listeners = {"server.listen": settings.server.listen}
    listeners |= {f"inputs.{name}.listen": table.listen for name, table in settings.inputs.items() if table.listen}
    for (first, one), (second, other) in combinations(listeners.items(), 2):
        (host, port), (other_host, other_port) = split_address(one), split_address(other)
        overlap = host == other_host or ("0.0.0.0" in (host, other_host) and ":" not in host + other_host)
        if overlap and port == other_port != 0:
            taken = Reason("port %(port)s is taken by %(first)s; each needs its own", port=port, first=first)
            yield placed(second, taken)
