"""The ports: the main one, and those of inputs. All are bound before anything starts, and a reload leaves them."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
import uvicorn
from starlette.types import ASGIApp

from hushbell import HushbellError, Reason, Refused, Settings
from hushbell._config.config import Config
from hushbell._plugins.clashes import Claim
from hushbell._plugins.guard import PluginFailed, guarded_coroutine
from hushbell._spec.settings import split_address
from hushbell_app.http.app import input_app, main_app
from hushbell_app.http.protocol import Protocol
from hushbell_app.runtime.service import Service

log = structlog.get_logger()
AGAIN_AFTER = 5.0


def input_ports(settings: Settings) -> dict[str, str]:
    return {name: table.listen for name, table in settings.inputs.items() if table.listen}


def _listen_on(address: str, place: str) -> socket.socket:
    try:
        host, port = split_address(address)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, ValueError) as error:
        cause = error.strerror.partition(" (while")[0] if isinstance(error, OSError) and error.strerror else error
        raise HushbellError(
            "%(place)s: cannot listen on %(address)s: %(cause)s", place=place, address=address, cause=cause
        ) from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def _url(listening: socket.socket) -> str:
    host, port = listening.getsockname()[:2]
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{port}"


class _Http(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                http=Protocol,
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=5,
            )
        )

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


class Ports:
    """The listening sockets.

    `main` is the main port's address, given at `place`. With `inputs_at`, every input listens there instead.
    """

    def __init__(self, config: Config, main: str, place: str, inputs_at: str | None = None) -> None:
        self._main = _listen_on(main, place)
        self._inputs = {
            name: _listen_on(inputs_at or address, f"inputs.{name}.listen")
            for name, address in input_ports(config.settings).items()
        }
        self._own = [c for c in config.registry.claims("inputs") if c.thing.serve and c.name in self._inputs]
        self._given = {"": config.settings.server.listen, **input_ports(config.settings)}, place
        self.url, self.input_urls = _url(self._main), {name: _url(each) for name, each in self._inputs.items()}

    def prepare(self, service: Service) -> None:
        """Build the applications. Call it before the service starts."""
        service.listening = {name: each.getsockname()[:2] for name, each in {"": self._main, **self._inputs}.items()}
        others = self._inputs.keys() - {claim.name for claim in self._own}
        self._http = {_Http(main_app(service)): self._main}
        self._http |= {_Http(input_app(service, name)): self._inputs[name] for name in others}

    def differ(self, config: Config) -> bool:
        """Return whether these settings name other ports. Raises if the next start could not have them."""
        (old, place), new = self._given, {"": config.settings.server.listen, **input_ports(config.settings)}
        if old[""] != new[""] and place != "server.listen":
            raise Refused("The option %(name)s sets this. Change it where Hushbell starts.", name=place)
        ours = {each.getsockname()[1] for each in (self._main, *self._inputs.values())}
        for name, address in new.items() - old.items():
            host, port = split_address(address)
            _listen_on(f"[{host}]:0" if port in ours else address, f"inputs.{name}" if name else place).close()
        return old != new

    async def serve(self, service: Service) -> None:
        """Serve until `stop`."""
        own = [asyncio.ensure_future(_serve_own(service, claim, self._inputs[claim.name])) for claim in self._own]
        try:
            await asyncio.gather(*(server.serve([listening]) for server, listening in self._http.items()))
        finally:
            for task in own:
                task.cancel()
            await asyncio.gather(*own, return_exceptions=True)

    def stop(self) -> None:
        for server in self._http:
            server.should_exit = True


async def _serve_own(service: Service, claim: Claim, listening: socket.socket) -> None:
    with listening:
        while True:
            try:
                with listening.dup() as lent:  # which the input may close
                    await guarded_coroutine(claim.plugin, "serve", claim.thing.serve, service, lent)
            except PluginFailed as failure:
                log.error("a plugin failed", cause=str(failure.cause))
            service.failing[claim.name] = Reason("the input %(name)s has stopped serving its port", name=claim.name)
            await asyncio.sleep(AGAIN_AFTER)
            del service.failing[claim.name]
