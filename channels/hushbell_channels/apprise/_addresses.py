"""A mail URL's addresses, read exactly.

Apprise searches the text for what looks like an address on the internet. It passes over `root@localhost`, and cuts
`ops@example.org2` short, without a word.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from email.errors import MessageError
from email.headerregistry import Address
from email.utils import unquote
from typing import Any

from apprise.utils.parse import is_email

_ENTRY = re.compile(r'(?:"(?>(?:[^"\\]|\\.)*)"|<[^<>]*+>|[^,;])+')
_STAND_IN = "sender@example.com"

Mailbox = tuple[str, str]  # a name, which may be empty, and an address


@dataclass
class Addresses:
    """`None` stands for a text that is no address."""

    to: list[Mailbox | None]
    cc: list[Mailbox | None]
    bcc: list[Mailbox | None]
    sender: Mailbox | None

    @classmethod
    def take_from(cls, parts: dict[str, Any]) -> "Addresses":
        """Read a parsed URL. A sender that Apprise would refuse is replaced in it, until `give_to`."""
        given = parts.get("from_addr") or ""
        sender = None if is_email(given) else _mailbox(given)  # type: ignore[no-untyped-call]
        if sender:
            parts["from_addr"] = _STAND_IN
        return cls(_read(parts["targets"]), _read([parts.get("cc", "")]), _read([parts.get("bcc", "")]), sender)

    def give_to(self, service: Any) -> None:
        if self.sender:
            service.from_addr = self.sender
        to, cc, bcc = ({address: name for name, address in filter(None, each)} for each in (self.to, self.cc, self.bcc))
        service.targets = [(name, address) for address, name in to.items()] if self.to else [("", service.from_addr[1])]
        service.cc, service.bcc = set(cc), set(bcc)
        service.names |= cc | bcc
        service.invalid_targets = [each for each in (*self.to, *self.cc, *self.bcc) if each is None]


def _read(texts: Iterable[str]) -> list[Mailbox | None]:
    """Commas and semicolons part addresses, and so does a space after one."""
    entries = [entry for text in texts for entry in _ENTRY.findall(text)]
    apart = [each for entry in entries for each in re.findall(r'(?>(?:"[^"]*+"|[^@])*)(?:@\S*)?', entry)]
    return [_mailbox(each.strip()) for each in apart if each.strip()]


def _mailbox(text: str) -> Mailbox | None:
    """`ADDRESS` or `NAME <ADDRESS>`, or one of Apprise's own forms, such as `NAME:ADDRESS`."""
    name, _, address = text[:-1].rpartition("<") if text.endswith(">") else ("", "", text)
    local, _, domain = address.rpartition("@")  # not with `parseaddr`, which newer Pythons keep from reading [10.0.0.5]
    if " " not in address and ":" not in local:
        try:
            exact = Address(addr_spec=f"{local}@{domain.encode('idna').decode()}").addr_spec
        except (ValueError, IndexError, AttributeError, MessageError):
            return None
        return unquote(name.strip()), exact
    found: Any = is_email(text)  # type: ignore[no-untyped-call]
    return (found["name"], found["full_email"]) if found else None
