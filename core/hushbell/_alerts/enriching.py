"""Laying an enrichment over an alert. It may lower and add, but never raise, hold or overwrite."""

from msgspec.structs import replace

from hushbell._delivery.outbox import Outbox
from hushbell._spec.reason import Reason
from hushbell._state.records import Enriched, Queued, Record, as_shown, shared
from hushbell._state.world import Batch, World


def enrich(world: World, outbox: Outbox, alert: Record, added: Enriched, batch: Batch) -> None:
    """Add to the alert's enrichment. Rings that have not left follow the route that it then has."""
    so_far = alert.enriched or Enriched(alert.severity)
    lowers = added.severity and added.severity < (so_far.severity or so_far.for_severity) and not alert.escalated
    tags = {name: text for name, text in added.tags.items() if name not in alert.tags} | dict(so_far.tags)
    summaries = (*so_far.summaries, *added.summaries)
    enriched = Enriched(so_far.for_severity, added.severity if lowers else so_far.severity, tags, summaries)
    if enriched == so_far or alert.state != "open":
        return
    world.alerts.change(alert, enriched=enriched)
    outbox.alert_changed(alert)
    waiting = [queue.name for queue, item in outbox.items_of(alert) if item.is_ring and not item.rejections]
    if waiting and (lowers or added.tags) and not alert.escalated:
        _route_again(world, outbox, alert, waiting, batch)


def route(world: World, alert: Record, own: list[str]) -> list[str]:
    """Return an enriched alert's channels. One that has since got worse also reaches those of its `own` route."""
    enriched = world.router.channels(as_shown(alert))
    outgrown = alert.escalated or (alert.enriched and alert.severity > alert.enriched.for_severity)
    return list(dict.fromkeys(own + enriched)) if outgrown else enriched or own


def _route_again(world: World, outbox: Outbox, alert: Record, waiting: list[str], batch: Batch) -> None:
    queues, shown, original = outbox.queues, as_shown(alert), world.router.channels(alert)
    model = queues[waiting[0]].items[alert.key]
    channels = [n for n in world.router.channels(shown) if n in waiting or not (n in original or n in model.muted)]
    if not channels:
        reason = Reason("the enriched alert would reach no channel; the first route stands")
        world.audit("enriched", "core", reason, alert)
        channels = waiting
    told = dict(alert.queued)
    for name in waiting:
        if name not in channels:
            queues[name].remove(queues[name].items[alert.key])
            told.pop(name, None)
    for name in channels:
        item = queues[name].items.get(alert.key) if name in waiting else None
        if item is None:
            item = replace(model, batch=world.number(batch))
            queues[name].put(item)
        item.severity = shown.severity
        queues[name].save(item)
        told[name] = Queued(shown.severity, alert.revision, False)
    world.alerts.change(alert, queued=shared(*told.items()))
