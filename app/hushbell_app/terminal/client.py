"""The client with which commands reach a running server."""

import functools
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib import request
from urllib.parse import quote, urlencode, urlsplit

import click

from hushbell import HushbellError, NotFound, Refused, Unavailable
from hushbell_app.loopback import is_loopback
from hushbell_app.terminal.nearby import find_server
from hushbell_app.terminal.options import Command, config_option
from hushbell_app.terminal.speech import speech


class Client:
    """The HTTP API of a running server. An error that it answers is raised with its text.

    It uses urllib, since importing the plugins' HTTP client would take longer than most commands do.
    """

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
            yield from iter(functools.partial(response.read1, 65536), b"")

    @contextmanager
    def _open(self, method: str, path: str, body: Any, timeout: float, query: dict[str, Any]) -> Iterator[HTTPResponse]:
        if not (self._token.isascii() and self._token.isprintable()):
            raise Refused("a token is written in ASCII")
        asked = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
        content = None if body is None else json.dumps(body).encode()
        try:
            url = self._shown + quote(path, safe="/%?&=") + (asked and f"?{asked}")
            with _opener(url).open(request.Request(url, content, self._headers, method=method), None, timeout) as got:
                if not 200 <= got.status < 300:
                    answer = self._json(got)
                    cause = answer.get("error", answer) if isinstance(answer, dict) else answer
                    refusal = NotFound if got.status == 404 else Refused if 400 <= got.status < 500 else Unavailable
                    raise refusal(str(cause or got.reason))
                yield got
        except HushbellError:
            raise
        except (OSError, HTTPException, ValueError) as error:
            cause = type(error.__context__ or error).__name__
            raise Unavailable(
                "cannot reach Hushbell at %(shown)s (%(cause)s); is it running?", shown=self._shown, cause=cause
            ) from None

    def _json(self, response: HTTPResponse) -> Any:
        try:
            return json.loads(response.read())
        except ValueError:
            raise Unavailable("%(shown)s does not answer as Hushbell does", shown=self._shown) from None

    def listing(self, path: str, limit: int | None = None, **query: Any) -> Iterator[dict[str, Any]]:
        """The items of a listing, page after page, up to `limit`."""
        cursor, left = None, sys.maxsize if limit is None else limit
        while left > 0:
            page = self.call("GET", path, limit=min(left, 1000), cursor=cursor, **query)
            yield from page["items"][:left]
            cursor = page.get("next")
            left = left - len(page["items"]) if cursor else 0


def _opener(url: str) -> request.OpenerDirector:
    """Make an opener that follows no redirect, which would take the token along, and proxies all but loopback."""
    opener = request.OpenerDirector()
    proxies = request.ProxyHandler({} if is_loopback(urlsplit(url).hostname or "") else None)
    for handler in (proxies, request.HTTPHandler(), request.HTTPSHandler(), request.UnknownHandler()):
        opener.add_handler(handler)
    return opener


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
                raise Refused("--url needs --token, unless it is the server on this machine")
            raise Unavailable("no running server was found; start one, or give --url and --token")
        client = Client(url, token)
        language = speech().language
        if language and re.fullmatch(r"[\w-]+", language, re.ASCII):
            client._headers["Accept-Language"] = language  # for the server's refusals
        return command(client, **options)

    return connected
