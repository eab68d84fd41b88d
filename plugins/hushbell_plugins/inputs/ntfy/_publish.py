"""Publishing, updating and clearing a message."""

import mimetypes
import re
import time
from email.errors import MessageError
from email.header import decode_header
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException

from hushbell import Call, Reason, Refused
from hushbell_plugins.inputs._fields import Fields, is_picture, message, received, text_of, with_words
from hushbell_plugins.inputs._wire import (
    HTTP_PRIORITY,
    any_case,
    parse,
    read_headers,
    read_text,
    reply,
    submit,
)
from hushbell_plugins.inputs.ntfy._templating import is_templated, rendered

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_SPELLINGS = {
    "title": ("x-title", "title", "t"),
    "message": ("x-message", "message", "m"),
    "priority": ("x-priority", "priority", "prio", "p"),
    "tags": ("x-tags", "tags", "tag", "ta"),
    "click": ("x-click", "click"),
    "attach": ("x-attach", "attach", "a"),
    "filename": ("x-filename", "filename", "file", "f"),
    "sequence_id": ("x-sequence-id", "sequence-id", "sid"),
    "template": ("x-template", "template", "tpl"),
}
_PRIORITIES = {"min": 1, "low": 2, "default": 3, "high": 4, "max": 5, "urgent": 5, "": 3, "0": 3}
_PRIORITIES |= {str(number): number for number in range(1, 6)}
_SEVERITIES = {1: "info", 2: "info", 3: "warning", 4: "error", 5: "critical"}
_ENCODED_WORD = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="  # RFC 2047
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s+{_ENCODED_WORD})*")
_TEMPLATED = ("title", "message", "priority")


def _header(headers: dict[str, str], name: str) -> str:
    value = headers.get(name, "").strip()
    if name == "priority" and HTTP_PRIORITY.fullmatch(value):
        return ""
    try:
        return _ENCODED_WORDS.sub(_decoded, value) if len(value) < 8192 else value
    except (MessageError, LookupError, ValueError):
        return value


def _decoded(words: re.Match[str]) -> str:
    return "".join(
        part.decode(charset or "utf-8", "replace") if isinstance(part, bytes) else part
        for part, charset in decode_header(words[0])
    )


def _parameters(request: "Request") -> Fields:
    """Headers win over the query."""
    headers, query = read_headers(request), {name.lower(): value for name, value in request.query_params.items()}
    found = {
        key: next(filter(None, [*(_header(headers, name) for name in names), *map(query.get, names)]), "")
        for key, names in _SPELLINGS.items()
    }
    return found | {"message": found["message"].replace("\\n", "\n")}


def _name(sent: Fields, key: str) -> str:
    name = text_of(sent, key)
    if not re.fullmatch(r"[-_A-Za-z0-9]{1,64}", name):
        raise Refused("%(field)s: expected 1 to 64 letters, digits, hyphens or underscores", field=key)
    return name


def _tag_list(value: object) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise Refused("tags: expected a list of words")
    return [word.strip() for word in words if word.strip()]


def _is_file(sent: Fields, body: bytes, text: str) -> bool:
    """A picture, a body beside a message and a file name, or binary data, which has both NULs and bad bytes."""
    return bool(body) and (
        is_picture(body) or bool(sent["message"] and sent["filename"]) or ("\0" in text and "\ufffd" in text)
    )


def _own_words(sent: Fields, file: bytes, cut: bool) -> Reason | None:
    """What Hushbell says in the sender's place."""
    name = text_of(sent, "filename")[:200]
    if file and not is_picture(file):
        if cut:
            return Reason("[%(name)s, over 4 MiB, not kept]", name=name or Reason("attachment"))
        if name:
            return Reason("[%(name)s, %(size)s bytes, not kept]", name=name, size=len(file))
        return Reason("[attachment, %(size)s bytes, not kept]", size=len(file))
    if text_of(sent, "title").strip() or text_of(sent, "message").strip():
        return None
    return received(name) if file else Reason("triggered")


def _attached_picture(sent: Fields) -> str:
    """`attach` may be any file. One whose name does not say, such as a camera's address, may be a picture."""
    address = text_of(sent, "attach")
    kind, _ = mimetypes.guess_type("/" + (text_of(sent, "filename") or re.split("[?#]", address)[0]))
    return address if kind is None or kind.startswith("image/") else ""


async def _publish(call: Call, sent: Fields, file: bytes = b"") -> "Response":
    topic, words = _name(sent, "topic"), _tag_list(sent["tags"])
    priority = _PRIORITIES.get(text_of(sent, "priority").strip().lower())
    if priority is None:
        raise Refused("priority: expected 1 to 5, or min, low, default, high, max or urgent")
    title, own = text_of(sent, "title"), _own_words(sent, file, call.cut)
    text = f"{text_of(sent, 'message')}\n{own or ''}".strip()
    tags = {name: value or "true" for name, _, value in (word.partition("=") for word in words)}
    link, image = text_of(sent, "click") or text_of(sent, "attach"), _attached_picture(sent)
    # The key has a file that is no picture by its note, and a picture that is the link by the link.
    fields = message(
        title,
        text,
        image="" if image == link else image,
        upload=file if is_picture(file) else b"",
        severity=_SEVERITIES[priority],
        url=link,
        tags=tags | {"topic": topic},
    )
    fields = (with_words(fields, own) if own else fields) | {"image": image, "upload": file, "unrated": priority == 3}
    # The id in the answer also serves as a sequence id, as it does in ntfy.
    sequence = _name(sent, "sequence_id") if sent["sequence_id"] else fields["dedup_key"]
    await submit(call, fields | {"dedup_key": f"{topic}/{sequence}", "replaces": bool(sent["sequence_id"])}, "ntfy")
    shown = {"title": title, "message": text or "triggered", "priority": priority, "tags": words}
    return _answer("message", topic, sequence, {name: value for name, value in shown.items() if value})


def _answer(event: str, topic: str, sequence: str, more: Fields) -> "Response":
    now = int(time.time())
    head = {"id": sequence, "sequence_id": sequence, "time": now, "expires": now + 86400}
    return reply({**head, "event": event, "topic": topic, **more})


async def publish_json(call: Call) -> "Response":
    """With a template, the member `message` holds the JSON that fills it, as in ntfy."""
    parameters, given = _parameters(call.request), any_case(parse(read_text(call)))
    sent = parameters | {name: value for name, value in given.items() if value}
    if is_templated(parameters["template"]):
        templates = {name: text_of(sent, name) for name in _TEMPLATED} | {"message": parameters["message"]}
        sent |= rendered(templates, text_of(given, "message"))
    return await _publish(call, sent)


async def publish(call: Call) -> "Response":
    sent, text = _parameters(call.request) | call.request.path_params, read_text(call)
    if is_templated(sent["template"]):
        if call.cut:
            raise HTTPException(413, Reason("a template's JSON is over the limit of 4 MiB"))
        return await _publish(call, sent | rendered({name: sent[name] for name in _TEMPLATED}, text))
    if _is_file(sent, call.body, text):
        return await _publish(call, sent, call.body)
    return await _publish(call, sent | {"message": text or sent["message"]})


async def withdraw(call: Call) -> "Response":
    topic, sequence = (_name(call.request.path_params, key) for key in ("topic", "sequence_id"))
    await submit(call, {"dedup_key": f"{topic}/{sequence}", "resolved": True, "kind": "message"}, "ntfy")
    return _answer("message_delete" if call.request.method == "DELETE" else "message_clear", topic, sequence, {})
