"""Adding up a key's firing time, so that flapping cannot hide."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self


class Firings(NamedTuple):
    """How often a key has fired, and for how long in all."""

    times: int = 0
    seconds: float = 0.0


class FiringTime(NamedTuple):
    """A key's ended firings since it last stayed recovered, and how many of them each channel has been told.

    A channel that is not in `told`, such as a renamed one, has been told none, so it errs towards ringing early.
    """

    total: Firings
    told: dict[str, Firings]

    @classmethod
    def read(cls, stored: Any) -> Self:
        total, told = stored or ((), {})
        return cls(Firings(*total), {channel: Firings(*each) for channel, each in told.items()})

    def untold(self, channel: str) -> Firings:
        told = self.told.get(channel, Firings())
        return Firings(self.total.times - told.times, self.total.seconds - told.seconds)

    def plus(self, seconds: float, told_on: Iterable[str]) -> "FiringTime":
        """With one more firing. The channels that were told of it start again from nothing."""
        total = Firings(self.total.times + 1, self.total.seconds + seconds)
        return FiringTime(total, self.told | dict.fromkeys(told_on, total))

    def stored(self) -> list[Any]:
        return [list(self.total), {channel: list(each) for channel, each in self.told.items()}]
