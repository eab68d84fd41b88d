"""Freezes the release's names, settings keys, actions, commands, routes, chain and example plugin."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import get_args, get_origin

from hushbell import ChannelSettings, Options, Settings, SourceSettings
from hushbell._config.config import Config, _joined
from hushbell.testing import Router
from hushbell_app.web import site
from release import surface
from release.chain import chain
from support.server import Server


def keys(model):
    return [field.alias or name for name, field in model.model_fields.items()]


def tables(path, annotation, skip=()):
    """The keys of each table at or under a path. `x` stands for a name that the operator chooses."""
    origin = get_origin(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, Options):
        yield path.lstrip("."), keys(annotation)
        for key, field in zip(keys(annotation), annotation.model_fields.values(), strict=True):
            if key not in skip:
                yield from tables(f"{path}.{key}", field.annotation)
    step = ".x" if origin in (dict, Mapping) else "[]" if origin in (list, tuple) else ""
    for inner in get_args(annotation):
        yield from tables(path + step, inner)


def settings(config):
    named = config.registry.named
    yield from tables("", config._extended(Settings), skip=("channels", "sources", "inputs", "enrichers"))
    yield from tables("sources.x", config._extended(SourceSettings), skip=("collector",))
    for name, channel in named("channels").items():
        model = _joined(ChannelSettings, channel.Settings, *(limiter.Settings for limiter in config.limiters))
        yield from tables(f"channels.x({name})", model)
    for name, collector in named("collectors").items():
        yield from tables(f"sources.x.collector({name})", collector.Settings)
    for name, each in named("inputs").items():
        yield from tables(f"inputs.{name}", each.settings)
    for kind in ("processors", "enrichers"):
        for name, each in named(kind).items():
            yield from tables(f"{kind}.{name}", each.Settings)


def routes(folder):
    server = Server(folder).start()
    try:
        paths = server.http.get("/openapi.json").json()["paths"]
    finally:
        server.stop()
    described = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    return sorted([*described, "HEAD /healthz", *site._OPEN, *site._GUARDED])


def freeze(checkout):
    example = surface.FILE.with_name("example")
    shutil.rmtree(example, ignore_errors=True)
    shutil.copytree(checkout / "examples/hushbell_example", example, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(checkout / "examples/hushbell.toml", example)
    config = Config({}, checkout)
    processors = sorted(config.registry.named("processors"))
    actions = Router()._simulation.engine._actions._known
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "names": surface.names(),
            "commands": surface.commands(),
            "settings": dict(settings(config)),
            "actions": {name: keys(model) for name, (model, _) in sorted(actions.items())},
            "identities": sorted(config.identities.keys() - {"unregistered"} | {"key"}),
            "routes": routes(Path(folder) / "server"),
            "processors": processors,
            "chain": chain(Path(folder), processors),
        }
    surface.FILE.write_text("{\n" + ",\n".join(_lines(*part) for part in parts.items()) + "\n}\n", encoding="utf-8")


def _lines(name, part):
    """JSON with one entry on each line."""
    if isinstance(part, list):
        return f'"{name}": {json.dumps(part, indent=2)}'
    entries = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items()]
    return f'"{name}": {{\n' + ",\n".join(entries) + "\n}"
