"""A mapping: the templates that turn a payload of any shape into events."""

import re
from collections.abc import Mapping as Table
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from hushbell import Event, Options, Reason, Refused, Settings, SourceSettings
from hushbell_plugins.inputs._fields import Fields, headed, is_picture, is_secret, key_of, storable, time_or_none
from hushbell_plugins.inputs._templates import Expression, Template, expression, template, variables_in
from hushbell_plugins.inputs._wire import decode, parse

MOST_ITEMS = 5000
ERROR_TAG = "mapping_error"

_FIELDS = ("title", "body", "type", "source_ref", "dedup_key", "severity", "kind", "resolved", "url", "id", "at")
_ADDRESSES = ("runbook", "image")


class MappedText(Options):
    """The table `[mappings.NAME.translations.LANGUAGE]`."""

    title: Template = ""
    body: Template = ""


class Mapping(Options):
    """The table `[mappings.NAME]`."""

    source: str = Field(default="", max_length=1000)
    each: Expression | None = None
    when: Template = "true"
    title: Template = ""
    body: Template = ""
    type: Template = ""
    source_ref: Template = ""
    dedup_key: Template = ""
    severity: Template = ""
    kind: Template = ""
    resolved: Template = ""
    replaces: Template = ""
    url: Template = ""
    id: Template = ""
    at: Template = ""
    tags: dict[str, Template] = Field(default_factory=dict, max_length=99)
    runbook: Template = ""
    image: Template = ""
    upload: bool = False
    translations: dict[str, MappedText] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _makes_events(self) -> Self:
        if not (self.title or self.body or self.type or (self.resolved and self.dedup_key)):
            raise ValueError(Reason("give a title, a body or a type"))
        if self.resolved and not (self.dedup_key or self.type):
            raise ValueError(Reason("with resolved, give a dedup_key or a type, by which a recovery finds its alert"))
        if not self.each and self.uses("item"):
            raise ValueError(Reason('the variable "item" needs each, such as each = "data.alerts"'))
        kind = "" if "{" in self.kind else self.kind
        Event.parse({"title": "-", "kind": kind, "translations": {language: {} for language in self.translations}})
        return self

    def uses(self, variable: str) -> bool:
        translated = (source for each in self.translations.values() for source in (each.title, each.body))
        sources = (self.when, *(getattr(self, name) for name in _FIELDS + _ADDRESSES), *self.tags.values(), *translated)
        sources += (self.replaces,)
        return any(variable in variables_in(source) for source in (*sources, f"{{{{ {self.each} }}}}"))


def _name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII):
        raise ValueError(Reason("a mapping's name is part of an address: use letters, digits, hyphens and underscores"))
    return name


class WithMappings(Settings):
    mappings: dict[Annotated[str, AfterValidator(_name)], Mapping] = Field(default_factory=dict)


@dataclass(frozen=True)
class Payload:
    text: str = ""
    form: Fields | None = None
    query: Table[str, str] = field(default_factory=dict)
    headers: Table[str, str] = field(default_factory=dict)
    topic: str = ""
    upload: bytes = b""

    @classmethod
    def of(cls, mapping: Mapping, body: bytes, headers: Table[str, str], **more: Any) -> Self:
        """A message whose whole body is a text, or for a mapping with `upload` a picture."""
        if mapping.upload and is_picture(body):
            return cls(headers=headers, upload=body, **more)
        return cls(decode(body, headers.get("content-type", "")), headers=headers, **more)

    def variables(self, mapping: Mapping) -> Fields:
        query = {name: value for name, value in self.query.items() if name != "token"}
        headers = {name: value for name, value in self.headers.items() if not is_secret(name)}
        return {
            # Only for a mapping that reads it, so that any other takes broken JSON too.
            "data": self._data(mapping, query) if mapping.uses("data") else None,
            "text": self.text,
            "lines": [line.rstrip() for line in self.text.splitlines()],
            "query": query,
            "headers": headers,
            "topic": self.topic,
        }

    def _data(self, mapping: Mapping, query: Fields) -> Any:
        data = self.form or parse(self.text, self.headers.get("content-type", ""))
        if data is None and self.text and not (query or mapping.uses("text") or mapping.uses("lines")):
            raise Refused("the body is neither JSON nor a form; a mapping reads other text as `text`, not as `data`")
        return query if data is None else data


class _Rendering:
    """One event's templates. A template that fails is left out, and the event says so."""

    def __init__(self, variables: Fields) -> None:
        self._variables = variables
        self.errors: list[str] = []

    def __call__(self, place: str, source: str, otherwise: str = "") -> str:
        try:
            return template(source)(self._variables).strip() if source else ""
        except Exception as error:
            self.errors.append(f"{place}: {_cause(error)}")
            return otherwise


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error!s:.200}"


def _items(mapping: Mapping, variables: Fields) -> list[Any]:
    if mapping.each is None:
        return [None]
    try:
        value = expression(mapping.each)(variables)
        items = None if value is None or isinstance(value, str | dict) else list(value)
    except Exception as error:
        raise Refused("%(place)s: %(cause)s", place="each", cause=_cause(error)) from None
    if items is None:
        raise Refused("each: %(expression)s is not a list in this payload", expression=mapping.each.strip())
    if len(items) > MOST_ITEMS:
        raise Refused("over the limit of %(most)s events a request", most=f"{MOST_ITEMS:,}")
    return items


def _translations(mapping: Mapping, render: _Rendering, titled: bool) -> dict[str, Fields]:
    """A translated body gives up its first line as the title where the event's own body does."""
    found = {}
    for language, texts in mapping.translations.items():
        title, body = (render(f"translations.{language}.{key}", getattr(texts, key)) for key in ("title", "body"))
        if title or body:
            found[language] = {"title": title, "body": body} if titled else headed(title, body)
    return found


def _fields(name: str, mapping: Mapping, variables: Fields) -> Fields | None:
    render = _Rendering(variables)
    if render("when", mapping.when, "true").lower() in ("", "false", "0", "no", "off", "[]", "{}"):
        return None
    fields: Fields = {key: render(key, getattr(mapping, key)) for key in _FIELDS}
    tags = {key: value for key, source in mapping.tags.items() if (value := render(f"tags.{key}", source))}
    fields |= {key: address for key in _ADDRESSES if (address := render(key, getattr(mapping, key)))}
    if translations := _translations(mapping, render, titled=bool(fields["title"])):
        fields["translations"] = translations
    fields |= headed(fields["title"], fields["body"])
    fields |= {"resolved": fields["resolved"].lower() in ("true", "1", "yes"), "at": time_or_none(fields["at"])}
    if render("replaces", mapping.replaces).lower() in ("true", "1", "yes"):
        fields["replaces"] = True
    if render.errors:
        tags[ERROR_TAG] = "; ".join(render.errors)
        fields["title"] = fields["title"] or name
        fields["body"] = f"{fields['body']}\n\nmappings.{name}: {tags[ERROR_TAG]}".strip()
    if not (fields["title"] or fields["type"] or (fields["resolved"] and fields["dedup_key"])):
        raise Refused("title: the mapping gives no title, body or type for this payload")
    return storable({**fields, "tags": tags})


def map_payload(name: str, payload: Payload, settings: Settings, fixed_source: str | None = None) -> list[Fields]:
    """The fields of each event that a mapping makes of a payload, or `Refused`."""
    mapping = settings.section(WithMappings).mappings[name]
    source = fixed_source or mapping.source or name
    table = settings.source(source, SourceSettings)
    variables = payload.variables(mapping)
    found: list[Fields] = []
    by_type = mapping.resolved or mapping.replaces  # a later event must find the message by its type
    for item in _items(mapping, variables):
        if (fields := _fields(name, mapping, {**variables, "item": item})) is None:
            continue
        fields["kind"] = fields["kind"].lower() or table.kind or ("state" if mapping.resolved else "message")
        if payload.upload and not found:
            fields["upload"] = payload.upload
        # Under the key that its type would give it, a message would wait out the cooldown of the one before.
        if fields["kind"] == "message" and table.identity == "key" and not (fields["dedup_key"] or by_type):
            fields["dedup_key"] = key_of({**fields, "at": None, "id": None})
        found.append({**fields, "source": source})
    return found
