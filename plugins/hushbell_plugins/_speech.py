"""Output in the reader's language, for commands that have no `--language`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import click

from hushbell import Call, Reason, SettingsError, printable
from hushbell.cli import Speech, with_speech


def speech() -> Speech:
    """What `with_speech` passes to the running command when no flag names a language."""
    passed: list[Speech] = []
    with_speech(lambda say: passed.append(say))(language=None)
    return passed[0]


def echo(text: str, *, err: bool = False) -> None:
    click.echo(printable(speech()(text)), err=err)


def with_wording(answer: dict[str, Any], call: Call) -> dict[str, Any]:
    """If the query names a `language`, each object with reasons gains `worded`, as on the app's own routes."""
    if language := call.request.query_params.get("language"):
        with suppress(SettingsError):  # a broken catalogue must not hide what was done
            answer = _with_wording(answer, lambda text: call.hub.word(text, language))
    return answer


def _with_wording(value: Any, word: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_with_wording(each, word) for each in value]
    if not isinstance(value, dict):
        return value
    worded: dict[str, Any] = {}
    for name, field in value.items():
        if isinstance(field, Reason):
            worded[name] = word(field)
        elif isinstance(field, list) and any(isinstance(each, Reason) for each in field):
            worded[name] = [word(each) for each in field]
    inner = {name: _with_wording(field, word) for name, field in value.items()}
    return inner | {"worded": worded} if worded else inner


def as_worded(row: dict[str, Any]) -> dict[str, Any]:
    """One object of such an answer, with the wording in the place of the English."""
    return {**row, **row.get("worded", {})}


def term(text: str) -> Reason:
    """A fixed text from elsewhere, such as a state in the API, to be looked up in the catalogue."""
    return Reason(text.replace("%", "%%"))


def cause_of(mistake: Mapping[str, Any]) -> object:
    """One of pydantic's mistakes, as a figure of a `Reason`."""
    return mistake["ctx"]["error"] if mistake["type"] == "value_error" else term(mistake["msg"])
