"""Asks a language model behind an OpenAI-compatible endpoint for a summary, tags and a severity."""

import re
import time
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from pydantic import Field, SecretStr, StringConstraints, field_validator

from hushbell import NEVER, Alert, Enricher, Enrichment, Hub, Question, Reason, Severity, Task, Wait, hookimpl
from hushbell.http import HeaderValue, WebAddress
from hushbell_plugins.enrich import _prompt
from hushbell_plugins.enrich._disclosure import Disclosure, DisclosureSettings
from hushbell_plugins.enrich._remote import Headers, Remote, ServiceError, decode, one_line
from hushbell_plugins.enrich._settings import enabled
from hushbell_plugins.enrich._warming import Patience, keep_loaded

MOST_ALERTS, MOST_TAGS = 10, 20
LONGEST_BODY, LONGEST_VALUE = 2000, 200
OLLAMA_PORT, WARM_EVERY = 11434, 240.0
REASONING = {"max_completion_tokens": 4096}  # its thinking counts too
_WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\s*\Z", re.DOTALL | re.IGNORECASE)


class LlmSettings(DisclosureSettings):
    base_url: WebAddress
    model: str = Field(min_length=1)
    api_key: HeaderValue | None = None
    headers: Headers = Field(default_factory=dict)
    context: str = Field(default="", max_length=2000)
    tags: tuple[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,29}$")], ...] = Field(
        default=("category", "component"), max_length=5
    )
    lower_severity: bool = False
    min_confidence: float = Field(default=0.8, ge=0, le=1)
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    parameters: dict[str, Any] = {"temperature": 0, "max_tokens": 256}  # noqa: RUF012
    warm_every: Wait | None = Field(default=None, ge=1)

    @property
    def request_headers(self) -> dict[str, SecretStr]:
        key = {"Authorization": SecretStr(f"Bearer {self.api_key.get_secret_value()}")} if self.api_key else {}
        return {**key, **self.headers}

    @property
    def warming_interval(self) -> float:
        """`warm_every`, or its default for this address."""
        return self.warm_every or (
            WARM_EVERY if urlsplit(self.base_url.get_secret_value()).port == OLLAMA_PORT else NEVER
        )

    @field_validator("parameters")
    @classmethod
    def _leaves_the_request_alone(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := parameters.keys() & {"model", "messages", "stream", "response_format"}:
            raise ValueError(Reason("%(name)s is set by Hushbell", name=min(taken)))
        return parameters


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


class _Trouble(msgspec.Struct):
    message: str


class _Refusal(msgspec.Struct):
    error: _Trouble | str


class _Reply(msgspec.Struct):
    summary: str | dict[str, str]
    tags: dict[str, str | None] | None = None
    severity: str | None = None
    confidence: float | None = None


class Llm(Remote[LlmSettings]):
    name = "llm"
    Settings = LlmSettings

    def __init__(self, settings: LlmSettings) -> None:
        super().__init__(settings)
        self._patience = Patience()
        self._parameters = settings.parameters

    def enrich(self, question: Question) -> Enrichment:
        settings = self.settings
        data, whole = self._describe(question.alerts)
        request = partial(self._post, self._request(data, question.languages))
        completion = decode(self._patience.ask(request, question.timeout), _Completion)
        reply = _read(completion.choices[0])
        severity, judgement = self._judge(reply, whole)
        if (usage := completion.usage) and usage.prompt_tokens:
            figures = {"judgement": judgement, "read": usage.prompt_tokens, "written": usage.completion_tokens}
            judgement = Reason("%(judgement)s; %(read)s tokens in, %(written)s out", **figures)
        tags = {f"ai_{name}": _cut((reply.tags or {}).get(name) or "", _prompt.LONGEST_TAG) for name in settings.tags}
        return Enrichment(
            summaries=_summaries(reply, question.languages),
            tags={name: value for name, value in tags.items() if value},
            severity=severity,
            by_model=True,
            asked=Reason("%(model)s, about %(data)s", model=settings.model, data=data),
            reason=judgement,
        )

    def _post(self, request: dict[str, Any], timeout: float) -> bytes:
        """Post a request. Once the model has refused the default parameters, it gets those for one that reasons."""
        settings, parameters, ends = self.settings, self._parameters, time.monotonic() + timeout
        base = urlsplit(settings.base_url.get_secret_value())
        url = base._replace(path=f"{base.path.rstrip('/')}/chat/completions").geturl()
        try:
            return self.post(url, settings.request_headers, parameters | request, timeout)
        except ServiceError as error:
            refused = re.match(r"HTTP 400: .*\b(max_tokens|temperature)\b", str(error))
            if not refused or parameters is REASONING or "parameters" in settings.model_fields_set:
                raise
        self._parameters = REASONING
        return self._post(request, ends - time.monotonic())

    def explain(self, status: int, body: bytes) -> str:
        """A provider that refuses a key may quote part of it."""
        if status in (401, 403):
            return Reason("HTTP %(status)s: check api_key", status=status)
        try:
            error = decode(body, _Refusal).error
        except ServiceError:
            return f"HTTP {status}"
        return f"HTTP {status}: {one_line(error if isinstance(error, str) else error.message)}"

    def _describe(self, alerts: Sequence[Alert]) -> tuple[str, bool]:
        """The alerts as JSON, and whether nothing had to be cut."""
        shown, listed = Disclosure(self.settings, alerts), []
        whole, room = len(alerts) <= MOST_ALERTS, LONGEST_BODY // min(len(alerts), MOST_ALERTS)
        for alert in alerts[:MOST_ALERTS]:
            fields = shown.fields(alert, "source", "type", "source_ref", "title", "body")
            tags = {name[:LONGEST_VALUE]: text[:LONGEST_VALUE] for name, text in [*fields["tags"].items()][:MOST_TAGS]}
            cut = fields | {"body": fields["body"][:room], "tags": tags}
            whole &= cut == fields
            listed.append({name: value for name, value in cut.items() if value})
        more = {"more_alerts": len(alerts) - len(listed)} if len(alerts) > len(listed) else {}
        # A server that finds `<|im_end|>` or the like in a message takes it for the end of the data.
        return msgspec.json.encode({"alerts": listed, **more}).decode().replace("<", r"\u003c"), whole

    def _request(self, data: str, languages: Sequence[str]) -> dict[str, Any]:
        settings = self.settings
        shape = {"name": "enrichment", "strict": True, "schema": _prompt.schema(languages, settings.tags)}
        formats: dict[str, dict[str, Any]] = {
            "json_schema": {"response_format": {"type": "json_schema", "json_schema": shape}},
            "json_object": {"response_format": {"type": "json_object"}},
        }
        messages = [
            {"role": "system", "content": _prompt.instructions(languages, settings.tags, settings.context)},
            {"role": "user", "content": data},
        ]
        request = {"model": settings.model, "messages": messages, "stream": False}
        return request | formats.get(settings.response_format, {})

    def _judge(self, reply: _Reply, whole: bool) -> tuple[Severity | None, str]:
        """A proposal to raise goes on too, for the core to refuse on the record."""
        # Not `Severity.parse`: its synonyms would turn a model's "none" into info.
        severity = Severity.__members__.get((reply.severity or "").strip().upper())
        if severity is None:
            return None, Reason("no known severity")
        confidence, least = reply.confidence, self.settings.min_confidence
        if confidence is None or not 0 <= confidence <= 1:
            return None, _unused(severity, Reason("it comes with no confidence between 0 and 1"))
        said = Reason("%(severity)s with confidence %(confidence)s", severity=severity, confidence=f"{confidence:g}")
        if not self.settings.lower_severity:
            return None, _unused(said, Reason("lower_severity is off"))
        if confidence <= least:
            return None, _unused(said, Reason("it is not above min_confidence = %(least)s", least=f"{least:g}"))
        if not whole:
            return None, _unused(said, Reason("the model saw only part of the text"))
        return severity, said


def _unused(proposal: Severity | str, cause: str) -> str:
    return Reason("%(proposal)s, not used: %(cause)s", proposal=proposal, cause=cause)


def _read(choice: _Choice) -> _Reply:
    if choice.finish_reason == "length":
        raise ServiceError("the model's reply was cut off at its limit of tokens")
    return decode(_WRAPPING.sub("", choice.message.content or ""), _Reply, Reason("the model's reply"))


def _summaries(reply: _Reply, languages: Sequence[str]) -> dict[str, str]:
    """A bare sentence counts only where one language was asked for."""
    given = reply.summary
    if isinstance(given, str):
        given = {languages[0]: given} if len(languages) == 1 else {}
    lines = {language: _cut(given.get(language, ""), _prompt.LONGEST_SUMMARY) for language in languages}
    return {language: line for language, line in lines.items() if line}


def _cut(text: str, length: int) -> str:
    line = one_line(text)
    return line if len(line) <= length else f"{line[: length - 1]}…"


async def keep_warm(hub: Hub) -> None:
    settings = enabled(hub.settings).get(Llm.name)
    if isinstance(settings, LlmSettings) and (every := settings.warming_interval) != NEVER:
        await keep_loaded(settings.base_url.get_secret_value(), settings.model, settings.request_headers, every)


@hookimpl
def hushbell_tasks() -> list[Task]:
    return [keep_warm]


@hookimpl
def hushbell_enrichers() -> list[type[Enricher[Any]]]:
    return [Llm]
