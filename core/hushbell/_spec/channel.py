"""The specs of channels and of the limiters in front of them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator
from pydantic_core import core_schema

from hushbell._spec.event import Severity
from hushbell._spec.notification import Notification, Outcome
from hushbell._spec.options import Options, Zone, fold_case
from hushbell._spec.reason import Reason
from hushbell._spec.state import State
from hushbell._spec.times import format_duration, parse_duration


@dataclass(frozen=True)
class Rate:
    """`count` sends in `period` seconds; in settings, `"20/1m"`."""

    count: int
    period: float

    def __str__(self) -> str:
        return f"{self.count}/{format_duration(self.period)}"

    @classmethod
    def parse(cls, text: object) -> "Rate":
        """Read `"20/1m"` or `"20/m"`."""
        parts = re.fullmatch(r"\s*([1-9]\d{0,8})\s*/\s*(\S+)\s*", str(text))
        period = parts and parse_duration(parts[2] if parts[2][0].isdigit() else f"1{parts[2]}")
        if not parts or not period:
            raise ValueError(Reason('expected a rate such as "20/1m"'))
        return cls(int(parts[1]), period)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.parse, serialization=core_schema.to_string_ser_schema())


@dataclass(frozen=True)
class Limits:
    """What a provider accepts. Lengths count characters, or UTF-8 bytes if `in_bytes`.

    A `title` of 0 means that the provider has no title, so title and body share the body's room.
    """

    rate: Rate | None = None
    title: int = 250
    body: int | None = None
    in_bytes: bool = False


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """What a channel can do beyond posting text. One that declares nothing gets a new message for each notification.

    - `edit`: it replaces the post in `Notification.edits`, so acknowledgements and recoveries need no new one.
    - `thread`: it posts under `Notification.thread`.
    - `silent`: it makes no sound for a `quiet` notification.
    - `picture`: it shows `Notification.picture`.
    - `buttons`: its `listen_for_presses` takes presses of `Notification.buttons`.
    - `one_alert`: it takes no digests.
    - `updates`: without `edit`, it hears of an acknowledgement in a quiet notification.
    """

    edit: bool = False
    thread: bool = False
    silent: bool = False
    picture: bool = False
    buttons: bool = False
    one_alert: bool = False
    updates: bool = False


def _language_tag(text: str) -> str:
    language, *rest = re.split("[-_]", text.strip())
    return "-".join([language.lower(), *(part.upper() if len(part) == 2 else part.title() for part in rest)])


Language = Annotated[str, AfterValidator(_language_tag)]


class ChannelSettings(Options):
    """What every `[channels.NAME]` table takes. Channels and limiters subclass it to add keys."""

    type: str = "apprise"
    language: Language | None = None
    timezone: Zone | None = None
    min_severity: Severity = Severity.INFO
    fallback: str | None = None
    paid: bool = False
    style: Annotated[Literal["full", "plain"], BeforeValidator(fold_case)] = "full"


C = TypeVar("C", bound=ChannelSettings)


class Channel(ABC, Generic[C]):
    """Sends notifications somewhere. `name` is the `type` that settings give.

    The constructor does no I/O, since `check` and `replay` call it too; it raises `ValueError` for bad settings.
    With `without_type`, it also takes any table that gives no `type` and that it can use, with these defaults.
    """

    name: ClassVar[str]
    Settings: ClassVar[type[ChannelSettings]] = ChannelSettings
    without_type: ClassVar[Mapping[str, Any] | None] = None

    def __init__(self, settings: C) -> None:
        self.settings = settings

    @property
    def limits(self) -> Limits:
        """The provider's rate and length limits."""
        return Limits()

    @property
    def abilities(self) -> Abilities:
        """What it can do with its settings."""
        return Abilities()

    @property
    def advice(self) -> Sequence[str]:
        """What `hushbell check` should point out in its settings, though it is no mistake."""
        return ()

    async def listen_for_presses(self, line: Any) -> None:
        """Hand presses to a `Line` until cancelled. It runs where the writer does, and starts again if it raises."""

    @abstractmethod
    def send(self, notification: Notification) -> Outcome:
        """Try once, with a timeout, and say how it ended. Called from the channel's own thread, one at a time."""

    def close(self) -> None:
        """Release connections, at shutdown or when the settings are reloaded."""


@dataclass(frozen=True)
class Pause:
    """A limiter's answer that the channel must wait.

    With `alarm`, an alert of that type is open for as long, and the channel's fallback is used.
    """

    until: float | datetime
    reason: str
    alarm: str | None = None


@dataclass(frozen=True)
class LimiterContext(Generic[C]):
    """One channel as a limiter sees it. `state` is durable and belongs to this limiter and channel.

    `editing` means that the attempt would only edit a post. A pause then delays edits alone.
    """

    now: float
    local_now: datetime
    settings: C
    limits: Limits
    state: State
    editing: bool = False


class Limiter(ABC):
    """Decides when a channel may send. It does no I/O. Its `Settings` keys join every channel's."""

    name: ClassVar[str]
    Settings: ClassVar[type[ChannelSettings]] = ChannelSettings

    def applies(self, settings: Any, limits: Limits) -> bool:
        """Whether it has anything to do on a channel."""
        return True

    @abstractmethod
    def check(self, ctx: LimiterContext[Any]) -> Pause | None:
        """Return why the channel must wait, or `None`. It is asked before each attempt."""

    @abstractmethod
    def count(self, ctx: LimiterContext[Any], sends: int) -> None:
        """Count a send: 1 as an attempt starts, and -1 if it surely did not arrive."""

    def status(self, ctx: LimiterContext[Any]) -> dict[str, int]:
        """Figures for `hushbell channels`."""
        return {}
