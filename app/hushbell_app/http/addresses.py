"""Who serves each address: the app's and the plugins' routes and pages, with their clashes settled."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from starlette.routing import compile_path

from hushbell import Reason, Route, WebPage
from hushbell._plugins.clashes import Claim, notice, route_name, settle, yields
from hushbell._plugins.registry import Registry
from hushbell_app import APP
from hushbell_app.http import api, events, export, people, status
from hushbell_app.web import site


def claims_of(plugin: str, built_in: bool, thing: Any) -> list[Claim]:
    """A route's or a page's claim for each of its methods."""
    methods = [thing.method] if isinstance(thing, WebPage) else thing.methods
    return [Claim(route_name(method, thing.path or "/"), plugin, built_in, thing) for method in methods]


def method_of(claim: Claim) -> str:
    return claim.name.partition(" ")[0]


def settle_addresses(registry: Registry) -> tuple[list[Claim], list[str]]:
    """The claims that stand, in the order in which a request tries them, and a notice for each clash.

    Released built-ins come first, then strangers, then later built-ins. If a pattern would take all of a claim's
    requests, a stranger's claim goes in front of a built-in's pattern, and any other is dropped.
    """
    usable = []
    notices: list[str] = []
    for claim in _claims(registry):
        if _pattern(claim):
            usable.append(claim)
        else:
            text = Reason(
                'the plugin "%(name)s" has the bad address "%(path)s"', name=claim.plugin, path=claim.thing.path
            )
            notices.append(text)
    kept, same = settle("routes", usable)
    standing: list[Claim] = []
    for claim in sorted(kept.values(), key=lambda each: 2 * yields("routes", each.name) if each.built_in else 1):
        wider = [each for each in standing if _covers(each, claim)]
        if keeper := next((each for each in wider if claim.built_in or not each.built_in), None):
            notices.append(notice("routes", claim.name, keeper.plugin, claim.plugin))
            continue
        taken = [each for each in standing if each.plugin != claim.plugin and _covers(claim, each)]
        notices += [notice("routes", each.name, each.plugin, claim.plugin) for each in taken if not claim.built_in]
        standing.insert(standing.index(wider[0]) if wider else len(standing), claim)
    return standing, same + notices


def _claims(registry: Registry) -> Iterator[Claim]:
    for thing in (
        *status.router.routes,
        *api.router.routes,
        *people.router.routes,
        *export.router.routes,
        events.ROUTE,
        *site.OPEN,
        *site.GUARDED,
    ):
        yield from claims_of(APP, True, thing)
    for plugin in registry.plugins:
        routes: list[Route] = plugin.provides.get("routes", [])
        inputs = [
            replace(r, path=each.prefix + r.path) for each in plugin.provides.get("inputs", ()) for r in each.routes
        ]
        pages = [each for each in plugin.provides.get("pages", ()) if isinstance(each, WebPage)]
        for offered in (*routes, *inputs, *pages):
            yield from claims_of(plugin.name, plugin.built_in, offered)


def _pattern(claim: Claim) -> re.Pattern[str] | None:
    return _compiled(claim.thing.path or "/")


@lru_cache(maxsize=1024)
def _compiled(path: str) -> re.Pattern[str] | None:
    try:
        return compile_path(path)[0] if path.startswith("/") else None
    except (AssertionError, ValueError):
        return None


def _covers(one: Claim, other: Claim) -> bool:
    """Whether every request for the other fits the one. A parameter is tried as text that no fixed part equals."""
    pattern = _pattern(one)
    if pattern is None or not pattern.groups or method_of(one) != method_of(other):
        return False
    sample = re.sub(r"{[^}]*}", lambda found: "\0/\0" if found[0].endswith(":path}") else "\0", other.thing.path)
    return bool(pattern.match(sample))
