"""The base of the stand-ins for providers that cannot be run here. They keep state, and enforce documented limits."""

import email
import email.policy
import json
import threading
from urllib.parse import parse_qsl, urlsplit

from support.mock import Mock

LARGEST_PICTURE = 100_000  # far below any provider's, so that a test can pass it


class Refusal(Exception):
    """Its arguments are a status, a body and perhaps headers."""


class StandIn(Mock):
    """`handle(seen, path, fields)` gives the answer's JSON. Each of `scripted` replaces one answer, in order."""

    status = 200

    def __init__(self):
        self.scripted, self.changed = [], threading.Condition()
        super().__init__(self._respond)

    def _respond(self, seen):
        try:
            with self.changed:
                if self.scripted:
                    raise Refusal(*self.scripted.pop(0))
                status, body, headers = self.status, self.handle(seen, urlsplit(seen.path).path, _fields(seen)), []
        except Refusal as refusal:
            status, body, *headers = refusal.args
        return status, dict(*headers), body if isinstance(body, bytes) else json.dumps(body).encode()


def _fields(seen):
    """The query and the body together. A file is bytes."""
    fields, kind = dict(parse_qsl(urlsplit(seen.path).query)), seen.headers.get("Content-Type", "")
    if kind.startswith("application/json"):
        return fields | seen.json()
    if kind.startswith("application/x-www-form-urlencoded"):
        return fields | dict(parse_qsl(seen.body.decode()))
    if kind.startswith("multipart/"):
        form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + seen.body, policy=email.policy.HTTP)
        for part in form.iter_parts():
            value = part.get_payload(decode=True)
            fields[part.get_param("name", header="Content-Disposition")] = (
                value if part.get_filename() else value.decode()
            )
    return fields


def has_a_dot(url):
    return "." in urlsplit(url).hostname
