"""What the server remembers about signing in: the links and sessions that are spent, and who has been removed.

Links and cookies are signed, so a valid one needs no record. This processor only records what makes one void.
"""

import hashlib
from typing import Any

from pydantic import Field

from hushbell import Context, History, NotFound, Options, Processor, Reason, action, hookimpl

SESSION_LIFETIME = 30 * 86400
_REMEMBERED = 2 * SESSION_LIFETIME  # with room for a clock that is set back


class LinkFor(Options):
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

    @action("sign_in_link", LinkFor)
    def link(self, request: LinkFor, ctx: Context[Any]) -> dict[str, Any]:
        name = request.person
        if not ctx.state.part("people").get(name):
            raise NotFound(Reason('there is no person "%(name)s" in the settings', name=name[:64]))
        ctx.audit("sign_in_link", Reason("%(actor)s made a sign-in link for %(name)s", actor=ctx.actor, name=name))
        return {"removed_at": ctx.state.part("removed").get(name)}

    @action("sign_in_spend", Spending)
    def spend(self, request: Spending, ctx: Context[Any]) -> dict[str, Any]:
        spent = ctx.state.part("spent")
        first = not spent.get(request.digest)
        spent.set(request.digest, True, ttl=_REMEMBERED)
        return {"first": first}


def digest(id: str) -> str:
    return hashlib.sha256(id.encode()).hexdigest()


def is_spent(history: History, id: str) -> bool:
    return bool(history.state(SignIns.name, "spent", digest(id)))


def removed_at(history: History, person: str) -> float | None:
    """When someone of this name last left the settings."""
    return history.state(SignIns.name, "removed", person).get(person)


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [SignIns]
