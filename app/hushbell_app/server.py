"""Running the service behind its HTTP ports, until a signal stops it."""

import asyncio
import ctypes
import shlex
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
import structlog
import uvicorn
import uvloop
from starlette.types import ASGIApp

from hushbell import HushbellError, Reason, Settings
from hushbell._config import nearby
from hushbell._config.config import Config
from hushbell._runtime.service import Service
from hushbell._spec.settings import split_address
from hushbell_app import logs, web
from hushbell_app.cli.language import echo
from hushbell_app.http.app import input_app, main_app
from hushbell_app.http.protocol import Protocol
from hushbell_app.notices import notices

log = structlog.get_logger()

_M_MMAP_THRESHOLD = -3


def listen_on(address: str, place: str) -> socket.socket:
    try:
        host, port = split_address(address)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, ValueError) as error:
        cause = error.strerror.partition(" (while")[0] if isinstance(error, OSError) and error.strerror else error
        raise HushbellError(
            Reason("%(place)s: cannot listen on %(address)s: %(cause)s", place=place, address=address, cause=cause)
        ) from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


class Port(uvicorn.Server):
    def __init__(self, app: ASGIApp, listening: socket.socket) -> None:
        self.socket = listening
        host = listening.getsockname()[0]
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{self.socket.getsockname()[1]}"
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


def _greet(service: Service, url: str) -> None:
    """The token is read from its file, so that it never stands in a log. Only a first start puts a link there."""
    token = f"$(cat {shlex.quote(str(service.tokens.file.absolute()))})"
    event = """'{"title": "Hello from Hushbell", "body": "It works."}'"""
    echo(
        Reason(
            "Hushbell is listening on %(url)s, with its data in %(folder)s. Send it an event:",
            url=url,
            folder=service.data_dir,
        )
    )
    click.echo(f'\n  curl -s {url}/api/v1/events -H "Authorization: Bearer {token}" -d {event}\n')
    pages = service.settings.server.public_url or url
    echo(
        Reason(
            "The pages are at %(url)s/. Sign in with the admin token, or with a link from `hushbell people link`.",
            url=pages,
        )
    )
    if service.tokens.first_start or sys.stdout.isatty():
        echo(Reason("This link signs in once, within 15 minutes: %(url)s", url=web.sign_in_link(service, pages)))
    click.echo()


def _return_large_buffers() -> None:
    """Left to itself, glibc raises this threshold, and keeps for good what a storm's digests once needed."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 128 * 1024)


def _use(config: Config) -> None:
    logs.configure(config.settings, config.scrub)
    for warning in config.registry.warnings:
        log.warning("A PLUGIN IS NOT LOADED", cause=warning)
    for notice in notices(config):
        log.warning("advice", text=str(notice))


def _reload(service: Service, load: Callable[[], Config]) -> None:
    old = service.settings
    try:
        config = load()
        service.reload(config)
    except (HushbellError, OSError) as error:
        log.error("the new settings are wrong; keeping the old ones", cause=str(error))
        return
    _use(config)
    new = config.settings
    fixed = [(s.server.listen, s.storage.url, s.storage.data_dir, input_ports(s)) for s in (old, new)]
    if fixed[0] != fixed[1]:
        log.warning("ports and the store change only at the next start")
    log.info("settings reloaded")


def input_ports(settings: Settings) -> dict[str, str]:
    return {name: table.listen for name, table in settings.inputs.items() if table.listen}


async def _run(
    service: Service, ports: list[Port], load: Callable[[], Config] | None, greet: Callable[[Service, str], None]
) -> None:
    def stop() -> None:
        for port in ports:
            port.should_exit = True

    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, stop)
    loop.add_signal_handler(signal.SIGINT, stop)
    loop.add_signal_handler(signal.SIGHUP, partial(_reload, service, load) if load else stop)
    await service.start()
    nearby.announce(service.data_dir, ports[0].url, service.tokens.file)
    log.info("started", url=ports[0].url, writer=service.writer.engine is not None)
    greet(service, ports[0].url)
    try:
        await asyncio.gather(*(port.serve([port.socket]) for port in ports))
    finally:
        nearby.withdraw(service.data_dir)
        await service.stop()
    log.info("stopped")


def serve(
    load: Callable[[], Config],
    listen: str | None,
    data_dir: Path | None,
    greet: Callable[[Service, str], None] = _greet,
    *,
    reloads: bool = True,
) -> None:
    """Without `reloads`, SIGHUP means that the terminal has gone, and stops the server."""
    config = load()
    _use(config)
    # SQLite lets go of the interpreter for every row, and would wait the default 5 ms each time to get it back.
    sys.setswitchinterval(0.001)
    _return_large_buffers()
    main = listen_on(listen or config.settings.server.listen, "--listen" if listen else "server.listen")
    own = {name: listen_on(address, f"inputs.{name}.listen") for name, address in input_ports(config.settings).items()}
    service = Service(config, data_dir or config.data_dir)
    ports = [Port(main_app(service), main), *(Port(input_app(service, name), each) for name, each in own.items())]
    uvloop.run(_run(service, ports, load if reloads else None, greet))
