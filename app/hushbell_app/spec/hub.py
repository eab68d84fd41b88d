"""The running server as routes, inputs and tasks see it."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, Any, Literal, Protocol

from hushbell._spec.actor import Actor, Role
from hushbell._spec.alert import Errand
from hushbell._spec.event import OPERATOR, Event, Receipt
from hushbell._spec.frozen import ParsedTags
from hushbell._spec.reason import Reason, Refused, SettingsError
from hushbell._spec.settings import InputSettings, Settings
from hushbell._spec.times import NEVER
from hushbell_app.spec.history import History
from hushbell_app.spec.settings_file import SettingsFile

if TYPE_CHECKING:
    import socket

    from pluggy import HookRelay
    from starlette.requests import Request
    from starlette.responses import Response

    from hushbell import Collector


@dataclass(frozen=True)
class Caller:
    """Whose token a request carries: a source's, or with `source` of `None` an administrator's.

    Only a route that names a `role` is reached by other actors. `actor` is the name to act under.
    """

    source: str | None
    actor: str = field(default=OPERATOR, compare=False)


class Hub(Protocol):
    """The way into a running Hushbell. `submit` and `act` return after the commit, or raise `Unavailable`."""

    @property
    def settings(self) -> Settings:
        """The settings in force."""

    @property
    def history(self) -> History:
        """Reads of the store."""

    @property
    def collectors(self) -> "Mapping[str, Collector[Any]]":
        """The collector of each source that has one."""

    @property
    def actors(self) -> Mapping[str, Actor]:
        """The people and tokens, by name."""

    @property
    def config_path(self) -> Path | None:
        """The settings file, if there is one."""

    @property
    def settings_file(self) -> SettingsFile:
        """The way to change the settings."""

    @property
    def listening(self) -> Mapping[str, tuple[str, int]]:
        """The host and port that the server listens on, under "", and those of inputs with a port of their own."""

    @property
    def refusals(self) -> Sequence[Mapping[str, Any]]:
        """The latest of `record_refusal` in this process: `source`, `cause`, `sender`, `count` and `at`."""

    @property
    def data_dir(self) -> Path:
        """The data directory."""

    @property
    def hooks(self) -> "HookRelay":
        """Every hook, for calling those of your own `hushbell_hookspecs`."""

    def configured(self, settings: object) -> Any:
        """Return the instance that `configure` built from these settings."""

    def identify(self, token: str) -> Caller | None:
        """Whose token this is, if a source's or an administrator's."""

    def word(self, text: str, language: str) -> str:
        """A `Reason` in a language. Plain text stays as it is."""

    def worded(self, answer: Any, language: str) -> Any:
        """Give each object in an answer that has reasons or translations the field `worded`, in a language."""

    def redact(self, text: str) -> str:
        """The text without the settings' secrets, fit for the store."""

    def healthy(self) -> bool:
        """Whether `/healthz` would pass."""

    def record_refusal(self, source: str | None, reason: str, sender: str = "") -> None:
        """Note a request that could not be read, for the Sources page. `source` is `None` after a wrong token."""

    async def test_channel(self, name: str, *, by: str | None = None) -> dict[str, Any]:
        """Send a test, and return whether it was `sent`, with the `detail`."""

    async def submit(self, events: Sequence[Event]) -> list[Receipt]:
        """Take in events."""

    async def act(
        self, name: str, body: Mapping[str, Any], *, by: str | None = None, once: str | None = None
    ) -> dict[str, Any]:
        """Run an action, as the actor `by`. It raises `Refused` if the action does.

        For a week, a second action with the same `once` only gets the first one's answer.
        """

    async def recall(self, plugin: str, key: str) -> Any:
        """Return what `remember` kept, or `None`."""

    async def remember(self, plugin: str, key: str, value: Any, *, ttl: float = NEVER) -> None:
        """Keep a JSON value for `ttl` seconds, in the state of that name. `None` deletes it."""

    async def errands(self, processor: str) -> Sequence[Errand]:
        """In a task: wait for what a processor asks with `ctx.ask`. Those of one commit come together."""

    def answer(self, errands: Sequence[Errand], answer: Any) -> None:
        """Have `on_answer` called for each errand's alert, whose rings then wait no longer."""

    async def compare_open_set(self) -> list[str]:
        """How the open set in memory differs from the store's: one line per difference."""


@dataclass(frozen=True)
class Call:
    """One request to a plugin's route. The body has been read, within the size limit."""

    request: "Request"
    body: bytes
    caller: Caller | None
    hub: Hub
    cut: bool = False

    def event(self, fields: Mapping[str, Any], *, source: str = "default", read_only: bool = False) -> Event:
        """Parse an event. A source's token fixes its source; otherwise the fields do, or else `source`.

        With `read_only` its tags cannot be changed, which makes it cheaper to keep and submit again.
        """
        name = (self.caller and self.caller.source) or fields.get("source") or source
        event = self.hub.settings.event({**fields, "source": name})
        if not read_only:
            return event
        plain = str.__str__  # the store takes no subclass of text
        tags = {intern(plain(tag)): intern(plain(text)) for tag, text in event.tags.items()}  # shared with its alert
        return event.replace(tags=ParsedTags(tags))

    def json(self) -> dict[str, Any]:
        """Return the body as a JSON object, which an empty one is. Anything else is refused with its cause."""
        from starlette.exceptions import HTTPException

        try:
            value = json.loads(self.body.decode("utf-8-sig") or "{}")
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, Reason("the body is not valid JSON: %(cause)s", cause=error)) from None
        if not isinstance(value, dict):
            raise Refused("the body must be a JSON object")
        return value

    def worded(self, answer: dict[str, Any]) -> dict[str, Any]:
        """Add `worded` to an answer's objects if the query names a `language`, as the API does."""
        with suppress(SettingsError):  # a broken catalogue must not hide what was done
            if language := self.request.query_params.get("language"):
                answer = self.hub.worded(answer, language)
        return answer


@dataclass(frozen=True)
class Route:
    """An HTTP route. The handler returns a Starlette response, or a value to send as JSON.

    `access` is `admin`; `ingest`, for any token, also as `?token=`; or `own`, where the handler checks for itself.
    `token` finds a token in the format's own place. `error` gives a status and a cause the format's own shape.
    With a `role`, an `admin` route is open to every actor who has that role. `openapi` joins its description.
    With `cut_body`, a body over the limit is not refused: the handler gets its start, and `Call.cut` is set.
    Text, such as `image/`, does that only for content types that start with it.
    """

    methods: Sequence[str]
    path: str
    handler: Callable[[Call], Awaitable[Any]]
    summary: str
    access: Literal["admin", "ingest", "own"] = "admin"
    token: Callable[["Request", bytes], str | None] | None = None
    error: Callable[[int, str], "Response"] | None = None
    role: Role | None = None
    openapi: Mapping[str, Any] | None = None
    cut_body: bool | str = False


Task = Callable[[Hub], Awaitable[None]]
Discards = Callable[[Hub, float, float], Awaitable[Sequence[Mapping[str, Any]]]]


@dataclass(frozen=True)
class Input:
    """Another tool's format. Its routes stand under `prefix`, and at the root of the port `[inputs.NAME] listen`.

    With `serve`, that port is its own, for any protocol. It gets the listening socket on every replica, runs until it
    is cancelled, and is left alone by a reload. If it raises, `/healthz` fails until it has been started again.
    """

    name: str
    routes: Sequence[Route] = ()
    prefix: str = ""
    settings: type[InputSettings] = InputSettings
    serve: Callable[[Hub, "socket.socket"], Awaitable[None]] | None = None
