"""Checking a table against its model, with pydantic's mistakes as reasons."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_core._pydantic_core import list_all_errors

from hushbell._spec.reason import Reason, SettingsError, lines, placed, reason_of


def explain(error: ValidationError, place: str = "", hint: Callable[[ErrorDetails], str | None] | None = None) -> str:
    """One line per mistake, each naming its place. Values are left out, as they may be secrets."""
    found = []
    for mistake in error.errors(include_url=False):
        path = place + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
        path = path.removesuffix(".[key]")
        found.append(placed(path.lstrip("."), (hint and hint(mistake)) or cause_of(mistake)))
    return lines(found)


@cache
def _templates() -> dict[str, str]:
    """Pydantic's messages by their type, written as a catalogue has them."""
    return {each["type"]: re.sub(r"{(\w+)}", r"%(\1)s", each["message_template_python"]) for each in list_all_errors()}


def cause_of(mistake: Mapping[str, Any]) -> str:
    """One of pydantic's mistakes, as a `Reason` where it can be one."""
    figures = mistake.get("ctx", {})
    if mistake["type"] == "value_error" and isinstance(figures.get("error"), Exception):
        return reason_of(figures["error"])
    if mistake["type"] in ("literal_error", "enum") and " or " in figures["expected"]:
        others, _, last = figures["expected"].rpartition(" or ")
        figures = {"expected": Reason("%(others)s or %(last)s", others=others, last=last)}
    with suppress(KeyError):
        counted = figures.get("min_length", figures.get("max_length"))
        reason = Reason(_templates()[mistake["type"]], expected_plural="" if counted == 1 else "s", **figures)
        if reason == mistake["msg"]:
            return reason
    return str(mistake["msg"]).removeprefix("Value error, ")


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], data: object, place: str) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise SettingsError(explain(error, place, partial(_wrong_shape, model, place))) from None


def _wrong_shape(model: type[BaseModel], place: str, mistake: ErrorDetails) -> str | None:
    kind, keys = mistake["type"], [part for part in mistake["loc"] if isinstance(part, str)]
    if isinstance(mistake["input"], dict):
        if kind == "string_type":
            return Reason('expected text, { env = "NAME" } or { file = "PATH" }')
        if kind in ("list_type", "tuple_type") and not place and len(mistake["loc"]) == 1:
            return Reason(
                "expected a list; write each table of a list with double brackets, such as [[%(name)s]]", name=keys[0]
            )
    if kind in ("model_type", "dict_type"):
        field = model.model_fields.get(keys[0]) if len(keys) == 2 and not place else None
        if field and get_origin(field.annotation) is dict:
            return Reason("expected a table with a name of its own, such as [%(key)s.NAME]", key=keys[0])
        return Reason("expected a table")
    return None
