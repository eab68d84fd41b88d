"""Running the service behind its HTTP ports, until a signal stops it."""

import asyncio
import atexit
import ctypes
import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import structlog
import uvloop

from hushbell import HushbellError, Reason, WebPage
from hushbell._config.config import Config
from hushbell.cli import echo
from hushbell_app import logs, web
from hushbell_app.clashes import checked
from hushbell_app.http.addresses import addresses
from hushbell_app.ports import Ports, input_ports
from hushbell_app.runtime.service import Service
from hushbell_app.settings.advice import advice_on
from hushbell_app.settings.loading import data_dir_of, load_config
from hushbell_app.terminal import nearby

log = structlog.get_logger()

_M_MMAP_THRESHOLD = -3


def _first_page(service: Service) -> str:
    """Return the end of a sign-in link that leads to a page which stands ahead of the alerts, if one is shown."""
    pages = [claim.thing for claim in addresses(service.config.registry) if isinstance(claim.thing, WebPage)]
    return next((f"&back={page.path[1:]}" for page in pages if page.position < 1 and page.shown(service)), "")


def _greet(service: Service, url: str) -> None:
    """Print how to send an event and sign in. The token is named by its file, so that it is in no log."""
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
    if service.tokens.first_start or sys.stdout.isatty() or _first_page(service):
        link = web.sign_in_link(service, pages) + _first_page(service)
        echo(Reason("This link signs in once, within 15 minutes: %(url)s", url=link))
    click.echo()


def _return_large_buffers() -> None:
    """Make glibc give large buffers back, or it keeps for good what a storm's digests once needed."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 128 * 1024)


def _use(config: Config) -> None:
    logs.configure(config.settings, config.scrub)
    for warning in config.registry.warnings:
        log.warning("A PLUGIN IS NOT LOADED", cause=warning)
    for notice in advice_on(config):
        log.warning("advice", text=str(notice))


def _follow_the_file(service: Service, ports: Ports, path: Path | None) -> None:
    """Have reloads and changes of the settings work on this file, or on the one that comes to be here."""
    settings, started_on = service.settings_file, service.settings

    def load(tables: dict[str, Any] | None) -> Config:
        return checked(load_config(path, tables=tables))

    def use(config: Config) -> None:
        _use(config)
        fixed = [(s.server.listen, s.storage, input_ports(s)) for s in (started_on, config.settings)]
        if len({(listen, storage.url, storage.data_dir, str(own)) for listen, storage, own in fixed}) > 1:
            log.warning("ports and the store change only at the next start")

    def restart() -> None:
        atexit.register(os.execv, sys.executable, sys.orig_argv)
        ports.stop()

    settings.load, settings.use, settings.restart_for, settings.restart = load, use, ports.differ, restart


async def _run(service: Service, ports: Ports, greet: Callable[[Service, str], None]) -> None:
    loop, reloads = asyncio.get_running_loop(), set()

    async def reload() -> None:
        with suppress(HushbellError):  # which has been logged and told
            await service.settings_file.reload()

    def hang_up() -> None:
        reloads.add(task := loop.create_task(reload()))
        task.add_done_callback(reloads.discard)

    loop.add_signal_handler(signal.SIGTERM, ports.stop)
    loop.add_signal_handler(signal.SIGINT, ports.stop)
    loop.add_signal_handler(signal.SIGHUP, hang_up if service.settings_file.load else ports.stop)
    await service.start()
    nearby.announce(service.data_dir, ports.url, service.tokens.file)
    log.info("started", url=ports.url, writer=service.writer.engine is not None)
    greet(service, ports.url)
    try:
        await ports.serve(service)
    finally:
        nearby.withdraw(service.data_dir)
        await service.stop()
    log.info("stopped")


def serve(
    settings: Path | Config | None,
    listen: str | None,
    data_dir: Path | None,
    greet: Callable[[Service, str], None] = _greet,
) -> None:
    """Run the server on a settings file until a signal stops it.

    Given ready settings, it cannot reload: SIGHUP then means that the terminal has gone, and stops the server.
    """
    config = checked(settings if isinstance(settings, Config) else load_config(settings))
    _use(config)
    # SQLite lets go of the interpreter for every row, and would wait the default 5 ms each time to get it back.
    sys.setswitchinterval(0.001)
    _return_large_buffers()
    ports = Ports(config, listen or config.settings.server.listen, "--listen" if listen else "server.listen")
    service = Service(config, data_dir or data_dir_of(config))
    ports.prepare(service)
    if not isinstance(settings, Config):
        _follow_the_file(service, ports, settings)
    uvloop.run(_run(service, ports, greet))
