"""From labels and annotations to an event, and from an alert back to them."""

import re
from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Any

from hushbell import Alert, Call, Event, Reason, Refused, without_passwords
from hushbell_plugins.inputs._fields import without_credentials
from hushbell_plugins.inputs.alertmanager import _grafana

Pairs = Mapping[str, str | int | float | bool | None]

MOST_ALERTS = 5000
FIELDS = {"alertname": "type", "instance": "source_ref"}

_MOST_TAGS = 100
_LONGEST_NAME = 1000
_ANNOTATION = "annotation."
_PICTURE = re.compile(r"(https?://)(?:[^/]*@)?(.+)")  # without a login; the query stays, since stores sign it


def texts(pairs: Pairs | None) -> dict[str, str]:
    """An empty value is the same as none."""
    return {
        name: value if type(value) is str else str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (pairs or {}).items()
        if value is not None and value != ""
    }


def fingerprint(labels: Mapping[str, str]) -> str:
    """The same 64-bit FNV-1a as Prometheus and Alertmanager compute."""
    value = 0xCBF29CE484222325
    for byte in b"".join([b"%b\xff%b\xff" % (name.encode(), labels[name].encode()) for name in sorted(labels)]):
        value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return f"{value:016x}"


def event_fields(labels: dict[str, str], annotations: dict[str, str], url: str, key: str = "") -> dict[str, Any]:
    """`key` is the labels' fingerprint, where it is known."""
    if not labels:
        raise Refused("labels: at least one label is needed")
    if len(labels) > _MOST_TAGS:
        raise Refused("labels: over the limit of %(most)s labels", most=_MOST_TAGS)
    if not key and len("".join([*labels, *labels.values()])) > 65536:
        raise Refused("labels: over the limit of 65,536 characters")
    key = key or fingerprint(labels)
    image = annotations.get(_grafana.IMAGE, "")
    labels, annotations = _without_logins(labels), _without_logins(annotations)
    others = [(n, v) for n, v in annotations.items() if n not in ("summary", "description") and n[:2] != "__"]
    others = others[: _MOST_TAGS - len(labels)]
    fields = {
        "type": labels.get("alertname", "")[:_LONGEST_NAME],
        "source_ref": labels.get("instance", "")[:_LONGEST_NAME],
        **_words(labels, annotations, others),
        "dedup_key": key,
        "kind": "state",
        "severity": labels.get("severity", "")[:_LONGEST_NAME],
        "url": without_credentials(url),
        "tags": labels | {(_ANNOTATION + name)[:_LONGEST_NAME]: value for name, value in others} if others else labels,
    }
    if runbook := annotations.get("runbook_url") or annotations.get("runbook"):
        fields["runbook"] = runbook.strip()
    if address := image and _PICTURE.fullmatch(image):
        fields["image"] = address[1] + address[2]
    return fields


def _words(labels: dict[str, str], annotations: dict[str, str], others: list[tuple[str, str]]) -> dict[str, str]:
    """The title and the body. Without a description, only the labels tell two mount points of one host apart."""
    shown = [(n, v) for n, v in labels.items() if n not in FIELDS and n != "severity" and n[:2] != "__"]
    if cause := _grafana.trouble(labels, annotations):
        facts = [*_grafana.about_the_query(annotations), ("instance", labels.get("instance", "")), *shown]
        return _grafana.words(cause, labels, [_line(n, v) for n, v in facts if v and n != "rulename"])
    values = _grafana.values(annotations)
    lines = [annotations["description"], values] if "description" in annotations else [values, *starmap(_line, shown)]
    return {
        "title": annotations.get("summary", "").strip() or _plain_title(labels),
        "body": "\n".join(filter(None, [*lines, *starmap(_line, others)])),
    }


def _without_logins(pairs: dict[str, str]) -> dict[str, str]:
    """A probe's `instance` is often an address with a login. A label named `secret` usually only names one."""
    pairs = without_passwords(pairs)
    if "://" not in "".join(pairs.values()):
        return pairs
    return {name: without_credentials(value) if "://" in value else value for name, value in pairs.items()}


async def submit(call: Call, events: Sequence[Event], mistakes: list[str]) -> None:
    """As in Alertmanager, the valid alerts of a batch are stored even if the answer is an error."""
    receipts = await call.hub.submit(events) if events else ()
    mistakes = mistakes + [receipt.reason for receipt in receipts if receipt.verdict == "refused"]
    if mistakes:
        causes = "; ".join(mistakes[:5])
        more = len(mistakes) - 5
        raise Refused(Reason("%(causes)s; and %(more)s more", causes=causes, more=more) if more > 0 else causes)


def mistake(number: int, refusal: Refused) -> str:
    return Reason("alert %(number)s: %(cause)s", number=number, cause=refusal.reason)


def check_count(alerts: Sequence[object]) -> None:
    if len(alerts) > MOST_ALERTS:
        raise Refused("over the limit of %(most)s alerts a request", most=f"{MOST_ALERTS:,}")


def labels_of(alert: Alert) -> dict[str, str]:
    labels = {
        name: value
        for name, value in alert.tags.items()
        if not name.startswith(_ANNOTATION) and name != "original_severity" and (name, value) != ("burst", "true")
    }
    return texts(labels | {label: getattr(alert, field) for label, field in FIELDS.items()})


def annotations_of(alert: Alert, labels: Mapping[str, str]) -> dict[str, str]:
    others = {n.removeprefix(_ANNOTATION): v for n, v in alert.tags.items() if n.startswith(_ANNOTATION)}
    added = {_line(*pair) for pair in (*alert.tags.items(), *others.items())}
    lines = alert.body.split("\n")
    while lines and lines[-1] in added:
        lines.pop()
    summary = "" if alert.title == _plain_title(labels) else alert.title
    return texts({"summary": summary, "description": "\n".join(lines), **others})


def _line(name: str, value: str) -> str:
    return " ".join(f"{name}: {value}".split())


def _plain_title(labels: Mapping[str, str]) -> str:
    if "alertname" in labels:
        return " ".join(labels[name] for name in FIELDS if name in labels)
    return " ".join(f"{name}={labels[name]}" for name in sorted(labels))
