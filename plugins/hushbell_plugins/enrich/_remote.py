"""Posting JSON to a service that may hang, drip or talk nonsense."""

import codecs
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from pydantic import SecretStr, StringConstraints

from hushbell import Enricher, History, HushbellError, Reason, printable
from hushbell.http import HeaderValue, WebClient, finish, tls_context
from hushbell_plugins.enrich._disclosure import DisclosureSettings

LONGEST_ANSWER = 64 * 1024
_ANSWER = Reason("the answer")
T = TypeVar("T")
S = TypeVar("S", bound=DisclosureSettings)


class ServiceError(HushbellError):
    """The service gave no usable answer."""


Headers = dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")], HeaderValue]


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def decode(data: bytes | str, shape: type[T], what: str = _ANSWER) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise ServiceError("%(what)s has the wrong shape: %(cause)s", what=what, cause=error) from None
    except (ValueError, RecursionError):
        raise ServiceError("%(what)s is not JSON", what=what) from None


def too_late(timeout: float) -> TimeoutError:
    return TimeoutError(Reason("no answer within %(seconds)s s", seconds=f"{timeout:.3g}"))


def _status_only(status: int, body: bytes) -> str:
    return f"HTTP {status}"


async def post(
    url: str,
    headers: Mapping[str, SecretStr],
    document: object,
    timeout: float,
    explain: Callable[[int, bytes], str] = _status_only,
) -> bytes:
    """Return the answer's body. `explain` says what may be kept of a refusal."""
    sent = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    sent |= {name.title(): value.get_secret_value() for name, value in headers.items()}
    async with WebClient() as web:
        content = msgspec.json.encode(document)
        reply = await web.call("POST", url, headers=sent, content=content, within=timeout, most=LONGEST_ANSWER)
    if reply.cut:
        raise ServiceError("the answer (HTTP %(status)s) is over the limit of 64 KiB", status=reply.status)
    if not reply.ok:
        raise ServiceError(explain(reply.status, reply.body))
    return reply.body.removeprefix(codecs.BOM_UTF8)


class Remote(Enricher[S]):
    """An enricher that asks over HTTP, once per question."""

    def start(self, history: History, data_dir: Path) -> None:
        tls_context()  # which is slow the first time

    def post(self, url: str, headers: Mapping[str, SecretStr], document: object, timeout: float) -> bytes:
        return finish(post(url, headers, document, timeout, self.explain))

    def explain(self, status: int, body: bytes) -> str:
        """Return what may be kept of a refusal."""
        return _status_only(status, body)
