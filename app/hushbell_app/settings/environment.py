"""Laying `HUSHBELL_…` variables over the settings file."""

import os
import re
from collections.abc import Iterator
from typing import Any

from pydantic import create_model

from hushbell._config.processors import overlay
from hushbell._spec.reason import Reason, SettingsError
from hushbell._spec.settings import Settings


def variables() -> Iterator[tuple[str, list[str], str]]:
    """Yield each `HUSHBELL_…` variable that has a value: its name, the place that it sets, and its text."""
    for name, text in sorted(os.environ.items()):
        if text and name.lower().startswith("hushbell_"):
            yield name, name.lower().removeprefix("hushbell_").split("__"), text


def with_environment(data: dict[str, Any], model: type[Settings]) -> dict[str, Any]:
    """The file's values with the variables' laid over them."""
    if not any(variables()):
        return data
    from pydantic_settings import BaseSettings, EnvSettingsSource

    shapes: dict[str, Any] = {}
    for name, info in model.model_fields.items():
        default = None if name == "timezone" else info.get_default(call_default_factory=True, validated_data={})
        table = isinstance(default, dict) or hasattr(default, "model_fields_set")
        shapes[name] = (dict[str, Any] if table else list[Any] if isinstance(default, tuple | list) else str, None)
    source = EnvSettingsSource(
        create_model("Environment", __base__=BaseSettings, **shapes),
        env_prefix="HUSHBELL_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
    )
    try:
        return overlay(data, source())
    except ValueError as error:
        raise SettingsError("a HUSHBELL_ variable is not valid JSON: %(cause)s", cause=error) from None


def variables_behind(mistakes: str) -> Iterator[str]:
    """Name each variable that sets a place which the mistakes name, since the file may be right there."""
    places = [re.split(r"[.\[]", line.partition(":")[0].lower().replace("-", "_")) for line in mistakes.splitlines()]
    for name, own, _ in variables():
        if any(all(map(str.__eq__, own, place)) for place in places):
            yield Reason("note: the variable %(name)s overrides the file there", name=name)
