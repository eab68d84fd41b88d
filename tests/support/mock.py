"""An HTTP server on loopback that records requests and answers as a test tells it to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes
    status: int | None = None

    def json(self):
        return json.loads(self.body)


class Mock(ThreadingHTTPServer):
    """`respond(seen)` returns a status, `(status, headers, body)`, or `None` to never answer.

    The body is bytes, or an iterator of bytes that is sent piece by piece.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, respond=lambda seen: 200):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.requests, self.closing = respond, [], threading.Event()
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def delivered(self):
        """The JSON bodies of the requests that were answered with 200."""
        return [seen.json() for seen in list(self.requests) if seen.status == 200]

    def handle_error(self, request, client_address):
        """A client that was killed is no news."""

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        length = int(self.headers.get("Content-Length", 0))
        seen = Seen(self.command, self.path, self.headers, self.rfile.read(length))
        if len(seen.body) < length:
            return
        self.server.requests.append(seen)
        reply = self.server.respond(seen)
        if reply is None:
            self.server.closing.wait()
            return
        seen.status, headers, body = (reply, {}, b"") if isinstance(reply, int) else reply
        framing = {"Content-Length": len(body)} if isinstance(body, bytes) else {"Connection": "close"}
        with suppress(OSError):
            self.send_response(seen.status)
            for name, value in (framing | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    do_GET = do_POST = do_PUT = do_PATCH = do_HEAD = answer

    def log_message(self, *_):
        pass
