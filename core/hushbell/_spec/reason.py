"""Reasons: English text that can be worded in the reader's language later, and the errors that carry one."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Self


class Reason(str):
    """A message and its figures. As text it is the English; a catalogue translates the message when it is shown.

        Reason("told %(count)s times on %(channel)s", count=3, channel="phone")

    A figure is text, a number, a `Severity`, another `Reason`, or an error that was raised with one. Joining or
    formatting a reason gives plain text.
    """

    __slots__ = ("figures", "message")

    message: str
    figures: dict[str, str | int]

    def __new__(cls, message: str, /, **figures: Any) -> Self:
        for name, value in figures.items():
            if type(value) is not int and type(value) is not Reason and not (type(value) is str and value.isascii()):
                figures[name] = _figure(value)
        reason = super().__new__(cls, message % figures)
        reason.message, reason.figures = str.__str__(message), figures
        return reason

    @classmethod
    def of(cls, text: str) -> Self:
        """Make a reason of a fixed text, such as a state in the API, so that it is looked up in the catalogue."""
        return cls(text.replace("%", "%%"))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.is_instance_schema(cls)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (pack(self),)


def _figure(value: object) -> str:
    if isinstance(value, Exception):
        value = reason_of(value)
    if type(value) is Reason:
        return value
    text = str(value).encode(errors="replace").decode()  # half a surrogate pair could not be stored
    return Reason(text) if isinstance(value, Enum) else text


def reason_of(error: Exception) -> str:
    """An error's text, still a `Reason` if it was raised with one."""
    return error.args[0] if len(error.args) == 1 and type(error.args[0]) is Reason else str.__str__(str(error))


def placed(place: object, cause: object) -> str:
    """Return a cause with the name of its file, key or field in front, if it has one."""
    return Reason("%(by)s: %(reason)s", by=place, reason=cause) if place else _figure(cause)


def lines(texts: Sequence[str]) -> str:
    """Several reasons as one, a line each."""
    figures = {str(number): text for number, text in enumerate(texts)}
    return texts[0] if len(texts) == 1 else Reason("\n".join(f"%({name})s" for name in figures), **figures)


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


def cleaned(text: str, clean: Callable[[str], str]) -> str:
    """Apply `clean` to a text. A reason stays one if cleaning its figures comes to the same."""
    whole = clean(str(text))
    if not isinstance(text, Reason):
        return whole
    figures = {name: cleaned(each, clean) if isinstance(each, str) else each for name, each in text.figures.items()}
    reason = Reason(text.message, **figures)
    return reason if reason == whole else whole


def pack(text: str) -> Packed:
    """A reason as it is stored: its message and its figures. Plain text is stored as it is."""
    if not isinstance(text, Reason):
        return str(text)
    return [text.message, {n: pack(each) if isinstance(each, Reason) else each for n, each in text.figures.items()}]


def unpack(packed: Packed) -> str:
    """Read what `pack` wrote. Raises `ValueError`."""
    if isinstance(packed, str):
        return packed
    try:
        message, figures = packed
        return Reason(message, **{n: unpack(each) if isinstance(each, list) else each for n, each in figures.items()})
    except (AttributeError, KeyError, TypeError):
        raise ValueError("not a reason") from None


def as_text(value: object) -> str:
    """Turn a reason into plain text, for JSON encoders."""
    if not isinstance(value, Reason):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return str(value)


class HushbellError(Exception):
    """A mistake that is shown as one message, without a traceback. It takes a message and figures as `Reason` does."""

    def __init__(self, message: object = "", /, *more: object, **figures: object) -> None:
        if message and type(message) is str:
            message = Reason(message, **figures) if figures else Reason.of(message)
        super().__init__(message, *more)

    @property
    def reason(self) -> str:
        """The message, ready to be translated."""
        return reason_of(self)


class SettingsError(HushbellError):
    """The settings, or a plugin that they name, cannot be used."""


class Refused(HushbellError, ValueError):
    """An event or an action is not accepted. The text names the cause."""


class NotFound(Refused):
    """An action names something that does not exist."""


class Unavailable(HushbellError):
    """Nothing can be stored just now; the sender should try again."""
