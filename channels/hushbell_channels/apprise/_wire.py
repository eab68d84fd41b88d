"""Watches Apprise's HTTP and SMTP traffic, because all that Apprise itself says of a send is yes or no.

A few functions of `requests`, `urllib3`, `smtplib` and `socket` are wrapped. Outside a send they do as before.
"""

import logging
import smtplib
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from hushbell import Broken, Outcome, Rejected, Retry, Sent
from hushbell_channels._http import causes, is_loopback, no_answer

_LONGEST_ANSWER = 4 << 20

_current: ContextVar["Exchange | None"] = ContextVar("exchange", default=None)


class Exchange:
    """One send. `amend` has the last word on each request, and `judge` reads each answer."""

    def __init__(
        self, amend: Callable[[requests.PreparedRequest], None], judge: Callable[[requests.Response], Outcome]
    ) -> None:
        self._amend, self._judge = amend, judge
        self._sockets: list[socket.socket] = []
        self._success = Sent()
        self._failure: Outcome | None = None
        self._overruled = self._told_to_wait = self._late = self._in_data = False

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """After `seconds` every connection is cut, since a server that drips never meets a read timeout."""
        timer = threading.Timer(seconds, self._cut)
        timer.daemon = True
        with ExitStack() as self._cleanup:
            self._cleanup.callback(_current.reset, _current.set(self))
            self._cleanup.callback(timer.cancel)
            timer.start()
            yield

    def outcome(self, taken: bool) -> Outcome:
        """`taken` is Apprise's own answer."""
        if taken and not self._overruled:
            return self._success
        return self._failure or Retry("Apprise reported a failure, without a reason", unsure=bool(self._sockets))

    def connect(self, original: Callable[..., socket.socket], *arguments: Any, **options: Any) -> socket.socket:
        if self._late:
            raise TimeoutError
        connection = original(*arguments, **options)
        # TLS takes the first descriptor over, so the deadline needs one of its own.
        self._sockets.append(self._cleanup.enter_context(connection.dup()))
        if self._late:
            self._cut()
        return connection

    def request(
        self, original: Callable[..., requests.Response], session: Any, request: Any, **options: Any
    ) -> requests.Response:
        if self._told_to_wait:
            raise requests.ConnectionError("some services try again at once; the retries are Hushbell's")
        self._amend(request)
        options |= {"allow_redirects": False, "stream": True}
        if is_loopback(urlsplit(request.url).hostname or ""):
            options["proxies"] = {}
        try:
            with original(session, request, **options) as response:
                response._content = _read(response)
        except OSError as error:
            self._failure = no_answer(TimeoutError() if self._late else error, connected=_went_out(error))
            raise
        outcome = self._judge(response)
        if isinstance(outcome, Sent):
            self._success = outcome
        else:
            self._failure, self._told_to_wait = outcome, response.status_code == 429
            self._overruled |= response.status_code < 300
        return response

    def mail_step(self, original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return original(*arguments, **options)
        except OSError as error:
            self._failure = _smtp_failure(TimeoutError() if self._late else error, self._in_data)
            raise

    def mail_data(self, original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        self._in_data = True
        return original(*arguments, **options)

    def mail(self, original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Some recipients have the message even if others are refused, so only a temporary refusal is retried."""
        self._in_data = False
        refused = self.mail_step(original, *arguments, **options)
        code = min((code for code, _ in refused.values()), default=0)
        if 0 < code < 500:
            self._failure = Retry(f"SMTP {code}: some recipients were refused", unsure=True)
            return refused
        self._success = Sent(f"SMTP 250, but {code} for some recipients" if code else "SMTP 250")
        return {}

    def _cut(self) -> None:
        self._late = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


def _read(response: requests.Response) -> bytes:
    content = bytearray()
    for piece in response.iter_content(1 << 16):
        content += piece
        if len(content) > _LONGEST_ANSWER:
            break
    return bytes(content)


def _went_out(error: OSError) -> bool:
    """`requests` wraps a failure to connect, or to shake hands, in `MaxRetryError`, and a later one not."""
    return not any(isinstance(cause, urllib3.exceptions.MaxRetryError) for cause in causes(error))


def _smtp_failure(error: OSError, in_data: bool) -> Outcome:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, what = min(code for code, _ in error.recipients.values()), "recipient"
    elif isinstance(error, smtplib.SMTPResponseException):
        steps = {smtplib.SMTPAuthenticationError: "login", smtplib.SMTPSenderRefused: "sender"}
        code, what = error.smtp_code, "message" if in_data else steps.get(type(error), "connection")
    elif isinstance(error, smtplib.SMTPServerDisconnected):
        return no_answer(error.__context__ or ConnectionError(), connected=in_data)
    elif isinstance(error, smtplib.SMTPException):
        return Broken("the SMTP server does not offer the STARTTLS or the login that the url asks for")
    else:
        return no_answer(error, connected=in_data)
    detail = f"SMTP {code}: the {what} was refused"
    if code < 500:
        return Retry(detail)
    return Rejected(detail) if what == "message" or (code, what) == (552, "sender") else Broken(detail)


def _wrap(owner: Any, name: str, watcher: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def watched(*arguments: Any, **options: Any) -> Any:
        exchange = _current.get()
        return (partial(watcher, exchange, original) if exchange else original)(*arguments, **options)

    setattr(owner, name, watched)


_wrap(requests.Session, "send", Exchange.request)
_wrap(urllib3.util.connection, "create_connection", Exchange.connect)
_wrap(socket, "create_connection", Exchange.connect)
_wrap(smtplib.SMTP, "__init__", Exchange.mail_step)
_wrap(smtplib.SMTP, "starttls", Exchange.mail_step)
_wrap(smtplib.SMTP, "login", Exchange.mail_step)
_wrap(smtplib.SMTP, "data", Exchange.mail_data)
_wrap(smtplib.SMTP, "sendmail", Exchange.mail)

# Its warning about a malformed header quotes the whole address.
logging.getLogger("urllib3.connection").addFilter(lambda record: _current.get() is None)
