"""Output in the reader's language, for commands that have no `--language`."""

from collections.abc import Mapping
from typing import Any

import click

from hushbell import Reason, printable
from hushbell.cli import Speech, with_speech


def speech() -> Speech:
    """What `with_speech` passes to the running command when no flag names a language."""
    passed: list[Speech] = []
    with_speech(lambda say: passed.append(say))(language=None)
    return passed[0]


def echo(text: str, *, err: bool = False) -> None:
    click.echo(printable(speech()(text)), err=err)


def term(text: str) -> Reason:
    """A fixed text from elsewhere, such as a state in the API, to be looked up in the catalogue."""
    return Reason(text.replace("%", "%%"))


def cause_of(mistake: Mapping[str, Any]) -> object:
    """One of pydantic's mistakes, as a figure of a `Reason`."""
    return mistake["ctx"]["error"] if mistake["type"] == "value_error" else term(mistake["msg"])
