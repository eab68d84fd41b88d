"""Changing the settings from a page or a command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from hushbell._spec.reason import Refused

if TYPE_CHECKING:
    from hushbell_app.spec.pages import Visit


@dataclass(frozen=True)
class Change:
    """`edit` changes the file's tables in place, or raises `Refused`. A `SecretStr` in them goes to a file of its own.

    `what`, best a `Reason`, is for the audit. `start` is the text to begin with if the file is missing or empty.
    """

    what: str
    edit: Callable[[dict[str, Any]], None]
    start: str = ""


class Unwritable(Refused):
    """The change has to be made by hand: `lines` are to be written, and the keys in `gone` removed."""

    def __init__(self, cause: str, lines: str, gone: Sequence[str]) -> None:
        super().__init__(cause)
        self.lines, self.gone = lines, gone


class SettingsFile(Protocol):
    """The settings file of a running server."""

    @property
    def tables(self) -> Mapping[str, Any]:
        """The tables that the server runs on, as they were written."""

    @property
    def last(self) -> tuple[str, str] | None:
        """The id and the description of the change that can be undone. It blocks."""

    async def change(self, change: Change, *, by: str) -> bool:
        """Edit the file, check it whole, and reload. Returns whether the server now restarts, for other ports."""

    async def undo(self, id: str, *, by: str) -> bool:
        """Take back the last change, likewise."""


@dataclass(frozen=True)
class FormField:
    """One field of a `SettingsForm`. A `secret` is never shown again. `one` and `several` pick from `choices`."""

    name: str
    label: str
    kind: Literal["text", "secret", "time", "one", "several"] = "text"
    example: str = ""
    required: bool = True
    default: Callable[[], str] = str
    choices: Callable[["Visit"], Sequence[str]] = lambda visit: ()


@dataclass(frozen=True)
class SettingsForm:
    """A form for the tables `[SECTION.NAME]`, on the Settings page under `heading`.

    `keys` gets the visit, whose fields are the answers, and the table as it is. It returns the keys to write, with
    `None` for those to remove, or raises `Refused`. A field that is named like a key starts with that key's value.
    `preview` gets the visit and the new table, and returns lines to read before saving. `code` makes a QR code's text.
    """

    name: str
    section: str
    heading: str
    title: str
    fields: Sequence[FormField]
    keys: Callable[["Visit", Mapping[str, Any]], Mapping[str, Any]]
    hint: str = ""
    preview: Callable[["Visit", Mapping[str, Any]], Sequence[str]] | None = None
    code: Callable[[Mapping[str, str]], str] | None = None
