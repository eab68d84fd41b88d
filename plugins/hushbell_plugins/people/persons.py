"""`[people.NAME]`: people, who act under their own names and may stand where a channel does."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from hushbell import (
    Actor,
    Alert,
    Context,
    Directory,
    Names,
    Options,
    Processor,
    Reason,
    Settings,
    hookimpl,
    unknown_name,
)
from hushbell_plugins.people._names import AnyCaseRole, Token, check_names
from hushbell_plugins.people._renames import follow_people

_ACCOUNTS = ("telegram", "slack", "matrix", "email")
Account = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


def _email(text: str) -> str:
    if text and not re.fullmatch(r"[^\s@]+@[^\s@]+", text.strip()):
        raise ValueError(Reason('expected an address such as "ana@example.org"'))
    return text.encode().lower().decode()


class Person(Options):
    channels: Names = ()
    escalate_to: Names = ()
    role: AnyCaseRole = "responder"
    token: Token | None = None
    telegram: Account = ""
    slack: Account = ""
    matrix: Account = ""
    email: Annotated[str, AfterValidator(_email)] = ""

    @property
    def accounts(self) -> dict[str, str]:
        return {kind: account for kind in _ACCOUNTS if (account := getattr(self, kind).strip())}


class PeopleSettings(Settings):
    people: dict[str, Person] = Field(default_factory=dict)


def people_in(settings: Settings) -> dict[str, Person]:
    """Nobody, if this plugin is left out."""
    return settings.people if isinstance(settings, PeopleSettings) else {}


class PeopleDirectory(Directory):
    name = "people"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._people = people_in(settings)
        check_names("people", self._people)
        owners: dict[tuple[str, str], str] = {}
        for name, person in self._people.items():
            self._check_channels(name, person)
            for chat, account in person.accounts.items():
                if (owner := owners.setdefault((chat, account), name)) != name:
                    raise ValueError(
                        Reason(
                            "people.%(name)s.%(chat)s: the same as that of %(owner)s; each needs their own",
                            name=name,
                            chat=chat,
                            owner=owner,
                        )
                    )

    def actors(self) -> list[Actor]:
        return [
            Actor(name, each.role, True, each.token, self._all_channels(each), each.accounts)
            for name, each in self._people.items()
        ]

    def names(self) -> dict[str, tuple[str, ...]]:
        return {name: person.channels for name, person in self._people.items()}

    def advice(self) -> list[str]:
        return [
            Reason("people.%(name)s has no channel, so no alert can ring this person", name=name)
            for name, person in self._people.items()
            if not self.settings.expand(person.channels)
        ]

    def _all_channels(self, person: Person) -> tuple[str, ...]:
        return tuple(self.settings.expand(person.channels + person.escalate_to))

    def _check_channels(self, name: str, person: Person) -> None:
        settings = self.settings
        known = {*settings.channels, *settings.groups, "default"}
        for key in ("channels", "escalate_to"):
            for each in getattr(person, key):
                if each not in known:
                    raise ValueError(unknown_name(Reason("channel or group"), each, known, f"people.{name}.{key}"))
        for each in person.channels:
            if each in settings.channels and settings.channels[each].paid:
                raise ValueError(
                    Reason(
                        'people.%(name)s.channels: "%(channel)s" is paid, and may only be in escalate_to',
                        name=name,
                        channel=each,
                    )
                )


class People(Processor):
    """Tells the core which channels an escalation adds for each person, and ends what a removed one had taken."""

    name = "people"

    @classmethod
    def is_idle(cls, own: object, config: Settings) -> bool:
        return not people_in(config)

    def on_start(self, ctx: Context[Any]) -> None:
        for name, person in people_in(ctx.config).items():
            ctx.point(name, person.channels, escalate_to=person.escalate_to)
        changes = follow_people(ctx)
        for old, new in changes.renamed.items():
            reason = Reason("%(old)s is now called %(new)s, and keeps its state", old=f"people.{old}", new=new)
            ctx.audit("settings_changed", reason)
        for alert in ctx.alerts if changes.removed else ():
            if alert.acknowledged_by in changes.removed:
                ctx.set_timer("removed", ctx.now, alert)  # by then, the rotas say who is on call

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        if alert and alert.acknowledged_by and alert.acknowledged_by not in ctx.actors:
            ctx.unacknowledge(alert, Reason("%(person)s is no longer in the settings", person=alert.acknowledged_by))
            ctx.summon(alert, ctx.route(alert))


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [PeopleSettings]


@hookimpl
def hushbell_directories() -> list[type[Directory]]:
    return [PeopleDirectory]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [People]
