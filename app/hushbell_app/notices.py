"""What `serve`, `check` and `plugins` point out about settings that are valid."""

from hushbell._config.config import Config
from hushbell_app.cli import settle_commands
from hushbell_app.http.addresses import settle_addresses


def notices(config: Config) -> list[str]:
    """The core's advice, and the clashes among routes, pages and commands."""
    return [*config.advice(), *settle_addresses(config.registry)[1], *settle_commands(config.registry)[1]]
