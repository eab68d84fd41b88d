"""The specs of the plugins that run inside the engine. They do no I/O and read no clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from hushbell._spec import settings
from hushbell._spec.actor import Acted
from hushbell._spec.alert import Alert
from hushbell._spec.context import Context
from hushbell._spec.event import Event
from hushbell._spec.options import Options
from hushbell._spec.verdict import Pass, Rewrite, Verdict

F = TypeVar("F", bound=Callable[..., dict[str, Any]])


class ProcessorSettings(Options):
    """The table `[processors.NAME]`, which any rule can override."""

    enabled: bool = True

    def addressees(self) -> Sequence[str]:
        """The channels, groups and other names that these settings mention. An unknown one is an error at the start."""
        return ()


class Processor:
    """A gate or a noise algorithm. Override the methods you need; only one with `process` is in the chain.

    It stands in its `phase`, or right behind the processor named by `after`, or right ahead of `before`; with none
    of them, at the front. In the phase `label` it runs before the alert's rule is chosen.
    An instance is made anew at each start, so its attributes may only cache what `ctx.state` holds.
    With `observes_keep_alives` false, `observe` is spared the resends of a state. `read_event` gets only the events
    that were sent as a kind in `reads`.
    """

    name: ClassVar[str]
    phase: ClassVar[str | None] = None
    observes_keep_alives: ClassVar[bool] = True
    reads: ClassVar[tuple[str, ...]] = ("message", "sample", "state")
    after: ClassVar[str | None] = None
    before: ClassVar[str | None] = None
    Settings: ClassVar[type[ProcessorSettings]] = ProcessorSettings

    @classmethod
    def is_idle(cls, own: Any, config: settings.Settings) -> bool:
        """Whether its `own` settings give it nothing to do. If so in every rule, it is not called about alerts."""
        return False

    @classmethod
    def advice(cls, config: settings.Settings) -> Sequence[str]:
        """What `hushbell check` should point out in the settings, though it is no mistake."""
        return ()

    @classmethod
    def addressees(cls, config: settings.Settings) -> Mapping[str, Sequence[str]]:
        """By their place, the channels and names in settings tables of its own. An unknown one is an error."""
        return {}

    @classmethod
    def repeat_window(cls, own: Any) -> float:
        """For how many seconds after a message the same one again is a repeat. The longest answer counts."""
        return 0

    def read_event(self, event: Event, ctx: Context[Any]) -> Rewrite | None:
        """Change an event before it gets its key and its alert, or raise `Refused`. The store keeps it as sent."""
        return None

    def deadline_of(self, alert: Alert, ctx: Context[Any]) -> float | None:
        """Return when other processors' holds for evidence must end. The earliest answer counts."""
        return None

    def process(self, alert: Alert, ctx: Context[Any]) -> Verdict:
        """Decide whether the alert goes on."""
        return Pass()

    def observe(self, alert: Alert, ctx: Context[Any]) -> None:
        """See every event of an open alert before the chain does, even one that an earlier gate will stop."""

    def on_event(self, event: Event, ctx: Context[Any]) -> None:
        """See every event that is taken in, recoveries too, before it meets its alert."""

    def on_told(self, alert: Alert, ctx: Context[Any]) -> None:
        """The alert now counts as told on at least one channel. If that was a ring, its `rung_at` is now."""

    def on_hold(self, alert: Alert, ctx: Context[Any]) -> None:
        """A processor has begun to hold the alert; see `alert.held`."""

    def on_departure(self, channel: str, quiet: bool, ctx: Context[Any]) -> None:
        """A notification is about to leave on a channel. What this call reruns or releases goes in it too."""

    def refresh_notice(
        self, channel: str, template: str, values: dict[str, Any], ctx: Context[Any]
    ) -> dict[str, Any] | None:
        """Return the present values of its own `ctx.notify` that has waited for a channel, or `None` to withdraw it."""
        return values

    def on_action(self, acted: Acted, ctx: Context[Any]) -> None:
        """An action has been carried out."""

    def on_close(self, alert: Alert, ctx: Context[Any]) -> None:
        """The alert has recovered or expired; see `alert.state`."""

    def on_answer(self, alert: Alert, answer: Any, ctx: Context[Any]) -> None:
        """A task has answered this processor's `ctx.ask`, and the alert is still open."""

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        """A timer from `ctx.set_timer` is due."""

    def on_start(self, ctx: Context[Any]) -> None:
        """Memory has been rebuilt from the store, or the settings have been reloaded."""


def action(name: str, body: type[Options], *, button: str | None = None) -> Callable[[F], F]:
    """Make `method(self, request, ctx)` of a processor an action, for `Hub.act` and for replay lines.

    The method returns a JSON object, or raises `Refused`. With a `button`, best a `Reason`, every post that names a
    firing alert offers it: a press calls it with `alert_ids`, and shows the `text` of its answer.
    """

    def mark(method: F) -> F:
        method.hushbell_action = (name, body, button)  # type: ignore[attr-defined]
        return method

    return mark


class Identity(ABC):
    """Decides which events of a source are one alert. A source picks it with `identity = NAME`."""

    name: ClassVar[str]

    @classmethod
    def claims(cls, source: str, config: settings.Settings) -> bool:
        """Whether it takes a source that the settings do not list."""
        return False

    @abstractmethod
    def identify(self, event: Event, ctx: Context[Any]) -> Event:
        """Return the event with its `dedup_key` set, or raise `Refused`, which keeps this call's effects."""
