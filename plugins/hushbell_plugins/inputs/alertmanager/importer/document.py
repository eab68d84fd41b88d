"""Reading alertmanager.yml. No message quotes a value, since it may be a secret."""

import re
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from hushbell import HushbellError, Reason, cause_of, parse_duration
from hushbell_plugins.inputs.alertmanager._matchers import Matcher, parse

Seconds = Annotated[
    float, BeforeValidator(lambda text: parse_duration(re.sub(r"(\d+)y", lambda n: f"{int(n[1]) * 365}d", str(text))))
]
Matchers = list[Annotated[list[Any], BeforeValidator(lambda text: parse(str(text)))]]


class _Loader(yaml.SafeLoader):
    """Scalars stay text, as they do for Alertmanager: `17:00` is no number, and `no` is no boolean."""


_Loader.yaml_implicit_resolvers = {
    first: [each for each in resolvers if each[0].endswith((":merge", ":null"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


class Table(BaseModel):
    """Keys that are not declared are kept, so that they can be listed as not carried over."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @property
    def others(self) -> dict[str, Any]:
        return self.model_extra or {}


def _joined(exact: Mapping[str, str | None], regexes: Mapping[str, str], written: list[list[Any]]) -> list[Matcher]:
    matchers = [Matcher(name, value or "") for name, value in exact.items()]
    matchers += [Matcher(name, value, is_regex=True) for name, value in regexes.items()]
    for matcher in matchers:
        matcher.fits("")
    return matchers + [matcher for line in written for matcher in line]


class RouteTable(Table):
    receiver: str = ""
    match: dict[str, str | None] = {}
    match_re: dict[str, str] = {}
    matchers: Matchers = []
    proceed: bool = Field(default=False, alias="continue")
    group_by: list[str] | None = None
    group_wait: Seconds | None = None
    group_interval: Seconds | None = Field(default=None, gt=0)
    repeat_interval: Seconds | None = Field(default=None, gt=0)
    mute_time_intervals: list[str] = []
    active_time_intervals: list[str] = []
    routes: list["RouteTable"] = []

    @property
    def conditions(self) -> list[Matcher]:
        return _joined(self.match, self.match_re, self.matchers)


class InhibitRule(Table):
    source_match: dict[str, str | None] = {}
    source_match_re: dict[str, str] = {}
    source_matchers: Matchers = []
    target_match: dict[str, str | None] = {}
    target_match_re: dict[str, str] = {}
    target_matchers: Matchers = []
    equal: list[str] = []

    @property
    def source(self) -> list[Matcher]:
        return _joined(self.source_match, self.source_match_re, self.source_matchers)

    @property
    def target(self) -> list[Matcher]:
        return _joined(self.target_match, self.target_match_re, self.target_matchers)


class Span(Table):
    start_time: str = Field(pattern=r"^(([01]?\d|2[0-3]):[0-5]\d)$")
    end_time: str = Field(pattern=r"^(([01]?\d|2[0-3]):[0-5]\d|24:00)$")


class Interval(Table):
    times: list[Span] = []
    weekdays: list[str] = []
    location: str = "UTC"


class NamedInterval(Table):
    name: str
    time_intervals: list[Interval] = []


class Receiver(Table):
    name: str


class Global(Table):
    resolve_timeout: Seconds | None = Field(default=None, gt=0)


class Document(Table):
    shared: Global = Field(default_factory=Global, alias="global")
    route: RouteTable
    receivers: list[Receiver] = []
    inhibit_rules: list[InhibitRule] = []
    time_intervals: list[NamedInterval] = []
    mute_time_intervals: list[NamedInterval] = []


def read(path: Path) -> Document:
    try:
        data = yaml.load(path.read_text(encoding="utf-8-sig"), _Loader)
        if not isinstance(data, dict):
            raise HushbellError("expected Alertmanager's settings, with a route and receivers")
        return Document.model_validate(data)
    except OSError as error:
        raise HushbellError("cannot read it: %(cause)s", cause=error.strerror) from None
    except UnicodeError:
        raise HushbellError("it is not UTF-8 text") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = re.sub(r" '[^']{20,}'", "", error.problem or "")
        raise HushbellError("line %(line)s: not valid YAML: %(cause)s", line=line, cause=problem) from None
    except ValidationError as error:
        raise HushbellError(reduce(_above, map(_mistake, error.errors()[:10]))) from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise HushbellError("not valid YAML: it has control characters, a wrong tag or too deep nesting") from None


def _mistake(mistake: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
    return Reason("%(place)s: %(cause)s", place=place[1:], cause=cause_of(mistake))


def _above(first: str, rest: str) -> str:
    return Reason("%(first)s\n%(rest)s", first=first, rest=rest)
