"""What a processor can decide about an alert or an event."""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec

from hushbell._spec.alert import Alert
from hushbell._spec.event import Event


class Pass(msgspec.Struct, frozen=True, gc=False):
    """Let the alert go on. A reason, if given, shows in `hushbell why`.

    With `quiet`, it skips the rest of the chain and is told without a sound.
    """

    reason: str = ""
    quiet: bool = False


class Hold(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """Tell nobody yet. It goes through the chain again at `until`, or when an alert in `on` closes or changes.

    With `channels`, only those channels wait until `until`, and the alert goes on.
    With `watching`, a change to the tags of an alert in `on` counts only if it is to one of those named.
    With `for_evidence`, it only waits to learn more, and so ends at the alert's deadline at the latest.
    """

    reason: str
    until: float | datetime | None = None
    on: Sequence[Alert] = ()
    channels: Collection[str] | None = None
    watching: Collection[str] | None = None
    for_evidence: bool = False


class Merge(msgspec.Struct, frozen=True, gc=False):
    """Count this event and tell nobody."""

    reason: str


class Drop(msgspec.Struct, frozen=True, gc=False):
    """Tell nobody, on purpose; this is audited. With `channels`, only those are left out."""

    reason: str
    channels: Collection[str] | None = None


Verdict = Pass | Hold | Merge | Drop


class Rewrite(msgspec.Struct, frozen=True, gc=False):
    """Go on with this event in place of the one that came. The reason is a line of the story."""

    event: Event
    reason: str = ""
