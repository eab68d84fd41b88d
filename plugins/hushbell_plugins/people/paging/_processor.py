"""The processor behind `page` and `assign`.

A page is a critical message of the source `page`. Its note says whom it is for (`to`), and whether it has been
`repeated`. The note of another alert that was handed over has `to`, and the channels that were `added` to its route.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field

import hushbell
from hushbell import (
    Acted,
    Alert,
    Context,
    Drop,
    Event,
    NotFound,
    Options,
    Pass,
    Processor,
    ProcessorSettings,
    Reason,
    Refused,
    Severity,
    Verdict,
    Wait,
    action,
)
from hushbell_plugins.people._renames import follow_people
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas._edits import follow_rotas
from hushbell_plugins.people.rotas._handover import ASSIGNED
from hushbell_plugins.people.rotas._settings import rotas_in

SOURCE = "page"


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError(Reason("say what the page is about"))
    return text.strip()


class NewPage(Options):
    to: str
    text: Annotated[str, Field(max_length=4000), AfterValidator(_words)]
    dedup_key: str | None = Field(default=None, min_length=1, max_length=200)


class Assignment(Options):
    """An open alert by its id or its key, and whom it goes to."""

    to: str
    alert_id: str | None = None
    dedup_key: str | None = None
    source: str | None = None


class PagerSettings(ProcessorSettings):
    repeat: Wait = Field(default=300, ge=60)


def names_in(settings: hushbell.Settings) -> list[str]:
    """Return the rotas and the people who can be rung by hand."""
    return [*rotas_in(settings), *people_in(settings)]


def why_not_rung(made: Mapping[str, Any]) -> str | None:
    """Say why a page that has just been made rang nobody, if that is so."""
    receipt = made["events"][0]
    if receipt["verdict"] in ("passed", "queued"):
        return None
    return Reason(
        "The page %(id)s has not rung %(name)s: %(reason)s",
        id=receipt["alert_id"],
        name=made["to"],
        reason=Reason("their channels are kept quiet for now") if receipt["by"] == Pager.name else receipt["reason"],
    )


class Pager(Processor):
    name = "pager"
    observes_keep_alives = False
    Settings = PagerSettings

    @classmethod
    def is_idle(cls, own: object, config: hushbell.Settings) -> bool:
        return not people_in(config)

    @action("page", NewPage)
    def page(self, request: NewPage, ctx: Context[PagerSettings]) -> dict[str, Any]:
        _reached(request.to, Severity.CRITICAL, ctx)
        ctx.state.set("last", number := ctx.state.get("last", 0) + 1)
        key, (title, _, body) = request.dedup_key or f"page-{number}", request.text.partition("\n")
        tags = {"to": request.to} | ({"from": ctx.actor} if ctx.actor in ctx.actors else {})
        fields = {"source": SOURCE, "dedup_key": key, "kind": "message", "severity": "critical", "tags": tags}
        ctx.submit(Event.parse(fields | {"title": title, "body": body}))
        ctx.state.part("asked").set(key, [request.to, ctx.actor or "operator"], ttl=60)
        ctx.record("page", {"to": request.to, "text": request.text, "dedup_key": key})
        return {"to": request.to}

    @action("assign", Assignment)
    def assign(self, request: Assignment, ctx: Context[PagerSettings]) -> dict[str, Any]:
        alert, to = _find(request, ctx), request.to
        channels = _reached(to, alert.severity, ctx)
        reason = Reason("handed over to %(name)s", name=to)
        ctx.audit("assigned", reason, alert, by=ctx.actor or "operator", to=to)
        if alert.acknowledged:
            ctx.unacknowledge(alert, reason)
        if _page_of(alert, ctx):
            _ring(alert, to, ctx)
        else:
            _add_to_route(alert, to, channels, ctx)
            ctx.summon(alert, channels)
        ctx.record("assign", {"source": alert.source, "dedup_key": alert.dedup_key, "to": to})
        text = Reason("Handed over to %(name)s.", name=to)
        if alert.held:
            text = Reason("Handed over to %(name)s, who is rung once the alert is no longer held.", name=to)
        return {"alert_id": alert.id, "to": to, "text": text}

    def on_start(self, ctx: Context[PagerSettings]) -> None:
        """Keep pages and hand-overs with a person or a rota that has been renamed."""
        if renamed := follow_people(ctx).renamed | follow_rotas(ctx):
            for alert in ctx.alerts:
                if (note := ctx.note(alert)) and note["to"] in renamed:
                    ctx.set_note(alert, note | {"to": renamed[note["to"]]})
                    ctx.tag(alert, ASSIGNED, renamed[note["to"]] if "added" in note else None)

    def observe(self, alert: Alert, ctx: Context[PagerSettings]) -> None:
        """Begin a page. An event that only looks like one has not been asked for."""
        if alert.source == SOURCE and (asked := ctx.state.part("asked").get(alert.dedup_key)):
            to, by = asked
            ctx.state.part("asked").delete(alert.dedup_key)
            ctx.audit("paged", Reason("a page for %(name)s", name=to), alert, by=by, to=to)
            _ring(alert, to, ctx)

    def process(self, alert: Alert, ctx: Context[PagerSettings]) -> Verdict:
        """Keep a page from the channels of its rule, unless they are called for."""
        if not (note := ctx.note(alert)):
            return Pass()
        if "added" in note:
            return _follow_hand_over(alert, note["to"], note["added"], ctx)
        called = {*ctx.summoned(alert), *ctx.queued(alert)}
        others = [name for name in ctx.route(alert) if name not in called]
        return Drop(Reason("a page for %(name)s", name=note["to"]), channels=others) if others else Pass()

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[PagerSettings]) -> None:
        """Ring again. The first repeat also reaches the person's `escalate_to`."""
        if alert and not alert.acknowledged and (note := _page_of(alert, ctx)):
            to = note["to"]
            own, further = ctx.expand([to]), ctx.expand([to], escalation=not note["repeated"])
            ctx.summon(alert, own or ctx.route(alert) or ["default"])
            ctx.summon(alert, [name for name in further if name not in own], escalated=True)
            ctx.set_note(alert, {"to": to, "repeated": True})
            ctx.set_timer("repeat", ctx.now + ctx.settings.repeat, alert)

    def on_action(self, acted: Acted, ctx: Context[PagerSettings]) -> None:
        if acted.name == "unack" and acted.alert and (note := _page_of(acted.alert, ctx)):
            ctx.summon(acted.alert, ctx.expand([note["to"]]) or ctx.route(acted.alert))
            ctx.set_timer("repeat", ctx.now + ctx.settings.repeat, acted.alert)


def _page_of(alert: Alert, ctx: Context[PagerSettings]) -> dict[str, Any] | None:
    """Return an alert's note, if it is a page."""
    note = ctx.note(alert)
    return note if note and "repeated" in note else None


def _add_to_route(alert: Alert, to: str, channels: Sequence[str], ctx: Context[PagerSettings]) -> None:
    earlier = (ctx.note(alert) or {}).get("added", ())
    ctx.set_note(alert, {"to": to, "added": sorted({*earlier, *channels})})
    ctx.add_channels(alert, channels)
    ctx.tag(alert, ASSIGNED, to)


def _follow_hand_over(alert: Alert, to: str, added: Sequence[str], ctx: Context[PagerSettings]) -> Verdict:
    """Ring whoever a name stands for now, and spare those who had the alert before, if anybody else is rung."""
    present = ctx.expand([to]) if to in names_in(ctx.config) else []
    if not set(present) <= set(added):
        _add_to_route(alert, to, present, ctx)
    by_rule = ctx.expand(ctx.addressees(alert)) or ctx.expand(["default"] if ctx.addressees(alert) else [])
    wanted = {*present, *by_rule, *ctx.summoned(alert), *ctx.route(alert, escalation=True)}
    spared = [name for name in added if name not in wanted]
    if spared and set(ctx.route(alert)).difference(spared).union(present):
        return Drop(Reason("handed over to %(name)s", name=to), channels=spared)
    return Pass()


def _ring(alert: Alert, to: str, ctx: Context[PagerSettings]) -> None:
    ctx.set_note(alert, {"to": to, "repeated": False})
    ctx.summon(alert, [to])
    ctx.set_timer("repeat", ctx.now + ctx.settings.repeat, alert)


def _reached(name: str, severity: Severity, ctx: Context[Any]) -> Sequence[str]:
    """Return the channels on which a name can be rung now, or refuse."""
    if name not in (names := names_in(ctx.config)):
        known = ", ".join(names) or "-"
        raise Refused('no person or rota is called "%(name)s"; known: %(known)s', name=name[:64], known=known)
    if not (channels := ctx.expand([name])):
        raise Refused("%(name)s cannot be rung now: away, off duty or without a channel", name=name)
    if all(severity < ctx.config.channels[each].min_severity for each in channels):
        raise Refused("no channel of %(name)s takes an alert of this severity", name=name)
    return channels


def _find(request: Assignment, ctx: Context[Any]) -> Alert:
    if request.alert_id:
        found = [ctx.alerts.get(request.alert_id)]
    elif key := request.dedup_key:
        sources = [request.source] if request.source else sorted({a.source for a in ctx.alerts if a.dedup_key == key})
        if len(sources) > 1:
            names = ", ".join(sources)[:200]
            raise Refused("source: this key is open in several sources (%(names)s); name one", names=names)
        found = [ctx.alerts.by_key(source, key) for source in sources]
    else:
        raise Refused("give an alert_id or a dedup_key")
    if not found or found[0] is None:
        raise NotFound('no open alert "%(name)s"', name=f"{request.alert_id or request.dedup_key:.100}")
    return found[0]
