"""The operator's Jinja in mappings. Only settings are compiled; a sender's text is always a value."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from hushbell import Reason

if TYPE_CHECKING:
    from jinja2 import Environment

VARIABLES = ("data", "text", "lines", "query", "headers", "topic", "item")


@cache
def _environment() -> "Environment":
    from jinja2 import ChainableUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Payloads(ImmutableSandboxedEnvironment):
        def getattr(self, value: Any, name: str) -> Any:
            """`data.items` and `data.values` mean the sender's members, if it has sent any of those names."""
            return value[name] if isinstance(value, dict) and name in value else super().getattr(value, name)

    return Payloads(undefined=ChainableUndefined, finalize=lambda value: "" if value is None else value)


@lru_cache(maxsize=4096)
def template(source: str) -> Callable[..., str]:
    return _environment().from_string(source).render


@lru_cache(maxsize=4096)
def expression(source: str) -> Callable[..., Any]:
    return _environment().compile_expression(source)


@lru_cache(maxsize=4096)
def variables_in(source: str) -> frozenset[str]:
    from jinja2.meta import find_undeclared_variables

    return frozenset(find_undeclared_variables(_environment().parse(source)))


def _checked(source: str, build: Callable[[str], object], as_template: str) -> str:
    from jinja2 import TemplateSyntaxError

    try:
        build(source)
        unknown = sorted(variables_in(as_template).difference(VARIABLES))
    except TemplateSyntaxError as error:
        raise ValueError(
            Reason("not valid Jinja, in line %(line)s: %(cause)s", line=error.lineno, cause=error.message)
        ) from None
    if unknown:
        known = ", ".join(VARIABLES)
        raise ValueError(
            Reason(
                'unknown variable "%(name)s"; did you mean "data.%(name)s"? Known: %(known)s',
                name=unknown[0],
                known=known,
            )
        )
    return source


def _expression(source: str) -> str:
    bare = source.strip().removeprefix("{{").removesuffix("}}")
    return _checked(bare, expression, f"{{{{ {bare} }}}}")


Template = Annotated[
    str,
    BeforeValidator(lambda value: str(value).lower() if isinstance(value, int | float) else value),
    AfterValidator(lambda source: _checked(source, template, source)),
]
Expression = Annotated[str, AfterValidator(_expression)]
