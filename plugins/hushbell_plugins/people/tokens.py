"""`[tokens.NAME]`: tokens for programs, each with a role and a name to act under."""

from pydantic import Field

from hushbell import Actor, Directory, Options, Settings, hookimpl
from hushbell_plugins.people._names import AnyCaseRole, Token, check_names


class NamedToken(Options):
    token: Token
    role: AnyCaseRole = "viewer"


class TokenSettings(Settings):
    tokens: dict[str, NamedToken] = Field(default_factory=dict)


class TokenDirectory(Directory):
    name = "tokens"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tokens = settings.section(TokenSettings).tokens
        check_names("tokens", self._tokens)

    def actors(self) -> list[Actor]:
        return [Actor(name, each.role, token=each.token) for name, each in self._tokens.items()]


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [TokenSettings]


@hookimpl
def hushbell_directories() -> list[type[Directory]]:
    return [TokenDirectory]
