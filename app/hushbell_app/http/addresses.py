"""Who serves each address: the app's and the plugins' routes and pages."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from starlette.routing import compile_path

from hushbell import SettingsError, WebPage
from hushbell._plugins.clashes import Claim, by_name
from hushbell._plugins.registry import Registry
from hushbell_app import APP
from hushbell_app.http import api, events, export, people, status
from hushbell_app.web import site


def claims_of(plugin: str, thing: Any) -> list[Claim]:
    """List a route's or a page's claim for each of its methods. The names of its parameters make no difference."""
    if not _is_path(thing.path or "/"):
        raise SettingsError('the plugin "%(name)s" has the bad address "%(path)s"', name=plugin, path=thing.path)
    methods = [thing.method] if isinstance(thing, WebPage) else thing.methods
    path = re.sub(r"{[^}]*}", "{}", thing.path or "/")
    return [Claim(f"{method.upper()} {path}", plugin, thing) for method in methods]


def method_of(claim: Claim) -> str:
    return claim.name.partition(" ")[0]


def addresses(registry: Registry) -> list[Claim]:
    """List the claims in the order in which a request tries them: a fixed part goes before a parameter."""
    claims = by_name("routes", _claims(registry)).values()
    return sorted(claims, key=lambda claim: [("{" in p) + (":path}" in p) for p in claim.thing.path.split("/")])


def _claims(registry: Registry) -> Iterator[Claim]:
    about_itself = (status.healthz, status.metrics, status.openapi, status.reload)
    others = (people.people, people.sign_in_links, export.export, events.ROUTE)
    for thing in (*about_itself, *api.ROUTES, *others, *site.OPEN, *site.GUARDED):
        yield from claims_of(APP, thing)
    for plugin in registry.plugins:
        inputs = [
            replace(r, path=each.prefix + r.path) for each in plugin.provides.get("inputs", ()) for r in each.routes
        ]
        pages = [each for each in plugin.provides.get("pages", ()) if isinstance(each, WebPage)]
        for offered in (*plugin.provides.get("routes", ()), *inputs, *pages):
            yield from claims_of(plugin.name, offered)


@lru_cache(maxsize=1024)
def _is_path(path: str) -> bool:
    try:
        return path.startswith("/") and bool(compile_path(path))
    except (AssertionError, ValueError):
        return False
