"""The identity `none`: every event is an alert of its own."""

from typing import Any

from hushbell import NEVER, Context, Event, Identity, hookimpl


class NoIdentity(Identity):
    name = "none"

    def identify(self, event: Event, ctx: Context[Any]) -> Event:
        if event.resolved:
            return event
        number = ctx.state.get(event.source, 0) + 1
        ctx.state.set(event.source, number, ttl=NEVER)
        # No second point can reach this alert, so as a sample it would only wait.
        kind = "state" if event.kind == "sample" else event.kind
        return event.replace(dedup_key=f"{event.source}/{number}", kind=kind)


@hookimpl
def hushbell_identities() -> list[type[Identity]]:
    return [NoIdentity]
