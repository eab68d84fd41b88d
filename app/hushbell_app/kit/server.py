"""The real server inside a test's own process, for the fixture `hushbell_server`."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx
import tomli_w
from anyio.from_thread import start_blocking_portal
from click.testing import CliRunner, Result

from hushbell import (
    Channel,
    History,
    HushbellError,
    Notification,
    Outcome,
    Receipt,
    Sent,
    SettingsError,
    Unavailable,
)
from hushbell._config.config import Config
from hushbell.testing import RecordingChannel
from hushbell_app import cli
from hushbell_app.clashes import checked
from hushbell_app.cli.help import SpeakingGroup, error_line, speech_for
from hushbell_app.ports import Ports
from hushbell_app.runtime.service import Service
from hushbell_app.settings.advice import advice_on
from hushbell_app.settings.files import read_toml
from hushbell_app.settings.listeners import check_listeners
from hushbell_app.settings.loading import data_dir_of

T = TypeVar("T")

_ANY_PORT = "127.0.0.1:0"
_PATIENT = "1d"  # the watchdog ends the process, which here is pytest, perhaps at a breakpoint


class _Recorded(Channel[Any]):
    """Stands in for a channel, which then neither sends nor listens."""

    name = "recorded"

    def __init__(self, channel: Channel[Any], recording: RecordingChannel) -> None:
        super().__init__(channel.settings)
        self._recording = recording

    def send(self, notification: Notification) -> Outcome:
        outcome = self._recording._send(notification)
        if isinstance(outcome, Sent):
            self._recording.sent.append(notification)
        return outcome


class LocalServer:
    """One Hushbell on the real clock, with a store in `folder` and its ports on loopback.

    `http` is signed in as the administrator, for the API and the pages. `log` has the entries logged so far, and
    `advice` what `hushbell check` would point out. `channel` stands in for all channels but `real_channels`.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | None,
        *,
        folder: Path,
        channel: RecordingChannel,
        log: Sequence[Mapping[str, Any]],
        plugins: Iterable[object] = (),
        real_channels: Collection[str] = (),
        strict: bool = True,
    ) -> None:
        self.folder, self.channel, self.log, self.strict = folder, channel, log, strict
        self._plugins, self._real = list(plugins), real_channels
        self._start(settings)

    @property
    def history(self) -> History:
        """Reads of the store."""
        return self._service.history

    def send(self, **fields: Any) -> Receipt:
        """Submit an event with these fields."""
        return self._portal.call(self._service.submit, [self._service.settings.event(fields)])[0]

    def act(self, action: str, /, *, by: str | None = None, **fields: Any) -> dict[str, Any]:
        """Run an action. `by` names its actor."""
        return self._portal.call(partial(self._service.act, action, fields, by=by))

    def post_form(self, path: str, /, **fields: Any) -> httpx.Response:
        """Send a page's form, with the guard against forgery, and follow its redirect."""
        guard = re.findall(r'name="csrf" value="([^"]*)"', self.http.get("/").text)[0]
        return self.http.post(path, data={"csrf": guard, **fields}, follow_redirects=True)

    def command(self, *arguments: str, input: str | None = None) -> Result:
        """Run `hushbell ARGUMENTS` against this server. The result has `exit_code`, `stdout` and `stderr`."""
        offered = self._service.config.registry.named("commands").get(arguments[0]) if arguments else None
        group = SpeakingGroup(commands=[offered]) if offered else cli.hushbell
        environment = {
            "HUSHBELL_URL": self.url,
            "HUSHBELL_TOKEN": self._service.tokens.admin,
            "HUSHBELL_CONFIG": str(self.folder / "hushbell.toml"),
        }
        result = CliRunner().invoke(group, arguments, input=input, env=environment, prog_name="hushbell")
        if isinstance(error := result.exception, HushbellError):
            result.exit_code = 1 if isinstance(error, Unavailable) else 2
            result.stderr_bytes += (
                f"{error_line(speech_for(arguments, self.folder / 'hushbell.toml'), error)}\n".encode()
            )
        elif error and not isinstance(error, SystemExit):
            raise error
        return result

    def wait_for(self, probe: Callable[[], T], timeout: float = 30) -> T:
        """The probe's first true value. Sends and tasks run beside the test, so their results take a moment."""
        deadline = time.monotonic() + timeout
        while not (value := probe()):
            if time.monotonic() > deadline:
                raise AssertionError(f"it did not happen within {timeout:g} s; the log ends with {self.log[-3:]}")
            time.sleep(0.02)
        return value

    def reload(self, settings: Mapping[str, Any] | None = None) -> None:
        """Go on with other settings, as after SIGHUP. Wrong ones raise `SettingsError`."""
        self._portal.call(self._service.reload, self._configure(settings))

    def restart(self) -> None:
        """Stop, and start again from the store, on other ports."""
        self.stop()
        self._start(self._settings)

    def stop(self) -> None:
        """Stop as on SIGTERM. The fixture does this at the end of the test."""
        self._running.close()

    def _configure(self, settings: Mapping[str, Any] | None) -> Config:
        data = {"timezone": "UTC", **(settings or {})}
        data["server"] = {"watchdog": _PATIENT, **data.get("server", {})}
        config = self._load(data)
        self._settings, self.advice = settings, advice_on(config)
        (self.folder / "hushbell.toml").write_bytes(tomli_w.dumps(json.loads(json.dumps(data, default=str))).encode())
        return config

    def _load(self, tables: dict[str, Any] | None) -> Config:
        data = read_toml(self.folder / "hushbell.toml") if tables is None else tables
        config = checked(Config(data, self.folder, plugins=self._plugins))
        check_listeners(config)
        unknown = [f'real_channels: unknown channel "{name}"' for name in self._real if name not in config.channels]
        if mistakes := unknown + (config.registry.warnings if self.strict else []):
            raise SettingsError("\n".join(mistakes))
        config.channels |= {n: _Recorded(c, self.channel) for n, c in config.channels.items() if n not in self._real}
        return config

    def _start(self, settings: Mapping[str, Any] | None) -> None:
        config = self._configure(settings)
        service = self._service = Service(config, data_dir_of(config))
        service.settings_file.path, service.settings_file.load = self.folder / "hushbell.toml", self._load
        ports = Ports(config, _ANY_PORT, "server.listen", inputs_at=_ANY_PORT)
        ports.prepare(service)
        self.url, self.input_urls = ports.url, ports.input_urls
        with ExitStack() as running:
            self._portal = running.enter_context(start_blocking_portal())
            running.enter_context(self._portal.wrap_async_context_manager(self._serving(ports)))
            headers = {"Authorization": f"Bearer {service.tokens.admin}"}
            client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)
            self.http = running.enter_context(client)
            self._running = running.pop_all()

    @asynccontextmanager
    async def _serving(self, ports: Ports) -> AsyncIterator[None]:
        await self._service.start()
        served = asyncio.ensure_future(ports.serve(self._service))
        try:
            yield
        finally:
            ports.stop()
            await served
            await self._service.stop()
