"""The webhooks of Alertmanager and Grafana, which share one shape."""

from functools import partial
from typing import Any

import msgspec

from hushbell import Call, Input, Refused, Route, hookimpl
from hushbell_plugins.inputs.alertmanager import _labels, _wire


class _Alert(msgspec.Struct):
    status: str | None = None
    labels: _labels.Pairs | None = None
    annotations: _labels.Pairs | None = None
    generator: str | None = msgspec.field(default=None, name="generatorURL")
    panel: str | None = msgspec.field(default=None, name="panelURL")
    dashboard: str | None = msgspec.field(default=None, name="dashboardURL")


class _Group(msgspec.Struct):
    alerts: list[_Alert]
    status: str | None = None


_GROUP = msgspec.json.Decoder(_Group)


def _fields(alert: _Alert, group: _Group) -> dict[str, Any]:
    """`endsAt` is not read: a group is repeated only every few hours, so nothing here may lapse."""
    labels, url = _labels.texts(alert.labels), alert.panel or alert.dashboard or alert.generator or ""
    fields = _labels.event_fields(labels, _labels.texts(alert.annotations), url)
    if (fields["type"], fields["source_ref"]) == ("TestAlert", "Grafana"):
        fields["kind"] = "message"  # Grafana's test button, after which no recovery comes
    return fields | {"resolved": (alert.status or group.status or "").lower() == "resolved"}


async def _receive(source: str, call: Call) -> dict[str, Any]:
    group = _wire.decode(_GROUP, call.body, "the standard webhook payload")
    _labels.check_count(group.alerts)
    events, mistakes = [], []
    for number, alert in enumerate(group.alerts):
        try:
            events.append(call.event(_fields(alert, group), source=source))
        except Refused as refusal:
            mistakes.append(f"alert {number}: {refusal}")
    await _labels.submit(call, events, mistakes)
    return {"accepted": len(events)}


def _input(name: str, source: str) -> Input:
    summary = f"{source.title()}'s webhook"
    route = Route(["POST", "PUT"], "", partial(_receive, source), summary, access="ingest", error=_wire.error)
    return Input(name, [route], prefix=f"/in/{source}")


@hookimpl
def hushbell_inputs() -> list[Input]:
    return [_input("alertmanager-webhook", "alertmanager"), _input("grafana", "grafana")]
