"""The time that the engine is given."""

import time

_SLEW = 0.9
_LONGEST_SLEW = 86400.0


class Clock:
    """The wall clock, except that after a step back it runs a tenth slow until the wall clock has caught up.

    So holds still end and retries still happen. A step back of more than a day is followed at once.
    """

    def __init__(self) -> None:
        self._last, self._tick = time.time(), time.monotonic()

    def now(self) -> float:
        wall, tick = time.time(), time.monotonic()
        steady = self._last + (tick - self._tick) * _SLEW
        self._last, self._tick = (steady if 0 < steady - wall < _LONGEST_SLEW else wall), tick
        return self._last
