"""The gate that applies lasting choices. Its state has each under the scope that it covers.

An alert's note is the scope of the choice that has counted it.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from hushbell import (
    NEVER,
    Alert,
    Context,
    Drop,
    Hold,
    Options,
    Pass,
    Processor,
    Reason,
    Refused,
    Severity,
    Verdict,
    action,
    mask_numbers,
)

TAG = "treated"
MOST_CHOICES = 10_000
LABELS = {"never": Reason("Never"), "summary": Reason("Summary only"), "always": Reason("Always wake me")}

Scope = Literal["key", "title", "type", "source"]


def scopes_of(alert: Alert) -> dict[Scope, str]:
    """Return what a choice on this alert can cover, narrowest first.

    For a message, `key` is those that differ only in numbers. Its text counts, as many senders have only one title.
    """
    found: dict[Scope, list[str]] = {"key": ["key", alert.dedup_key]}
    if alert.kind == "message":
        title, text = mask_numbers(alert.title), hashlib.sha256(mask_numbers(alert.body).encode()).hexdigest()[:16]
        found = {"key": ["like", alert.type, title, text], "title": ["title", alert.type, title]}
    found |= {"type": ["type", alert.type], "source": []} if alert.type else {"source": []}
    return {name: json.dumps([alert.source, *rest]) for name, rest in found.items()}


def title_of(alert: Alert, scope: Scope) -> str:
    """Return the words that name a choice on this alert: its title, and the start of its text where that counts."""
    text = " ".join(alert.body[:200].split()) if scope == "key" and alert.kind == "message" else ""
    return f"{alert.title[:400]}: {text[:60]}{'…' * (len(text) > 60)}" if text else alert.title


def described(scope: str, title: str) -> str:
    match json.loads(scope):
        case [source, "like", *_]:
            return Reason('messages like "%(title)s" from %(source)s', title=title, source=source)
        case [source, "title", *_]:
            return Reason('all messages titled "%(title)s" from %(source)s', title=title, source=source)
        case [source, "key", _]:
            return Reason('"%(title)s" from %(source)s', title=title, source=source)
        case [source, "type", type]:
            return Reason('the type "%(type)s" from %(source)s', type=type, source=source)
        case [source, *_]:
            return Reason("everything from %(source)s", source=source)
    return scope


def listed(choices: Mapping[str, Any]) -> list[dict[str, Any]]:
    rows = [each | {"scope": scope, "covers": described(scope, each["title"])} for scope, each in choices.items()]
    return sorted(rows, key=lambda each: -each["at"])


class Choice(Options):
    """`scopes` are from `scopes_of`. `title` and `severity` are those of the alert that it is made on."""

    scopes: tuple[str, ...] = Field(min_length=1, max_length=4)
    how: Literal["never", "summary", "always", "usual"] = Field(alias="as")
    title: str = Field(default="", max_length=500)
    severity: Severity = Severity.ERROR


class Treat(Processor):
    name = "treat"
    phase = "label"

    def __init__(self) -> None:
        self._sources: set[str] = set()  # that have had a choice

    def on_start(self, ctx: Context[Any]) -> None:
        for scope, choice in ctx.state.items():
            source, *rest = json.loads(scope)
            if present := ctx.renamed("sources").get(source):
                ctx.state.delete(scope)
                ctx.state.set(json.dumps([present, *rest]), choice)
            self._sources.add(present or source)

    def process(self, alert: Alert, ctx: Context[Any]) -> Verdict:
        if alert.source not in self._sources and TAG not in alert.added_tags:
            return Pass()
        found = ((scope, ctx.state.get(scope)) for scope in scopes_of(alert).values())
        scope, choice = next((each for each in found if each[1] and _covers(each[1], alert, ctx)), ("", None))
        if (choice and choice["as"]) != alert.added_tags.get(TAG):
            ctx.tag(alert, TAG, choice and choice["as"])
        if choice is None:
            return Pass()
        if ctx.note(alert) != scope:
            ctx.set_note(alert, scope)
            ctx.state.set(scope, choice | {"count": choice["count"] + 1})
        reason = _reason(scope, choice)
        if choice["as"] == "always":
            ctx.set_severity(alert, Severity.CRITICAL)
            return Pass(reason)
        return Drop(reason) if alert.is_news else Hold(reason=reason, until=NEVER)  # which stops its reminders too

    @action("treat", Choice)
    def choose(self, request: Choice, ctx: Context[Any]) -> dict[str, Any]:
        """Keep a choice for the first scope, in place of those with any of them. `usual` only takes those back."""
        earlier = {scope: each for scope in request.scopes if (each := ctx.state.get(scope))}
        said: list[str]
        if request.how == "usual":
            said = [Reason("%(covers)s: as usual again", covers=described(s, c["title"])) for s, c in earlier.items()]
        else:
            said = [self._keep(request, ctx)]
            earlier.pop(request.scopes[0], None)
        for scope in earlier:
            ctx.state.delete(scope)
        for text in said:
            ctx.audit("treated", text)
        ctx.record("treat", request.model_dump(mode="json", by_alias=True), until=NEVER)
        for alert in ctx.alerts:
            quiet = request.how in ("never", "summary") or TAG in alert.added_tags
            if (alert.held or (quiet and alert.kind != "message")) and _within(alert, request):
                ctx.rerun(alert)  # but a message that was left out is past, and stays so
        return {"text": said[0] if said else Reason("No lasting choice covers it.")}

    def _keep(self, request: Choice, ctx: Context[Any]) -> str:
        scope = request.scopes[0]
        if request.how == "summary" and not _has_summary(ctx):
            raise Refused("There is no summary yet. Set a time for one in the settings first.")
        if not ctx.state.get(scope) and len(list(ctx.state.items())) >= MOST_CHOICES:
            raise Refused("over the limit of %(count)s lasting choices", count=MOST_CHOICES)
        choice = {"as": request.how, "title": request.title, "severity": str(request.severity), "count": 0}
        ctx.state.set(scope, choice := choice | {"by": ctx.actor or "operator", "at": ctx.now})
        self._sources.add(_source_in(scope))
        return _reason(scope, choice)


def _source_in(scope: str) -> str:
    try:
        match json.loads(scope):
            case [str(source), *_]:
                return source
    except ValueError:
        pass
    raise Refused("scopes: expected those that the list of choices gives")


def _within(alert: Alert, request: Choice) -> bool:
    return any(scope in request.scopes for scope in scopes_of(alert).values())


def _has_summary(ctx: Context[Any]) -> bool:
    return bool(getattr(ctx.config, "summaries", None))


def _covers(choice: Mapping[str, Any], alert: Alert, ctx: Context[Any]) -> bool:
    """A quiet choice covers nothing worse than what it was made on, also where a rule is about to make it so."""
    if choice["as"] == "always":
        return True
    rule = next((each for each in ctx.config.rules if each.match.matches(alert)), None)
    worst = (rule and rule.severity) or alert.severity
    return worst <= Severity.parse(choice["severity"]) and (choice["as"] == "never" or _has_summary(ctx))


def _reason(scope: str, choice: Mapping[str, Any]) -> str:
    figures = {"name": choice["by"], "choice": LABELS[choice["as"]], "covers": described(scope, choice["title"])}
    return Reason('%(name)s chose "%(choice)s" for %(covers)s', **figures)
