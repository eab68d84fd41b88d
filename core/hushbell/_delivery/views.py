"""What templates know about an alert."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from jinja2.runtime import Context

from hushbell._delivery.heard import HeardIndex
from hushbell._delivery.items import Item
from hushbell._spec.event import OWN_SOURCE, is_web_address
from hushbell._state.records import Record
from hushbell._state.world import World

MOST_NAMED = 10
_MOST_COMPARED, _MOST_TAGS, _LONGEST_TAG = 20, 3, 80
_REF = "@source_ref"
_OWN_TAGS = ("original_severity", "ai_severity_from")

View = dict[str, Any]


def one_line(text: str) -> str:
    return " ".join(text.split())


def runbook_of(alert: Record) -> str:
    address = alert.runbook or alert.tags.get("runbook_url", "")
    return address if address and is_web_address(address) else ""


@lru_cache(maxsize=256)
def _local(minute: float, zone: ZoneInfo) -> tuple[date, str]:
    local = datetime.fromtimestamp(minute * 60, zone)
    return local.date(), f"{local.hour:02}:{local.minute:02}"


def _value(alert: Record, name: str) -> str:
    """Return an alert's device, or a tag as its sender gave it."""
    if name == _REF:
        return alert.source_ref
    if name in alert.added_tags:
        return (alert.covered_tags or {}).get(name, "")
    return "" if name in _OWN_TAGS or (alert.enriched and name in alert.enriched.tags) else alert.tags.get(name, "")


def _distinction(alert: Record, others: list[Record]) -> tuple[str, ...]:
    """The fewest short tags that tell an alert from the others. Its device comes first."""
    names = [name for name in (_REF, *sorted(alert.tags)) if 0 < len(_value(alert, name)) <= _LONGEST_TAG]
    chosen: list[str] = []
    while others and names and len(chosen) < _MOST_TAGS:
        alike = {name: [other for other in others if _value(other, name) == _value(alert, name)] for name in names}
        best = min(names, key=lambda name: (len(alike[name]), name != _REF, " " in _value(alert, name)))
        if len(alike[best]) == len(others):
            break
        chosen.append(best)
        others = alike[best]
    return tuple(chosen)


class Viewer:
    """Alerts in one channel's language and zone."""

    def __init__(self, world: World, words: HeardIndex, channel: str) -> None:
        settings = world.config.settings
        own = settings.channels[channel]
        self._world, self._heard, self._channel = world, words, channel
        self.language = own.language or settings.language
        self._zone = own.timezone or settings.timezone
        self._templates = world.config.locales.environment(self.language)

    def fill(self, template: str, values: View) -> str:
        found = self._templates.get_template(template)
        context = Context(self._templates, {**found.globals, **values}, template, found.blocks)
        return "".join(found.root_render_func(context)).strip()

    def word(self, text: str) -> str:
        return str(self._world.config.locales.word(text, self.language))

    def clock(self, moment: float) -> str:
        day, time = _local(moment // 60, self._zone)
        return time if day == _local(self._world.now // 60, self._zone)[0] else f"{day} {time}"

    def title(self, alert: Record) -> str:
        title = alert.in_language(self.language).title
        if alert.source == OWN_SOURCE and self._world.config.locales.has(f"own/{alert.type}.j2"):
            return self.fill(f"own/{alert.type}.j2", {"ref": alert.source_ref, "title": title})
        return one_line(title)

    def view(self, item: Item, alert: Record, beside: Sequence[Record] = ()) -> View:
        """Return the values that templates get about an alert.

        `beside` are the notification's other alerts with the same title.
        """
        now, recovered = self._world.now, item.recovery
        holding = [] if recovered else self._world.alerts.held_on(alert)
        summaries = alert.enriched.summaries if alert.enriched and not recovered else ()
        closed_at = alert.closed_at if recovered or alert.state == "expired" else None
        opened = self.clock(alert.opened_at)
        view = {
            "id": alert.id,
            "source": alert.source,
            "source_ref": one_line(alert.source_ref),
            "type": alert.type,
            "dedup_key": alert.dedup_key,
            "kind": alert.kind,
            "title": self.title(alert),
            "body": alert.in_language(self.language).body.strip(),
            "url": alert.url,
            "runbook": runbook_of(alert),
            "tags": dict(alert.tags),
            "distinction": self._distinction(item, alert, beside),
            "severity": str(item.severity),
            "lowered_from": "" if recovered or not alert.enriched else alert.tags.get("ai_severity_from", ""),
            "count": alert.dedup_count - alert.superseded,
            "recovered": recovered,
            "by_hand": recovered and alert.resolved_by is not None,
            "unreported": recovered and alert.unreported,
            "unheard": recovered and not self._heard.firing_on(self._channel, item.key),
            "escalated": item.escalated,
            "rider": item.rider,
            "acknowledged_by": (alert.acknowledged_by or "operator") if alert.acknowledged else "",
            "acknowledged": self.clock(alert.acknowledged_at) if alert.acknowledged_at else "",
            "acknowledged_until": self.clock(alert.acknowledged_until) if alert.acknowledged_until else "",
            "silenced": alert.silenced,
            "held_until": self.clock(alert.held.until) if alert.held and alert.held.until else "",
            "opened": opened,
            "last_seen": opened if alert.last_seen == alert.opened_at else self.clock(alert.last_seen),
            "closed": self.clock(alert.closed_at) if alert.closed_at else "",
            "seconds": round((alert.closed_at or now) - alert.opened_at),
            "episodes": alert.episode,
            "first_opened": self.clock(alert.first_opened_at) if alert.first_opened_at else opened,
            "total_seconds": round((closed_at or now) - (alert.first_opened_at or alert.opened_at)),
            "gathering": one_line(alert.gathering.name) if alert.gathering else "",
            "holding": [self.title(other)[:80] for other in holding[:MOST_NAMED]] if holding else [],
            "holding_count": len(holding),
            "summaries": [
                {"text": text, "by_model": by_model} for tag, text, by_model in summaries if tag in ("", self.language)
            ],
            "remarked": dict(item.remarks),
        }
        view["remarks"] = [line for name in item.remarks if (line := self._remark(name, item, alert, view))]
        return view

    def failed(self, error: Exception, alert: Record | None) -> None:
        cause = self._world.config.redact(f"{type(error).__name__}: {error}")
        self._world.audit("template_failed", self._channel, cause, alert, language=self.language)

    def _remark(self, name: str, item: Item, alert: Record, view: View) -> str:
        """Fill a remark's template. One that fails, as after its plugin was removed, costs only its own line."""
        try:
            return self.fill(f"remarks/{name}.j2", {"alert": dict(view), **item.remarks[name]})
        except Exception as error:
            self.failed(error, alert)
            return ""

    def _distinction(self, item: Item, alert: Record, beside: Sequence[Record]) -> list[dict[str, str]]:
        """Return the tags that tell an alert from its namesakes. The item keeps their names for the recovery."""
        namesakes = (*islice(self._world.alerts.by_title.get(alert.title), _MOST_COMPARED), *beside[:_MOST_COMPARED])
        if others := [other for other in namesakes if other is not alert and other.key != alert.key]:
            item.distinction = _distinction(alert, others) or item.distinction
        if item.recovery and not item.distinction:
            item.distinction = self._heard.of(item.key).distinction
        if not item.distinction:
            return []
        pairs = ((name, _value(alert, name)) for name in item.distinction)
        return [{"name": "" if name == _REF else one_line(name), "value": one_line(v)} for name, v in pairs if v]
