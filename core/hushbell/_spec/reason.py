"""Reasons: English text that remembers how it was made, so that it can be worded in the reader's language."""

from collections.abc import Callable
from enum import Enum
from typing import Any, Self


class Reason(str):
    """A message and its figures. As text it is the English; a catalogue translates the message when it is shown.

        Reason("told %(count)s times on %(channel)s", count=3, channel="phone")

    A figure is text, a number, a `Severity` or another `Reason`. Joining or formatting a reason gives plain text.
    """

    __slots__ = ("figures", "message")

    message: str
    figures: dict[str, str | int]

    def __new__(cls, message: str, /, **figures: Any) -> Self:
        for name, value in figures.items():
            if type(value) is not int and type(value) is not Reason and not (type(value) is str and value.isascii()):
                text = str(value).encode(errors="replace").decode()  # half a surrogate pair could not be stored
                figures[name] = Reason(text) if isinstance(value, Enum) else text
        reason = super().__new__(cls, message % figures)
        reason.message, reason.figures = str.__str__(message), figures
        return reason

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (pack(self),)


Packed = str | list[Any]


def worded(text: str, gettext: Callable[[str], str]) -> str:
    """A reason in the language of a catalogue. Plain text stays as it is, and so does a reason with a bad entry."""
    if not isinstance(text, Reason):
        return text
    figures = {name: worded(each, gettext) if isinstance(each, str) else each for name, each in text.figures.items()}
    try:
        return gettext(text.message) % figures
    except (KeyError, TypeError, ValueError):
        return str(text)


def pack(text: str) -> Packed:
    """A reason as it is stored: its message and its figures. Plain text is stored as it is."""
    if not isinstance(text, Reason):
        return str(text)
    return [text.message, {n: pack(each) if isinstance(each, Reason) else each for n, each in text.figures.items()}]


def unpack(packed: Packed) -> str:
    """Raises `ValueError` if it is not what `pack` gives."""
    if isinstance(packed, str):
        return packed
    try:
        message, figures = packed
        return Reason(message, **{n: unpack(each) if isinstance(each, list) else each for n, each in figures.items()})
    except (AttributeError, KeyError, TypeError):
        raise ValueError("not a reason") from None


def as_text(value: object) -> str:
    """For JSON encoders, which know no subclass of text."""
    if not isinstance(value, Reason):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return str(value)
