"""Reading what has been stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from hushbell._spec.alert import Alert

T = TypeVar("T")
Row = dict[str, Any]


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a listing, newest first. Pass `next` as `cursor` to go on."""

    items: Sequence[T]
    next: str | None


class History(Protocol):
    """Reads of the store. They block, so call them from a thread (`asyncio.to_thread`) in a route or a task.

    Listings take `limit`, `cursor`, `order="oldest"`, `since` and `until` (Unix seconds), and the filters below.
    """

    def alerts(self, **filters: Any) -> Page[Alert]:
        """Filters: `state` (also `closed`), `source`, `dedup_key`, `severity`, `rule`, `held_by`, `feedback`, `q`."""

    def events(self, **filters: Any) -> Page[Row]:
        """Filters: `source`, `alert_id`, `dedup_key`, `verdict`, `by`."""

    def notifications(self, **filters: Any) -> Page[Row]:
        """Filters: `channel`, `alert_id`, `status`."""

    def audit(self, **filters: Any) -> Page[Row]:
        """Filters: `kind`, `by`, `alert_id`."""

    def story(self, alert_id: str) -> Row | None:
        """An alert with its events, its audit entries, its notifications and what is pending."""

    def tallies(self, since: float, until: float) -> list[Row]:
        """Counts of events by `source`, `rule`, `verdict` and `by`, over the whole hours that the period touches."""

    def feedback(self, limit: int = 5000) -> list[Row]:
        """The latest alerts that operators marked `false_alarm` or `real`. Marks outlast the history."""

    def state(self, processor: str, part: str | None = None) -> dict[str, Any]:
        """A processor's stored state, or one part of it."""
