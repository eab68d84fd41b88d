"""Events, and how a sender's JSON becomes one."""

import base64
import re
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, Literal, Self, cast, get_args

import msgspec

from hushbell._spec.frozen import NOTHING
from hushbell._spec.reason import Reason, Refused, placed
from hushbell._spec.text import without_colours, without_logins, without_passwords
from hushbell._spec.times import format_time, parse_time

Kind = Literal["sample", "state", "message"]
KINDS = get_args(Kind)

OWN_SOURCE = "hushbell"
OPERATOR = "operator"  # the actor behind the administrator's token
MAX_TAGS = 100
MAX_TITLE = 500
MAX_BODY = 16_000
MAX_NAME = 1000
MAX_VALUE = 4000
MAX_LANGUAGES = 10
_UNSAFE_SCHEME = re.compile(r".*script|data|blob|file|filesystem|content|intent|jar|view-source|smb|ms-.*|.*-ms", re.I)


class Severity(IntEnum):
    """How bad a problem is. Members compare in this order; `str()` gives the lower-case name."""

    INFO = 1
    WARNING = 2
    ERROR = 3
    CRITICAL = 4

    def __str__(self) -> str:
        return _NAMES[self]

    def __format__(self, spec: str) -> str:
        return format(_NAMES[self], spec)

    @classmethod
    def parse(cls, word: object) -> "Severity":
        """Read a name or a usual synonym, in any letter case."""
        known = None if word is None else _WORDS.get(str(word).strip().lower())
        if known is None:
            raise Refused("expected info, warning, error or critical")
        return known

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            cls.parse,
            json_schema_input_schema=core_schema.literal_schema(list(_NAMES.values())),
            serialization=core_schema.to_string_ser_schema(),
        )


_NAMES = {severity: severity.name.lower() for severity in Severity}
_WORDS = {
    word: severity
    for severity, words in {
        Severity.INFO: "info information informational notice debug trace low none ok success",
        Severity.WARNING: "warning warn minor medium moderate average",
        Severity.ERROR: "error err major high failure failed fail",
        Severity.CRITICAL: "critical crit fatal emergency emerg alert panic disaster urgent page",
    }.items()
    for word in words.split()
}


class Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One immutable report from a source. Build it with `Event.parse`, which applies the limits.

    `unreported` marks a `resolved` event that is no recovery: the source has lost sight of the problem.
    `belated` marks one that happened some time ago, such as an item of a new feed's backlog.
    `replaces` marks a message that updates the latest one of its key.
    `anew` marks a new outage from a source that reports only changes: the key's open alert is over.
    `unrated` marks a message whose sender gave no priority, so that its severity is only a default.
    `translations` has a `title` and a `body` by language. `image` is a picture's address, and `upload` its file.
    A stored event keeps only that file's `upload_id`.
    """

    source: str = "default"
    type: str = ""
    source_ref: str = ""
    dedup_key: str = ""
    title: str = ""
    body: str = ""
    url: str = ""
    tags: Mapping[str, str] = {}
    severity: Severity = Severity.WARNING
    kind: Kind = "message"
    resolved: bool = False
    at: float | None = None
    ends_at: float | None = None
    id: str = ""
    unreported: bool = False
    belated: bool = False
    runbook: str = ""
    image: str = ""
    upload: bytes = b""
    translations: Mapping[str, Mapping[str, str]] = NOTHING
    replaces: bool = False
    anew: bool = False
    upload_id: str = ""
    unrated: bool = False

    @classmethod
    def parse(
        cls, fields: object, *, kind: Kind | None = None, severities: Mapping[str, Severity] | None = None
    ) -> Self:
        """Read a sender's fields, or raise `Refused` naming the bad one.

        `kind` applies if they give none. `severities` has the source's own words, in lower case.
        """
        if not isinstance(fields, dict):
            raise Refused("an event must be a JSON object")
        get = fields.get
        tags = without_passwords(_tags(get("tags")))
        word, type_, key = get("severity"), _name(get("type"), "type"), _name(get("dedup_key"), "dedup_key")
        event = cls(
            source=_name(get("source"), "source") or "default",
            type=type_,
            source_ref=_name(get("source_ref"), "source_ref"),
            dedup_key=key,
            title=_title(get("title"), "title"),
            body=_clean(get("body"), "body"),
            url=_clean(get("url"), "url", MAX_VALUE),
            severity=_severity(word, tags, severities) if word not in (None, "") else Severity.WARNING,
            tags=tags,
            kind=_kind(get("kind")) or kind or ("sample" if word not in (None, "") and (type_ or key) else "message"),
            resolved=_flag(get("resolved"), "resolved"),
            at=_optional(parse_time, get("at"), "at"),
            ends_at=_optional(parse_time, get("ends_at"), "ends_at"),
            id=_name(get("id"), "id"),
        )
        if event.kind == "message" and (word in (None, "") or _flag(get("unrated"), "unrated")):
            event = event.replace(unrated=True)
        if not _RARE.isdisjoint(fields):
            event = event.replace(**_rare_fields(fields))
        if not (event.title or event.type or (event.resolved and event.dedup_key)):
            raise Refused("title: give a title or a type (a recovery may give only its dedup_key)")
        return event

    def replace(self, **fields: Any) -> Self:
        """A copy with other values."""
        return msgspec.structs.replace(self, **fields)

    def to_json(self) -> dict[str, Any]:
        """The fields as `parse` reads them."""
        fields: dict[str, Any] = msgspec.to_builtins(self, enc_hook=str)
        fields |= {"source": self.source, "severity": str(self.severity), "kind": self.kind}
        return fields | {name: format_time(fields[name]) for name in ("at", "ends_at") if name in fields}


_RARE = frozenset(
    ("unreported", "belated", "runbook", "image", "upload", "translations", "replaces", "anew", "upload_id")
)


def _rare_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Read the fields that few events have. A bad picture is no error here: the intake says why it is not shown."""
    image, upload = fields.get("image"), fields.get("upload") or b""
    if isinstance(image, bytes) or (isinstance(image, str) and image.startswith("data:")):
        image, upload = "", image
    if not isinstance(upload, bytes):
        try:
            upload = base64.b64decode(str(upload).rpartition(",")[2]) or b"?"
        except ValueError:
            upload = b"?"
    return {
        **{name: _flag(fields.get(name), name) for name in ("unreported", "belated", "replaces", "anew")},
        "upload_id": _name(fields.get("upload_id"), "upload_id"),
        "runbook": _clean(fields["runbook"], "runbook", MAX_VALUE) if is_web_address(fields.get("runbook")) else "",
        "image": _text(image, "image")[:MAX_VALUE] if isinstance(image, str) else "",
        "upload": upload,
        "translations": _translations(fields.get("translations") or {}) or NOTHING,
    }


def is_web_address(value: object) -> bool:
    return isinstance(value, str) and value[:8].lower().startswith(("http://", "https://")) and value.isprintable()


def is_link(value: str) -> bool:
    """Return whether an address opens a page or an app. One that runs script or reads files does not."""
    scheme = re.match(r"([A-Za-z][\w+.-]{1,40})://", value)
    return bool(scheme and value.isprintable() and not _UNSAFE_SCHEME.fullmatch(scheme[1]))


def _translations(value: object) -> dict[str, dict[str, str]]:
    if not isinstance(value, dict) or not all(isinstance(each, dict) for each in value.values()):
        raise Refused('translations: expected a title and a body by language, such as {"zh-CN": {"title": "..."}}')
    if len(value) > MAX_LANGUAGES or not all(re.fullmatch(r"[A-Za-z][\w-]{1,34}", str(tag)) for tag in value):
        raise Refused('translations: expected at most %(most)s languages, named like "zh-CN"', most=MAX_LANGUAGES)
    return {
        tag: {
            "title": str(_title(texts.get("title"), f"translations.{tag}.title")),
            "body": str(_clean(texts.get("body"), f"translations.{tag}.body")),
        }
        for tag, texts in value.items()
    }


def _title(value: object, field: str) -> str:
    return _clean(value if type(value) is Reason else _text(value, field).strip(), field, MAX_TITLE)


def _clean(value: object, field: str, limit: int = MAX_BODY) -> str:
    """Return a text without logins, cut to a limit."""
    if value is None:
        return ""
    text = without_logins(_text(value, field)[: limit + MAX_NAME])
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    return value if type(value) is Reason and text == value else text


def _text(value: object, field: str) -> str:
    if type(value) is str:
        if value.isascii() and "\0" not in value:
            return value
        # Neither half a surrogate pair nor NUL can be stored.
        return value.encode(errors="replace").decode().replace("\0", "\ufffd")
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | float):
        return _text(str.__str__(value) if isinstance(value, str) else str(value), field)
    raise Refused("%(field)s: expected text", field=field)


def _name(value: object, field: str) -> str:
    if value is None:
        return ""
    if type(value) is str and len(value) <= MAX_NAME and value.isprintable():
        return value
    text = _text(value, field)
    if len(text) > MAX_NAME:
        raise Refused("%(field)s: over the limit of %(most)s characters", field=field, most=MAX_NAME)
    return text


def _tags(value: object) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Refused("tags: expected an object of names and values")
    if len(value) > MAX_TAGS:
        raise Refused("tags: over the limit of %(most)s tags", most=MAX_TAGS)
    try:  # nearly always, all are short and plain, which one look at them together shows
        together = "".join([*value, *value.values()])
    except TypeError:
        pass
    else:
        if len(together) <= MAX_NAME and together.isascii() and together.isprintable() and "://" not in together:
            return dict(value)
    return {
        _name(name, "tags"): _clean(without_colours(_text(text, f"tags.{name!s:.50}")), "tags", MAX_VALUE)
        for name, text in value.items()
        if text is not None
    }


def _severity(value: object, tags: dict[str, str], own: Mapping[str, Severity] | None) -> Severity:
    word = str(value) if isinstance(value, Severity) else _name(value, "severity")
    folded = word.strip().lower()
    known = (own and own.get(folded)) or _WORDS.get(folded)
    if known is None:
        tags["original_severity"] = word
    return known or Severity.ERROR


def _kind(value: object) -> Kind | None:
    if value is None:
        return None
    word = _name(value, "kind").strip().lower()
    if word and word not in KINDS:
        raise Refused("kind: expected sample, state or message")
    return cast(Kind, word) or None


def _flag(value: object, field: str) -> bool:
    if value is None or type(value) is bool:
        return value is True
    word = _name(value, field).strip().lower()
    if word not in ("", "true", "false", "1", "0"):
        raise Refused("%(field)s: expected true or false", field=field)
    return word in ("true", "1")


def _optional(parse: Callable[[object], float], value: object, field: str) -> float | None:
    try:
        return None if value is None or value == "" else parse(value)
    except Refused as error:
        raise Refused(placed(field, error)) from None


class Receipt(msgspec.Struct, frozen=True, gc=False):
    """What happened to one event, and why."""

    alert_id: str | None
    dedup_key: str | None
    verdict: Literal["passed", "held", "merged", "dropped", "recorded", "refused", "queued"]
    by: str | None
    reason: str

    def to_json(self) -> dict[str, Any]:
        """The receipt as the API answers it."""
        return msgspec.structs.asdict(self)
