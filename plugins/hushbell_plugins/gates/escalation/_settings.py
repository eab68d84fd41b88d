"""The table `[processors.escalation]`, and what `hushbell check` says about it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from hushbell import (
    NEVER,
    Duration,
    Names,
    Options,
    ProcessorSettings,
    Reason,
    Rule,
    Settings,
    Severity,
    Wait,
    format_duration,
)


class EscalationStep(Options):
    """Whom to ring, and how long after the first telling."""

    after: Duration
    to: Names = Field(min_length=1)


def _escalating(word: object) -> Severity:
    with suppress(ValueError):
        if (severity := Severity.parse(word)) >= Severity.ERROR:
            return severity
    raise ValueError(Reason("only error and critical can be listed, since nothing milder escalates"))


def _by_severity(repeat: object) -> object:
    if isinstance(repeat, dict):
        return {_escalating(word): wait for word, wait in repeat.items()}
    return dict.fromkeys((Severity.ERROR, Severity.CRITICAL), repeat)


class EscalationSettings(ProcessorSettings):
    after: Wait = 900
    only_new: bool = False
    steps: tuple[EscalationStep, ...] = ()
    repeat: Annotated[dict[Severity, Annotated[Wait, Field(ge=1)]], BeforeValidator(_by_severity)] = Field(
        default_factory=dict
    )
    repeat_for: Wait = Field(default=86400, gt=0)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(later.after < earlier.after for earlier, later in pairwise(self.steps)):
            raise ValueError(
                Reason("steps: each `after` counts from the first telling, so none can be less than the one before")
            )
        return self

    def repeat_at(self, severity: Severity) -> float | None:
        wait = self.repeat.get(severity, NEVER)
        return None if wait == NEVER else wait

    def addressees(self) -> list[str]:
        return [name for step in self.steps for name in step.to]


def advice(config: Settings) -> Iterator[str]:
    shared = config.processors.get("escalation", {})
    rules = [(rule, EscalationSettings.model_validate(shared | _own(rule))) for rule in config.rules]
    for number, (rule, settings) in enumerate(rules):
        if settings.enabled and settings.steps and (rule.escalate_to or "after" in _own(rule)):
            yield Reason(
                'rule "%(rule)s" has escalation steps, so its escalate_to and escalation.after are not used',
                rule=rule.name,
            )
        for later, its in rules[number + 1 :] if rule.proceed else ():
            if _may_meet(rule, later):
                yield from _unused(rule, settings, later, its)
                if not later.proceed and later.match in (rule.match, Rule().match):
                    break


def _own(rule: Rule) -> dict[str, object]:
    return dict(rule.processors.get("escalation", {}))


def _may_meet(one: Rule, other: Rule) -> bool:
    """False only where the two plainly ask for different values of one field or tag."""
    first, second = one.match.to_json(), other.match.to_json()
    pairs = [(first, second), (first.get("tags", {}), second.get("tags", {}))]
    return not any(
        isinstance(value, str) and isinstance(theirs.get(key), str) and value != theirs[key]
        for ours, theirs in pairs
        for key, value in ours.items()
        if not key.endswith("_severity")
    )


def _unused(first: Rule, used: EscalationSettings, later: Rule, its: EscalationSettings) -> Iterator[str]:
    """What a later rule asks for in vain, since an alert has the settings of its first rule."""
    if its.steps != used.steps and "steps" in _own(later):
        yield Reason(
            'rule "%(first)s" continues to "%(later)s", whose escalation.steps an alert of both does not follow; '
            'give "%(first)s" all the steps',
            first=first.name,
            later=later.name,
        )
    elif its.after != used.after and not its.steps and ("after" in _own(later) or later.escalate_to):
        yield Reason(
            'rule "%(first)s" continues to "%(later)s", whose escalation.after = %(after)s is ignored for an alert '
            'of both; for several hops, give "%(first)s" escalation.steps',
            first=first.name,
            later=later.name,
            after=format_duration(its.after),
        )
