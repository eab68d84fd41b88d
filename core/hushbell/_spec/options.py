"""The base of every settings model: no unknown keys, and text that may come from a variable or a file."""

import difflib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from hushbell._spec.reason import Reason, SettingsError, placed
from hushbell._spec.text import read_text
from hushbell._spec.times import parse_duration, parse_time, parse_wait, parse_zone

T = TypeVar("T")


@dataclass
class Origin:
    """The settings file being read: its folder, the values that it took from elsewhere, and who serves `configure`."""

    folder: Path
    secrets: set[str] = field(default_factory=set)
    build: Callable[[str, str, Mapping[str, Any], str], Any] | None = None


_origin: ContextVar[Origin | None] = ContextVar("origin", default=None)
_BEFORE_TABLES = ("language", "timezone", "locales")  # added at the end of a file, they fall into its last table
_MOVE_IT_UP = Reason("; a setting for the whole file goes at its top, above the first [table]")


@contextmanager
def reading(origin: Origin) -> Iterator[None]:
    """Allow `{ env = ... }` and `{ file = ... }`. Outside this, as in a request, they are never looked up."""
    token = _origin.set(origin)
    try:
        yield
    finally:
        _origin.reset(token)


def configure(kind: str, name: str, table: Mapping[str, Any], *, noun: str) -> Any:
    """Build what a hook of your own listed, from its table. Call it in a validator of the settings.

    It finds the class `name` of the hook `hushbell_KIND`, and passes it the table as its `Settings`.
    Returns those settings, for which `hub.configured` gives the instance. `noun` names the kind in errors.
    """
    origin = _origin.get()
    if origin is None or origin.build is None:
        raise TypeError("configure works only while the settings are read")
    return origin.build(kind, name, table, noun)


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of an error message that names the nearest known word."""
    names = sorted(known)
    if near := difflib.get_close_matches(word.lower(), names, n=1, cutoff=0.5):
        return Reason('; did you mean "%(near)s"?', near=near[0])
    return Reason("; known: %(names)s", names=", ".join(names) or Reason("none"))


def unknown_name(noun: str, name: object, known: Iterable[str], place: str = "") -> str:
    """Return the mistake of a name that is not among the known ones. `noun` says what it should have named."""
    hint = suggest(str(name), known)
    return placed(place, Reason('unknown %(noun)s "%(name)s"%(hint)s', noun=noun, name=f"{name!s:.64}", hint=hint))


class Options(BaseModel):
    """A table of settings, or the body of an action. A default may be written as in settings, such as `"5m"`.

    An unknown key is an error that names the nearest known one.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, validate_default=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_and_look_up(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = {info.alias or name: info for name, info in cls.model_fields.items()}
        origin = _origin.get()
        for key in data:
            if key not in fields:
                hint = _MOVE_IT_UP if origin and key in _BEFORE_TABLES else suggest(str(key), fields)
                raise ValueError(Reason('unknown key "%(key)s"%(hint)s', key=key, hint=hint))
        if origin is None:
            return data
        return {key: _look_up(value, fields[key].annotation, key, origin) for key, value in data.items()}


def found_in(value: object, kind: type[T], place: str = "") -> Iterator[tuple[str, T]]:
    """Yield each value of a type in some settings, with its place."""
    if isinstance(value, kind):
        yield place, value
    elif isinstance(value, BaseModel | Mapping):
        for name, each in (vars(value) if isinstance(value, BaseModel) else value).items():
            yield from found_in(each, kind, f"{place}.{name}".lstrip("."))
    elif isinstance(value, list | tuple):
        for number, each in enumerate(value):
            yield from found_in(each, kind, f"{place}[{number}]")


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [each for part in get_args(annotation) for each in _alternatives(part)]
    return [annotation]


def _look_up(value: Any, annotation: Any, key: str, origin: Origin) -> Any:
    """Replace `{ env = ... }` and `{ file = ... }` by their text. A tag named `env` or `file` stays a tag."""
    if not isinstance(value, dict | list):
        return value
    for expected in _alternatives(annotation):
        base, inner = get_origin(expected) or expected, (get_args(expected) or (Any,))
        if expected is Any or (isinstance(base, type) and issubclass(base, BaseModel)):
            return value
        if isinstance(value, dict) and base in (dict, Mapping):
            return {name: _look_up(each, inner[-1], f"{key}.{name}", origin) for name, each in value.items()}
        if isinstance(value, list) and base in (list, tuple, set, frozenset):
            return [_look_up(each, inner[0], key, origin) for each in value]
    if isinstance(value, dict) and value.keys() in ({"env"}, {"file"}):
        text = fetch(value, key, origin.folder)
        origin.secrets.add(text)
        return text
    return value


def fetch(reference: dict[str, Any], key: str, folder: Path) -> str:
    """Return the text that `{ env = ... }` or `{ file = ... }` names. Raises `ValueError`."""
    if "env" in reference:
        name = str(reference["env"])
        if name not in os.environ:
            raise ValueError(Reason("%(key)s: the environment variable %(name)s is not set", key=key, name=name))
        return os.environ[name]
    try:
        return read_text(folder / Path(str(reference["file"])).expanduser()).strip()
    except SettingsError as error:
        raise ValueError(placed(key, error)) from None


def _beside_settings(path: Path) -> Path:
    origin = _origin.get()
    return (origin.folder if origin else Path.cwd()) / path.expanduser()


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def fold_case(value: object) -> object:
    """Lets a fixed word be written in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
SettingsPath = Annotated[Path, AfterValidator(_beside_settings)]
Text = Annotated[str, BeforeValidator(_as_text)]
Duration = Annotated[float, BeforeValidator(parse_duration)]
Wait = Annotated[float, BeforeValidator(parse_wait)]
Time = Annotated[float, BeforeValidator(parse_time)]
Zone = Annotated[ZoneInfo, PlainValidator(parse_zone, json_schema_input_type=str), PlainSerializer(str)]
