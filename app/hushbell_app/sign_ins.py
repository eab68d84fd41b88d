"""The table `[sign_in]`, and what the server remembers: spent links and sessions, and who has been removed.

Links and cookies are signed, so a valid one needs no record. This processor only records what makes one void.
"""

import hashlib
from contextlib import suppress
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from hushbell import Context, History, NotFound, Options, Processor, Reason, Settings, action, hookimpl
from hushbell_app.loopback import is_loopback

SESSION_LIFETIME = 30 * 86400
_REMEMBERED = 2 * SESSION_LIFETIME  # with room for a clock that is set back


def is_safe_address(url: object) -> bool:
    """Whether secrets may travel to an address: by https, or within this machine."""
    with suppress(ValueError):
        if isinstance(url, str) and (parts := urlsplit(url)).hostname:
            return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))
    return False


def _issuer(url: str) -> str:
    if not is_safe_address(url):
        raise ValueError(Reason('expected an address such as "https://id.example"; only loopback may use http'))
    return url.removesuffix("/.well-known/openid-configuration")


class OidcSettings(Options):
    issuer: Annotated[str, AfterValidator(_issuer)]
    client_id: str = Field(min_length=1)
    client_secret: SecretStr


class SignInTable(Options):
    oidc: OidcSettings | None = None


class SignInSettings(Settings):
    sign_in: SignInTable = Field(default_factory=SignInTable)

    @model_validator(mode="after")
    def _has_a_way_back(self) -> Self:
        if self.sign_in.oidc and not self.server.public_url:
            raise ValueError(Reason("sign_in.oidc needs server.public_url, to which the provider sends people back"))
        return self


def oidc_in(settings: Settings) -> OidcSettings | None:
    return settings.sign_in.oidc if isinstance(settings, SignInSettings) else None


class Who(Options):
    person: str


class Spending(Options):
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")


class SignIns(Processor):
    """The part `spent` holds digests. `people` holds those in the settings, and `removed` when each name last left."""

    name = "sign_in"

    def on_start(self, ctx: Context[Any]) -> None:
        people = ctx.state.part("people")
        before, now = dict(people.items()).keys(), {actor.name for actor in ctx.actors.values() if actor.person}
        for name in sorted(before - now):
            people.delete(name)
            ctx.state.part("removed").set(name, ctx.now)
        for name in sorted(now - before):
            people.set(name, True)

    @action("sign_in_link", Who)
    def link(self, request: Who, ctx: Context[Any]) -> dict[str, Any]:
        name, answer = request.person, _standing(request.person, ctx)
        ctx.audit("sign_in_link", Reason("%(actor)s made a sign-in link for %(name)s", actor=ctx.actor, name=name))
        return answer | {"at": ctx.now}

    @action("sign_in_sso", Who)
    def single_sign_on(self, request: Who, ctx: Context[Any]) -> dict[str, Any]:
        name, answer = request.person, _standing(request.person, ctx)
        ctx.audit("signed_in", Reason("%(name)s signed in through the provider", name=name), by=name)
        return answer

    @action("sign_in_spend", Spending)
    def spend(self, request: Spending, ctx: Context[Any]) -> dict[str, Any]:
        spent = ctx.state.part("spent")
        first = not spent.get(request.digest)
        spent.set(request.digest, True, ttl=_REMEMBERED)
        return {"first": first}


def _standing(name: str, ctx: Context[Any]) -> dict[str, Any]:
    """Return what a new link or session of a person must carry."""
    if not ctx.state.part("people").get(name):
        raise NotFound('there is no person "%(name)s" in the settings', name=name[:64])
    return {"removed_at": ctx.state.part("removed").get(name)}


def digest(id: str) -> str:
    return hashlib.sha256(id.encode()).hexdigest()


def is_spent(history: History, id: str) -> bool:
    return bool(history.state(SignIns.name, "spent", digest(id)))


def removed_at(history: History, person: str) -> float | None:
    """When someone of this name last left the settings."""
    return history.state(SignIns.name, "removed", person).get(person)


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [SignInSettings]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [SignIns]
