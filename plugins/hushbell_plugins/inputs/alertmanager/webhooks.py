"""The webhooks of Alertmanager and Grafana, which share one shape."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from hushbell import Call, Event, Input, InputSettings, Processor, Refused, Route, hookimpl
from hushbell_plugins.inputs.alertmanager import _grafana, _labels, _wire
from hushbell_plugins.inputs.alertmanager._sifting import Posting, Webhooks, sifted
from hushbell_plugins.inputs.alertmanager._signature import Signing


class GrafanaSettings(InputSettings):
    hmac: Signing | None = None


class _Alert(msgspec.Struct, rename="camel"):
    status: str | None = None
    labels: _labels.Pairs | None = None
    annotations: _labels.Pairs | None = None
    starts_at: Any = None
    ends_at: Any = None
    fingerprint: Any = None
    values: Any = None
    value_string: Any = None
    rule: str = msgspec.field(default="", name="ruleUID")
    image: str = msgspec.field(default="", name="imageURL")
    generator: str = msgspec.field(default="", name="generatorURL")
    panel: str = msgspec.field(default="", name="panelURL")
    dashboard: str = msgspec.field(default="", name="dashboardURL")


class _Payload(msgspec.Struct, rename="camel"):
    alerts: list[_Alert]
    status: str | None = None
    org_id: Any = None


_GROUP = msgspec.json.Decoder(_Payload)


def _read(call: Call, alert: _Alert, group: _Payload, source: str) -> tuple[Event, Posting]:
    """A firing's `endsAt` is no promise to resend, so it does not become the event's."""
    labels, url = _labels.texts(alert.labels), alert.panel or alert.dashboard or alert.generator
    values = msgspec.json.encode(alert.values).decode() if alert.values else alert.value_string
    annotations = _labels.texts(alert.annotations) | _labels.texts(
        {_grafana.VALUES: values, _grafana.IMAGE: alert.image}
    )
    fields = _labels.event_fields(labels, annotations, url)
    label_key = fields["dedup_key"]
    if source == "grafana" or group.org_id is not None:
        fields["dedup_key"] = _grafanas_key(alert, labels) or label_key
    if (fields["type"], fields["source_ref"]) == ("TestAlert", "Grafana"):
        fields["kind"] = "message"  # Grafana's test button, after which no recovery comes
    if (alert.status or group.status or "").lower() == "resolved":
        fields |= {"resolved": True, "unreported": _grafana.is_unreported(labels, annotations)}
    event = call.event(fields, source=source)
    return event, Posting(event.dedup_key, label_key, event.resolved, _time(alert.starts_at), _time(alert.ends_at))


def _grafanas_key(alert: _Alert, labels: dict[str, str]) -> str:
    """Grafana leaves the label with the rule's id out of the payload, so only its own fingerprint tells rules apart."""
    if alert.fingerprint:
        return str(alert.fingerprint)
    return alert.rule and _labels.fingerprint(labels | {_grafana.RULE_UID: alert.rule[:100]})


def _time(value: object) -> float:
    """The times only serve to find late copies, so one that cannot be read costs no alert."""
    with suppress(Refused):
        return _wire.seconds(str(value)[:64], "") or 0
    return 0


async def _receive(source: str, call: Call) -> Any:
    signing = getattr(call.hub.settings.inputs.get("grafana"), "hmac", None) if source == "grafana" else None
    if signing and (fault := signing.fault(call.request.headers, call.body, time.time())):
        return _wire.error(401, fault)
    group = _wire.read(call, _GROUP, _wire.WEBHOOK)
    _labels.check_count(group.alerts)
    events, postings, mistakes = [], [], []
    for number, alert in enumerate(group.alerts):
        try:
            event, posting = _read(call, alert, group, source)
            events.append(event)
            postings.append(posting)
        except Refused as refusal:
            mistakes.append(_labels.mistake(number, refusal))
    await _labels.submit(call, await sifted(call, events, postings), mistakes)
    return {"accepted": len(events)}


def _input(name: str, source: str, settings: type[InputSettings]) -> Input:
    summary = f"{source.title()}'s webhook"
    route = Route(["POST", "PUT"], "", partial(_receive, source), summary, access="ingest", error=_wire.error)
    return Input(name, [route], prefix=f"/in/{source}", settings=settings)


@hookimpl
def hushbell_inputs() -> list[Input]:
    return [
        _input("alertmanager-webhook", "alertmanager", InputSettings),
        _input("grafana", "grafana", GrafanaSettings),
    ]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Webhooks]
