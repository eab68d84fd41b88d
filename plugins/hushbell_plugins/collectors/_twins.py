"""Telling apart twins: different items that a source lists under one id.

One of them goes on holding the id, and each other gets `ID~DIGEST`, from its content. A mark remembers its holder, so
neither a new order nor a twin that leaves the listing repeats or hides another.

    listed   A      A'      A' B       B      C
    taken    A      -       B          -      C      (A' is an edit; once shared, an id says nothing any more)
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from hushbell import Context, Event
from hushbell_plugins.collectors._ledger import Holder, Ledger

_CONTENT = ("title", "body", "url", "at", "type", "source_ref", "dedup_key", "tags")
_LONGEST_ID = 900


def tell_apart(items: Iterable[Event], ledger: Ledger, ctx: Context[Any]) -> tuple[list[Event], dict[str, Holder]]:
    """The items, each once and with an id of its own, and the holder of each id that the source gave."""
    listed = {(item.id, _digest(item)): item for item in items}
    by_id: dict[str, dict[str, Event]] = {}
    for (name, digest), item in listed.items():
        by_id.setdefault(name, {})[digest] = item
    holders = {name: _holder(name, versions, ledger, ctx) for name, versions in by_id.items()}
    named = [
        item if digest == holders[name].digest else item.replace(id=_twin_id(name, digest))
        for (name, digest), item in listed.items()
    ]
    return named, holders


def _holder(name: str, versions: dict[str, Event], ledger: Ledger, ctx: Context[Any]) -> Holder:
    known, shared = ledger.holder(name), len(versions) > 1
    if known is None:
        return Holder(next((each for each in versions if ledger.holder(_twin_id(name, each)) is None), ""), shared)
    if not (shared or known.shared):
        return Holder(next(iter(versions)), False)
    return Holder(_taken_before(versions, ledger, ctx) if known.digest is None else known.digest, True)


def _taken_before(versions: dict[str, Event], ledger: Ledger, ctx: Context[Any]) -> str:
    """Which twin a mark without a digest stands for: the one that its alert shows, or else the last that is old enough.

    Of twins that came together, the last was taken. Where nothing tells, it is none: a repeat is better than a loss.
    """
    first = next(iter(versions.values()))
    alert = ctx.alerts.by_key(ledger.source, first.dedup_key or f"{ledger.source}/{first.id}")
    if alert:
        shown = (alert.title, alert.body, alert.url)
        fitting = [digest for digest, item in versions.items() if (item.title, item.body, item.url) == shown]
    else:
        listed_at = ledger.get("last_success", 0)
        fitting = [digest for digest, item in versions.items() if item.at is not None and item.at <= listed_at]
    return fitting[-1] if fitting else ""


def _digest(item: Event) -> str:
    content = json.dumps([getattr(item, name) for name in _CONTENT], sort_keys=True, default=dict)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _twin_id(name: str, digest: str) -> str:
    stem = name if len(name) <= _LONGEST_ID else hashlib.sha256(name.encode()).hexdigest()
    return f"{stem}~{digest}"
