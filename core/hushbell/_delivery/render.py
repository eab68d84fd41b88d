"""From a channel's items to one notification that fits the channel."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from hushbell._delivery.outbox import Outbox
from hushbell._spec.event import OWN_SOURCE, Severity
from hushbell._spec.notification import Mention, Notification
from hushbell._state.records import Item, Record
from hushbell._state.routing import as_shown
from hushbell._state.world import World

READABLE = 4000  # characters, where the channel sets no limit
MOST_LISTED = 50
MOST_NAMED = 10

View = dict[str, Any]


def _one_line(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=256)
def _local(minute: float, zone: ZoneInfo) -> tuple[str, str]:
    local = datetime.fromtimestamp(minute * 60, zone)
    return f"{local:%Y-%m-%d}", f"{local:%H:%M}"


class _Room:
    """Measures text as one channel does."""

    def __init__(self, in_bytes: bool) -> None:
        self.size: Callable[[str], int] = (lambda text: len(text.encode())) if in_bytes else len

    def cut(self, text: str, limit: int) -> str:
        if self.size(text) <= limit:
            return text
        length = bisect_left(range(len(text)), True, key=lambda n: self.size(text[: n + 1] + "…") > limit)
        return text[:length] + "…" if length else ""


class _Page:
    """One notification being written."""

    def __init__(self, world: World, outbox: Outbox, channel: str) -> None:
        settings = world.config.settings
        own = settings.channels[channel]
        self._world, self._outbox, self._channel = world, outbox, channel
        self.language = own.language or settings.language
        self._zone = own.timezone or settings.timezone
        self._today = _local(world.now // 60, self._zone)[0]
        self._templates = world.config.locales.environment(self.language)
        self.limits = world.config.channels[channel].limits
        self.room = _Room(self.limits.in_bytes)
        self.link = settings.server.public_url or f"http://{settings.server.listen}"

    def fill(self, template: str, values: Mapping[str, Any]) -> str:
        return self._templates.get_template(template).render(values).strip()

    def clock(self, moment: float) -> str:
        day, time = _local(moment // 60, self._zone)
        return time if day == self._today else f"{day} {time}"

    def view(self, item: Item, alert: Record) -> View:
        title = _one_line(alert.title)
        if alert.source == OWN_SOURCE and self._world.config.locales.has(f"own/{alert.type}.j2"):
            title = self.fill(f"own/{alert.type}.j2", {"ref": alert.source_ref})
        holding = [] if item.recovery else self._world.alerts.held_on(alert)
        summaries = alert.enriched.summaries if alert.enriched and not item.recovery else ()
        view = {
            "id": alert.id,
            "source": alert.source,
            "source_ref": _one_line(alert.source_ref),
            "type": alert.type,
            "dedup_key": alert.dedup_key,
            "kind": alert.kind,
            "title": title,
            "body": alert.body.strip(),
            "url": alert.url,
            "tags": dict(alert.tags),
            "severity": str(item.severity),
            "lowered_from": "" if item.recovery or not alert.enriched else alert.tags.get("ai_severity_from", ""),
            "count": alert.dedup_count,
            "recovered": item.recovery,
            "unheard": item.recovery and not self._outbox.words.firing_on(self._channel, item.key),
            "escalated": item.escalated,
            "opened": self.clock(alert.opened_at),
            "last_seen": self.clock(alert.last_seen),
            "closed": self.clock(alert.closed_at) if alert.closed_at else "",
            "seconds": round((alert.closed_at or self._world.now) - alert.opened_at),
            "gathering": _one_line(alert.gathering.name) if alert.gathering else "",
            "holding": [_one_line(other.title)[:80] for other in holding[:MOST_NAMED]],
            "holding_count": len(holding),
            "summaries": [
                {"text": text, "by_model": by_model} for tag, text, by_model in summaries if tag in ("", self.language)
            ],
        }
        remarks = [self.fill(f"remarks/{name}.j2", {"alert": view, **values}) for name, values in item.remarks.items()]
        return view | {"remarks": remarks}

    def write(self, items: list[Item], alerts: list[Record]) -> tuple[str, str]:
        def gathering(pair: tuple[Item, Record]) -> str:
            return pair[1].gathering.id if pair[1].gathering else ""

        pairs = list(zip(items, alerts, strict=True))
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: (pair[0].recovery, -pair[0].severity, gathering(pair)))
        views = [self.view(*pair) for pair in pairs[:MOST_LISTED]]
        recovered = sum(item.recovery for item in items)
        names = {gathering(pair) for pair in pairs}
        values = {
            "severity": str(pairs[0][0].severity),
            "escalated": any(item.escalated for item in items),
            "firing": len(items) - recovered,
            "resolved": recovered,
            "gathering": views[0]["gathering"] if len(names) == 1 else "",
            "link": self.link,
        }
        if len(items) == 1:
            title = self.fit_title(self.fill("title.j2", values | {"alert": views[0]}))
            return title, self._one(values, views[0], self.body_room(title))
        title = self.fit_title(self.fill("digest_title.j2", values | {"alerts": views}))
        return title, self._several(values, views, len(items), self.body_room(title))

    def fit_title(self, title: str) -> str:
        return self.room.cut(_one_line(title), self.limits.title or min(250, (self.limits.body or READABLE) * 2 // 3))

    def body_room(self, title: str) -> int:
        shared = 0 if self.limits.title else self.room.size(title) + 2
        return min((self.limits.body or 4 * READABLE) - shared, 4 * READABLE)

    def _one(self, values: View, view: View, room: int) -> str:
        body = self.fill("body.j2", values | {"alert": view})
        excess = self.room.size(body) - room
        if excess > 0 and view["summaries"]:
            return self._one(values, view | {"summaries": []}, room)
        if excess > 0:
            shorter = self.room.cut(view["body"], self.room.size(view["body"]) - excess)
            body = self.fill("body.j2", values | {"alert": view | {"body": shorter}})
        return self.room.cut(body, room)

    def _several(self, values: View, views: list[View], total: int, room: int) -> str:
        def listing(count: int) -> str:
            sections = [
                {"recovered": recovered, "gathering": name, "alerts": list(members)}
                for (recovered, name), members in groupby(views[:count], lambda v: (v["recovered"], v["gathering"]))
            ]
            return self.fill("digest_body.j2", values | {"sections": sections, "more": total - count})

        def too_long(text: str) -> bool:
            return self.room.size(text) > room or len(text) > READABLE

        body = listing(len(views))
        if too_long(body):
            views = [view | {"summaries": []} for view in views]
            body = listing(bisect_left(range(len(views)), True, key=lambda count: too_long(listing(count + 1))))
        return self.room.cut(body, room)

    def plain(self, items: list[Item], alerts: list[Record], *, bare: bool) -> tuple[str, str]:
        """Needs no template. `bare` leaves out every word of the senders'."""
        lines = [
            f"{'Recovered' if item.recovery else str(item.severity).upper()}: "
            + (f"alert {alert.id}" if bare else _one_line(alert.title))
            for item, alert in zip(items[:MOST_LISTED], alerts, strict=False)
        ]
        if len(items) == 1:
            title, body = lines[0], f"{'' if bare else alerts[0].body}\n{self.clock(alerts[0].last_seen)}".strip()
        else:
            more = [f"and {len(items) - len(lines)} more"] if len(items) > len(lines) else []
            title, body = f"{len(items)} alerts", "\n".join(lines + more)
        title = self.fit_title(title)
        return title, self.room.cut(body, min(self.body_room(title), 1000))


class Renderer:
    def __init__(self, world: World, outbox: Outbox) -> None:
        self._world, self._outbox = world, outbox

    def render(self, channel: str, notification_id: str, items: list[Item]) -> Notification:
        page = _Page(self._world, self._outbox, channel)
        alerts = [as_shown(self._outbox.alert_of(item)) for item in items]
        rejections = items[0].rejections
        text = None
        if not rejections:
            try:
                text = page.write(items, alerts)
                if not text[0]:
                    raise ValueError("the title is empty")
            except Exception as error:
                text, cause = None, self._world.config.redact(f"{type(error).__name__}: {error}")
                self._world.audit("template_failed", channel, cause, alerts[0], language=page.language)
        title, body = text or page.plain(items, alerts, bare=rejections > 1)
        tags = dict(alerts[0].tags)
        for alert in alerts[1:]:
            if not tags.items() <= alert.tags.items():
                tags = {name: value for name, value in tags.items() if alert.tags.get(name) == value}
        return Notification(
            id=notification_id,
            at=self._world.now,
            channel=channel,
            severity=max(item.severity for item in [each for each in items if not each.recovery] or items),
            title=title,
            body=body or title,
            alerts=tuple(map(_mention, items, alerts)),
            escalated=any(item.escalated for item in items),
            tags=tags,
            url=alerts[0].url if len(items) == 1 and not rejections and _is_web(alerts[0].url) else "",
            plain=bool(rejections),
        )

    def test_message(self, channel: str, notification_id: str) -> Notification:
        page = _Page(self._world, self._outbox, channel)
        try:
            title, _, body = page.fill("test.j2", {"channel": channel}).partition("\n")
        except Exception:
            title, body = "Hushbell test", ""
        now, info = self._world.now, Severity.INFO
        return Notification(id=notification_id, at=now, channel=channel, severity=info, title=title, body=body or title)


def _is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://")) and url.isprintable()


def _mention(item: Item, alert: Record) -> Mention:
    state: Any = "resolved" if item.recovery else "firing"
    return Mention(alert.id, alert.source, alert.dedup_key, state, alert.dedup_count, item.severity, alert.title)
