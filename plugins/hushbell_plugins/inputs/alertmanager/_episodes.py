"""Telling a late copy from news. An episode is one spell of firing, and its `startsAt` names it.

    firing 12:00 ... resolved 12:00 ... firing 12:00      a late copy of the firing
    firing 12:00 ... firing 12:30 ... resolved 12:00      a late copy of the earlier episode's recovery

A firing counts as a copy only for a while. An Alertmanager that loses touch with Prometheus resolves its alerts, and
they come back later with the start that they had.
"""

from typing import NamedTuple


class Episodes(NamedTuple):
    """The starts of an alert's latest episode and of the one before, and when the latest one's recovery arrived."""

    latest: float = 0
    earlier: float = 0
    recovered_at: float = 0

    def after_firing(self, start: float, now: float, copies_for: float) -> "Episodes | None":
        """What is known after this firing; `None` if it is a late copy."""
        if not self.recovered_at:
            return Episodes(start, self.latest) if start > self.latest else self
        if start in (self.latest, self.earlier) and 0 <= now - self.recovered_at < copies_for:
            return None
        return Episodes(start, self.latest if start > self.latest else 0)

    def after_recovery(self, start: float, end: float, now: float) -> "Episodes | None":
        """What is known after this recovery; `None` if it ends an episode that another has followed."""
        if self.recovered_at and start in (self.latest, self.earlier):
            return self
        if not self.recovered_at and start <= self.earlier and end <= self.latest:
            return None
        # Older Grafanas give a recovery a start of its own.
        return Episodes(start, self.latest if start > self.latest else self.earlier, now)
