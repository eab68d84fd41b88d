"""What an event does to its alert: it opens one, or brings new words, tags and severity."""

from sys import intern

from hushbell._alerts.acknowledgements import Acknowledgements
from hushbell._alerts.recoveries import Recoveries
from hushbell._delivery.outbox import Outbox
from hushbell._spec.event import Event
from hushbell._spec.frozen import NOTHING, freeze
from hushbell._spec.reason import Reason
from hushbell._spec.text import gist
from hushbell._state.records import Record, interned
from hushbell._state.world import Cause, World


class Absorber:
    def __init__(self, world: World, outbox: Outbox, recoveries: Recoveries, acks: Acknowledgements) -> None:
        self._world, self._outbox, self._recoveries, self._acknowledgements = world, outbox, recoveries, acks

    def open(self, event: Event, digest: str) -> tuple[Record, Record | None]:
        """Open an alert. Return it with the closed one whose problem it continues, if any."""
        world, recoveries = self._world, self._recoveries
        number = world.count("alert")
        key = event.source, event.dedup_key, number if digest else 0
        earlier, expected = recoveries.cancel(key), recoveries.take_expected(key)
        alert = Record(
            id=f"a{number}",
            number=number,
            digest=digest,
            source=intern(event.source),
            dedup_key=event.dedup_key,
            type=intern(event.type),
            source_ref=intern(event.source_ref),
            title=event.title or " ".join(filter(None, (event.source_ref, event.type))),
            body=event.body,
            url=event.url,
            runbook=event.runbook,
            translations=freeze(dict(event.translations)) if event.translations else None,
            tags=interned(event.tags),
            severity=event.severity,
            sent_severity=event.severity,
            kind=event.kind,
            opened_at=world.now,
            last_seen=world.now,
            ends_at=event.ends_at,
            episode=earlier.episode + 1 if earlier else 1,
            first_opened_at=(earlier.first_opened_at or earlier.opened_at) if earlier else None,
            queued=NOTHING,
            added_tags=NOTHING,
            remarks=NOTHING,
            notes=NOTHING,
        )
        world.alerts.add(alert)
        return alert, earlier or expected

    def update(self, message: Record, event: Event, digest: str, cause: Cause) -> None:
        """Give a message the words that its sender sent to replace it, and drop what was about the old ones."""
        alerts, revision = self._world.alerts, message.revision
        if message.digest:
            alerts.rekey(message, digest=digest)
        if message.escalated and event.severity < message.sent_severity:
            alerts.change(message, escalated=False, escalate_to=())
        alerts.change(message, url="", runbook="", image="", picture=None, superseded=message.dedup_count - 1)
        self.absorb(message, event, cause)
        if message.acknowledged and message.revision != revision:
            self._acknowledgements.end(message, cause, Reason("its sender has reworded it"), ring=False)
        if not message.is_news:
            self._outbox.alert_changed(message)

    def absorb(self, alert: Record, event: Event, cause: Cause) -> None:
        alerts, title = self._world.alerts, event.title or alert.title
        if title != alert.title or event.body != alert.body or event.translations:
            self._reworded(alert, event, title)
        alerts.change(
            alert,
            url=event.url or alert.url,
            runbook=event.runbook or alert.runbook,
            kind=event.kind,
            severity=alert.severity if alert.escalated else event.severity,
            sent_severity=event.severity,
        )
        if event.tags:
            alerts.set_tags(alert, event.tags)

    def _reworded(self, alert: Record, event: Event, title: str) -> None:
        """Store new words. If more than numbers changed, drop the enrichment and make a message news again."""
        alerts, message = self._world.alerts, event.kind == "message"
        if (message or alert.enriched) and gist(title, event.body) != gist(alert.title, alert.body):
            alerts.change(alert, enriched=None)
            if message:
                alerts.change(alert, revision=alert.revision + 1, changed=alert.told_at is not None)
        alerts.retitle(alert, title)
        alerts.change(alert, body=event.body, translations=freeze(dict(event.translations)) or None)
