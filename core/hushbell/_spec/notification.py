"""Notifications, and how an attempt to send one can end."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from hushbell._spec.event import Severity
from hushbell._spec.times import format_time


class Mention(msgspec.Struct, frozen=True, gc=False):
    """One alert that a notification speaks of."""

    id: str
    source: str
    dedup_key: str
    state: Literal["firing", "resolved"]
    dedup_count: int
    severity: Severity
    title: str


class Link(msgspec.Struct, frozen=True, gc=False):
    """An address that acts on the alert. Channels with buttons show it as one."""

    label: str
    url: str


class Notification(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One rendered message for one channel. `title` and `body` are plain text and hold senders' words."""

    id: str
    at: float
    channel: str
    severity: Severity
    title: str
    body: str
    alerts: tuple[Mention, ...] = ()
    escalated: bool = False
    tags: Mapping[str, str] = {}
    url: str = ""
    links: tuple[Link, ...] = ()
    plain: bool = False

    @property
    def firing(self) -> list[str]:
        """The keys that it reports as firing."""
        return [alert.dedup_key for alert in self.alerts if alert.state == "firing"]

    @property
    def resolved(self) -> list[str]:
        """The keys that it reports as recovered."""
        return [alert.dedup_key for alert in self.alerts if alert.state == "resolved"]

    def to_json(self) -> dict[str, Any]:
        """The object that the webhook channel posts."""
        return {
            "id": self.id,
            "at": format_time(self.at),
            "channel": self.channel,
            "severity": str(self.severity),
            "escalated": self.escalated,
            "firing": self.firing,
            "resolved": self.resolved,
            "title": self.title,
            "body": self.body,
            "tags": dict(self.tags),
            "url": self.url,
            "links": msgspec.to_builtins(list(self.links)),
            "alerts": [msgspec.structs.asdict(alert) | {"severity": str(alert.severity)} for alert in self.alerts],
        }


class Sent(msgspec.Struct, frozen=True):
    """The provider took the notification."""

    detail: str = ""


class Retry(msgspec.Struct, frozen=True):
    """A temporary failure. `after` is the provider's Retry-After; `unsure` means that it may have arrived."""

    detail: str
    after: float | None = None
    unsure: bool = False


class Broken(msgspec.Struct, frozen=True):
    """A failure that needs an operator, such as a wrong token. The channel is marked down at once."""

    detail: str


class Rejected(msgspec.Struct, frozen=True):
    """The provider refused this content. It is retried in plain form, and blocks no other notification."""

    detail: str


Outcome = Sent | Retry | Broken | Rejected
