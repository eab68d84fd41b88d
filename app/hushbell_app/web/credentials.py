"""Sign-in links and sessions: what they carry, and whether one still counts."""

import asyncio
import secrets
import time
from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from starlette.requests import Request

from hushbell import Actor, Refused
from hushbell_app import sign_ins
from hushbell_app.runtime.tokens import ADMINISTRATOR
from hushbell_app.web import signing

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service


@dataclass(frozen=True)
class Credential:
    """A link or a session, the administrator's unless it names a `person`.

    `removed_at` is when that name had last been removed as this was made, so a later removal ends it for good.
    In the same way, `restored_at` lets a restore end it: the backup does not know what was spent after it.
    """

    id: str
    person: str | None = None
    removed_at: float | None = None
    restored_at: float | None = None

    @classmethod
    def new(cls, hub: "Service", person: str | None = None, removed_at: float | None = None) -> "Credential":
        """Make one. It reads the store."""
        return cls(secrets.token_urlsafe(12), person, removed_at, hub.history.restored_at())

    def actor(self, hub: "Service") -> Actor | None:
        """Whom it stands for, with today's role; nobody once it is spent. It reads the store, not the writer."""
        if sign_ins.is_spent(hub.history, self.id) or self.restored_at != hub.history.restored_at():
            return None
        if self.person is None:
            return ADMINISTRATOR
        actor = hub.actors.get(self.person)
        is_same = actor and actor.person and sign_ins.removed_at(hub.history, self.person) == self.removed_at
        return actor if is_same else None

    async def spend(self, hub: "Service", actor: Actor, once: str | None = None) -> bool:
        """End it on every replica. Returns whether this was the call that did."""
        answer = await hub.act("sign_in_spend", {"digest": sign_ins.digest(self.id)}, by=actor.name, once=once)
        return bool(answer["first"])

    def session(self) -> "Credential":
        """The one session that a link opens, however often its form is sent."""
        return replace(self, id=sign_ins.digest(f"session {self.id}")[:24])


class Carrier(NamedTuple):
    """How credentials travel. The administrator's may last for less than the seal does."""

    seal: signing.Seal
    administrators: int

    def lifetime(self, person: str | None) -> int:
        return self.seal.lifetime if person else self.administrators

    def write(self, admin_token: str, credential: Credential, at: float | None = None) -> str:
        return self.seal.sign(admin_token, astuple(credential), at)

    def read(self, admin_token: str, signed: str) -> Credential | None:
        value, signed_by = self.seal.read_with_time(admin_token, signed)
        return Credential(*value) if value and time.time() < signed_by + self.lifetime(value[1]) else None


LINK = Carrier(signing.SIGN_IN, 15 * 60)
COOKIE = Carrier(signing.SESSION, signing.SESSION.lifetime)


def sign_in_link(service: "Service", url: str, credential: Credential | None = None, at: float | None = None) -> str:
    """An address under `url` that signs in once, by default as the administrator."""
    return f"{url}/sign-in?key={LINK.write(service.tokens.admin, credential or Credential.new(service), at)}"


async def issue_link(service: "Service", request: Request, person: str | None, by: str, secret: str = "") -> str:
    """A link for a person, which the audit records. The same `secret` gives the same link again.

    Only the administrator gets one for the administrator.
    """
    url = service.settings.server.public_url or str(request.base_url).rstrip("/")
    if person is not None:
        answer = await service.act("sign_in_link", {"person": person}, by=by, once=secret and sign_ins.digest(secret))
        made = await asyncio.to_thread(Credential.new, service, person, answer["removed_at"])
        return sign_in_link(service, url, replace(made, id=secret or made.id), answer["at"])
    if by != ADMINISTRATOR.name:
        raise Refused("name a person; only the admin token gets a link for the administrator")
    return await asyncio.to_thread(sign_in_link, service, url)
