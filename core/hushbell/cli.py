"""For plugins that bring commands: reaching the server, reading the settings, and printing as `hushbell` does."""

import functools
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from hushbell._config.config import Config
from hushbell._config.nearby import find_server
from hushbell._config.speech import Speech, running_speech, with_speech
from hushbell._spec.collector import Collector
from hushbell._spec.errors import NotFound, Refused, Unavailable
from hushbell._spec.reason import Reason
from hushbell._spec.settings import Settings
from hushbell._spec.text import printable
from hushbell._spec.times import parse_time

__all__ = [
    "Client",
    "Loaded",
    "Speech",
    "config_option",
    "json_option",
    "load_settings",
    "local_time",
    "print_json",
    "print_table",
    "with_client",
    "with_speech",
]

Command = Callable[..., Any]
_NOTHING = Reason("Nothing to show.")


def config_option(command: Command) -> Command:
    """Adds `--config`, passed as `config_path`."""
    text = "The settings file.  [default: $HUSHBELL_CONFIG, or hushbell.toml if there is one]"
    return click.option("--config", "config_path", type=click.Path(path_type=Path), help=text)(command)


def json_option(command: Command) -> Command:
    """Adds `--json`, passed as `as_json`."""
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


@dataclass(frozen=True)
class Loaded:
    """Checked settings, for a command that works without a server."""

    settings: Settings
    collectors: Mapping[str, Collector[Any]]
    data_dir: Path


def load_settings(config_path: Path | None) -> Loaded:
    """Read the settings as `serve` does, or raise `SettingsError`."""
    config = Config.load(config_path)
    return Loaded(config.settings, config.collectors, config.data_dir)


class Client:
    """The HTTP API of a running server. An error that it answers is raised with its text."""

    def __init__(self, url: str, token: str) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._shown = re.sub(r"(?<=://)[^/]*@", "", self.url)
        self._token = token.strip()
        self._headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}

    def call(self, method: str, path: str, body: Any = None, *, timeout: float = 150, **query: Any) -> Any:
        """Send `body` as JSON, and return the answer's. Query values of `None` are left out."""
        with self._open(method, path, body, timeout, query) as response:
            return self._json(response)

    def stream(self, path: str, **query: Any) -> Iterator[bytes]:
        """The answer to a GET, piece by piece."""
        with self._open("GET", path, None, 150, query) as response:
            yield from response.iter_bytes()

    @contextmanager
    def _open(self, method: str, path: str, body: Any, timeout: float, query: dict[str, Any]) -> Iterator[Any]:
        import httpx

        if not (self._token.isascii() and self._token.isprintable()):
            raise Refused(Reason("a token is written in ASCII"))
        try:
            with httpx.stream(
                method,
                self.url + path,
                content=None if body is None else json.dumps(body),
                params={name: value for name, value in query.items() if value is not None},
                headers=self._headers,
                timeout=timeout,
                trust_env=httpx.URL(self.url).host not in ("127.0.0.1", "localhost", "::1"),
            ) as response:
                if not response.is_success:
                    answer = self._json(response)
                    cause = answer.get("error", answer) if isinstance(answer, dict) else answer
                    refusal = NotFound if response.status_code == 404 else Refused
                    raise (refusal if response.is_client_error else Unavailable)(str(cause or response.reason_phrase))
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = type(error).__name__
            raise Unavailable(
                Reason("cannot reach Hushbell at %(shown)s (%(cause)s); is it running?", shown=self._shown, cause=cause)
            ) from None

    def _json(self, response: Any) -> Any:
        try:
            return json.loads(response.read())
        except ValueError:
            raise Unavailable(Reason("%(shown)s does not answer as Hushbell does", shown=self._shown)) from None

    def listing(self, path: str, limit: int | None = None, **query: Any) -> Iterator[dict[str, Any]]:
        """The items of a listing, page after page, up to `limit`."""
        cursor, left = None, sys.maxsize if limit is None else limit
        while left > 0:
            page = self.call("GET", path, limit=min(left, 1000), cursor=cursor, **query)
            yield from page["items"][:left]
            cursor = page.get("next")
            left = left - len(page["items"]) if cursor else 0


def with_client(command: Command) -> Command:
    """Adds `--url`, `--token` and `--config`, and passes a `Client` as the first argument."""

    @click.option("--url", envvar="HUSHBELL_URL", help="The server.  [default: $HUSHBELL_URL, or the one here]")
    @click.option("--token", envvar="HUSHBELL_TOKEN", help="A token.  [default: $HUSHBELL_TOKEN, or this machine's]")
    @config_option
    @click.option("--data-dir", type=click.Path(path_type=Path), help="The data directory of the server here.")
    @functools.wraps(command)
    def connected(
        url: str | None, token: str | None, config_path: Path | None, data_dir: Path | None, **options: Any
    ) -> Any:
        named = url
        if not (url and token):
            here, local_token = find_server(config_path, data_dir)
            url = url or here
            if not token and url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == here:
                token = local_token
        if not token:
            if named:
                raise Refused(Reason("--url needs --token, unless it is the server on this machine"))
            raise Unavailable(Reason("no running server was found; start one, or give --url and --token"))
        client = Client(url, token)
        language = running_speech().language
        if language and re.fullmatch(r"[\w-]+", language, re.ASCII):
            client._headers["Accept-Language"] = language  # for the server's refusals
        return command(client, **options)

    return connected


def print_json(value: Any) -> None:
    """Print JSON that is safe for a terminal."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    click.echo(text if printable(text) == text else json.dumps(value, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = _NOTHING) -> None:
    """Print a table whose cells are always plain text, with `Reason`s translated. Into a pipe, each row is one line."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    say = running_speech()
    table = Table(*say.each(*columns), box=None, header_style="bold", pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        texts = (say(cell) if isinstance(cell, Reason) else "" if cell is None else str(cell) for cell in row)
        table.add_row(*(Text(" ".join(printable(text).split())) for text in texts))
    if not table.row_count:
        click.echo(say(empty))
        return
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def local_time(text: str | None) -> str:
    """A time from the API, in this machine's zone."""
    return datetime.fromtimestamp(parse_time(text)).astimezone().strftime("%Y-%m-%d %H:%M:%S") if text else ""
