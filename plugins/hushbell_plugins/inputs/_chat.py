"""Putting one message together from the pieces of a chat's post."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hushbell import Refused
from hushbell_plugins.inputs._fields import LONGEST_TEXT, Fields, message, received, with_words
from hushbell_plugins.inputs._markup import plain

if TYPE_CHECKING:
    from starlette.requests import Request

_ONLY_MENTIONS = re.compile(r"(?:@[\w.-]+(?:\s+|$))+")


def token_in_path(request: "Request", body: bytes) -> str | None:
    return request.path_params.get("token")


def objects(parent: Fields, name: str) -> list[Fields]:
    """Return the objects in a list that may be missing."""
    listed = parent.get(name)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def scalar(value: Any) -> str:
    """Return a text or a number as text, and anything else as ""."""
    return str(value) if isinstance(value, str | int | float) else ""


class ChatPost:
    """The lines, link, picture and colours of a post. `unescape` undoes what the chat makes its senders escape."""

    def __init__(self, unescape: Callable[[str], str] = str) -> None:
        self.lines: list[str] = []
        self.colours: set[str] = set()
        self.image = ""
        self._unescape, self._link, self._bare_link, self._room = unescape, "", "", LONGEST_TEXT

    def link(self, address: str, label: str = "") -> str:
        """Take a link, and return the words for it. The first is the alert's, and later ones keep their address."""
        if not address.startswith(("http://", "https://")):
            return label
        if not label:
            self._bare_link = self._bare_link or address
            return address
        self._link = self._link or address
        return label if address in (self._link, label) else f"{label} ({address})"

    def lead_to(self, address: str) -> None:
        """Make this the alert's link, unless it has one."""
        self.link(address, address)

    def read(self, value: Any, *, markup: bool = True) -> str:
        """Return a piece as plain text. What comes after more than any event keeps is not read."""
        text = scalar(value)[: self._room].replace("\r\n", "\n")
        self._room -= len(text)
        return self._unescape(plain(text, self.link) if markup and text else text).strip()

    def add(self, *texts: str) -> None:
        self.lines += filter(None, texts)

    def add_field(self, name: Any, value: Any) -> None:
        self.add(": ".join(filter(None, (self.read(name).rstrip(":"), self.read(value)))))

    def event(self, upload: bytes = b"", **tags: str) -> Fields:
        """Return the fields of the message. Its title is the first line that says more than whom to call."""
        lines = sorted(self.lines, key=lambda line: bool(_ONLY_MENTIONS.fullmatch(line)))
        if not (lines or upload or self.image):
            raise Refused("the message has no text and no picture")
        if len(self.colours) == 1:  # mixed colours say nothing about the whole
            [tags["colour"]] = self.colours
        fields = message(
            "" if lines else received(""),
            "\n".join(lines),
            image=self.image,
            upload=upload,
            url=self._unescape(self._link or self._bare_link),
            tags={name: value for name, value in tags.items() if value},
        )
        return fields if lines else with_words(fields, received(""))
