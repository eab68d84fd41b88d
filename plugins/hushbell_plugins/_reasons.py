"""Keeping a `Reason` on its way through JSON, as in an action's body, in state, or out of another process.

The English stays where it is, and the packed form travels beside it, so what was stored without one still reads.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hushbell import Reason


def packed(text: object) -> list[Any] | None:
    """A reason's message and figures. Plain text has none."""
    if not isinstance(text, Reason):
        return None
    return [text.message, {name: packed(each) or each for name, each in text.figures.items()}]


def restored(text: str, form: Any) -> str:
    """The text as a `Reason` again, if the packed form is its own."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        if form and (reason := _unpacked(form)) == text:
            return reason
    return text


def _unpacked(form: Any) -> Reason:
    message, figures = form
    return Reason(message, **{name: _unpacked(v) if isinstance(v, list) else v for name, v in figures.items()})


def cleaned(text: str, clean: Callable[[str], str]) -> str:
    """What `clean` makes of a text. A reason stays one if cleaning its figures comes to the same."""
    whole = clean(str(text))
    if not isinstance(text, Reason):
        return whole
    figures = {name: cleaned(each, clean) if isinstance(each, str) else each for name, each in text.figures.items()}
    reason = Reason(text.message, **figures)
    return reason if reason == whole else whole
