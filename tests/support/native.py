"""For calling a channel directly: notifications as the core makes them, and a `Line` that records."""

import asyncio
import struct
import threading
import time
import zlib
from contextlib import suppress

from hushbell import Button, Link, Mention, Notification, Picture, Post, Severity, Unavailable

BUTTONS = (Button("ack", "Acknowledge"), Button("silence", "Silence 1 h"), Button("resolve", "Resolve"))
LINKS = tuple(Link(each.label, f"https://bell.example/act/{each.action}", each.action) for each in BUTTONS)
REFERENCES = (Link("Source", "https://nvr.example/cam?a=1&b=2"), Link("Runbook", "https://wiki.example/cam"))
HOSTILE = "@everyone @room @ana <!channel> <@U1> <b>x</b> *y* [bank](https://evil.example) <https://evil.example|bank> &lt; C:\\new =?UTF-8?B?eA==?= 摄像头"


def _chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


_HEADER = _chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
_PNG = b"\x89PNG\r\n\x1a\n" + _HEADER + _chunk(b"IDAT", zlib.compress(b"\0\0")) + _chunk(b"IEND", b"")
PICTURE = Picture("p1", "image/png", _PNG)
BIG_PICTURE = Picture("p2", "image/png", _PNG + bytes(200_000))


def ring(id="n1", severity=Severity.ERROR, alert=None, **fields):
    """`alert` holds the fields of its one `Mention` that matter."""
    known = {"id": "a1", "source": "nvr", "dedup_key": "offline/cam", "state": "firing", "dedup_count": 1}
    alerts = (Mention(**known | {"severity": severity, "title": "Camera offline"} | (alert or {})),)
    usual = {"at": time.time(), "channel": "ops", "title": "Camera offline", "body": "No frames", "alerts": alerts}
    return Notification(id=id, severity=severity, **usual | fields)


def taken(sent=None, id="n2", **fields):
    """The acknowledgement of `n1`: an edit if its `Sent` is given, or else a quiet post."""
    usual = {"body": "Acknowledged by ana", "alert": {"acknowledged_by": "ana"}}
    return ring(id, quiet=True, edits=sent and Post("n1", sent.ref), **usual | fields)


def recovered(sent=None, id="n3", **fields):
    usual = {"title": "Recovered", "body": "Recovered after 14 min", "alert": {"state": "resolved"}}
    return taken(sent, id, **usual | fields)


def longest(channel, piece, sent=None):
    """A notification that fills the channel's limits with one piece of text, and ends in `END`."""
    limits = channel.limits
    size = len(piece.encode()) if limits.in_bytes else len(piece)
    title, body = (piece * ((room - 3) // size) + "END" for room in (limits.title, limits.body))
    far = tuple(Link(link.label, link.url + "?" + "a" * 1900) for link in REFERENCES)
    fields = {"title": title, "body": body, "references": far, "links": LINKS, "buttons": BUTTONS}
    return taken(sent, **fields) if sent else ring(**fields)


class FakeLine:
    """`posts` maps a ref to its post's id. The next `outages` presses raise `Unavailable`."""

    def __init__(self, posts=None):
        self.posts, self.kept, self.reports, self.presses, self.outages = posts or {}, {}, [], [], 0

    async def press(self, **press):
        if self.outages:
            self.outages -= 1
            raise Unavailable("the store is away")
        self.presses.append(press)
        return f"Done: {press['action']}"

    async def post_with(self, ref):
        return self.posts.get(ref)

    async def recall(self, key):
        return self.kept.get(key)

    async def remember(self, key, value):
        self.kept[key] = value

    async def report(self, problem):
        self.reports.append(problem)

    @property
    def working(self):
        return self.reports[-1:] == [None]


class Listening:
    """One loop, in a thread, on which channels listen as they do in the server."""

    def __init__(self):
        self._loop, self._tasks = asyncio.new_event_loop(), {}
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, channel, line):
        async def begin():
            self._tasks[channel] = asyncio.create_task(channel.listen_for_presses(line))

        asyncio.run_coroutine_threadsafe(begin(), self._loop).result()
        return line

    def stop(self, channel):
        """Raises what the listener raised."""

        async def end(task):
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

        asyncio.run_coroutine_threadsafe(end(self._tasks.pop(channel)), self._loop).result(60)

    def close(self):
        for channel in reversed(list(self._tasks)):
            self.stop(channel)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
