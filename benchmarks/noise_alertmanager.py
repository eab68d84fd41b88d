"""Alertmanager at its quietest for a deadline: one group, no repeats, and the best timings that keep the deadline.

A model of its grouping finds those timings. The real program then runs with them, on a faster clock.
"""

import json
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import ceil, inf
from pathlib import Path
from typing import NamedTuple

from noise_figures import Message
from speed import http, running

STEPS = 10  # `for` is tried at each tenth of the deadline


class Timings(NamedTuple):
    """A rule's `for`, and the route's `group_wait` and `group_interval`, in seconds."""

    pending: float
    wait: float
    interval: float


def changes(problems, pending):
    """What Prometheus would send, as (time, key, whether firing)."""
    fired = [problem for problem in problems if problem.end - problem.start > pending]
    starts = [(start + pending, key, True) for key, start, _ in fired]
    return sorted([(end, key, False) for key, _, end in fired if end < inf] + starts, key=lambda change: change[0])


def modelled(problems, timings):
    """At each flush the group is sent if it has a firing or a recovery that the last message lacked."""
    messages, group, told, flush_at = [], {}, {}, inf
    for at, key, firing in [*changes(problems, timings.pending), (inf, None, False)]:
        if flush_at < at:
            news = group.items() - told.items()
            if news and (any(group.values()) or any(told.values())):
                messages.append(Message(flush_at, any(new for _, new in news), group))
                told = group
            group = {name: True for name, still in group.items() if still}
            if not group or at == inf:
                flush_at = inf
            else:  # the flushes until the next change have nothing to send
                flush_at += ceil((at - flush_at) / timings.interval) * timings.interval
        group = {**group, key: firing}
        flush_at = flush_at if flush_at < inf else at + timings.wait
    return messages


def best_timings(problems, deadline):
    """Those with the fewest messages. A problem waits for `for`, and then for one of the other two."""
    splits = [deadline * step / STEPS for step in range(STEPS)]
    tried = [Timings(pending, deadline - pending, deadline - pending) for pending in splits]
    return min(tried, key=lambda timings: len(modelled(problems, timings)))


def real(problems, timings, speed):
    """The messages of /usr/bin/prometheus-alertmanager, with all times divided by `speed`."""
    sent, arrivals = changes(problems, timings.pending), []
    if not sent:
        return []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            arrivals.append((time.monotonic(), json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as hook, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        with _alertmanager(Path(folder), f"http://127.0.0.1:{hook.server_port}", timings, speed) as (_, url, _):
            began, first = time.monotonic(), sent[0][0]
            for at, (source, key), firing in sent:
                time.sleep(max(began + (at - first) / speed - time.monotonic(), 0))
                alert = {"labels": {"source": source, "key": key}}
                ending = {} if firing else {"endsAt": _rfc3339(time.time())}
                http.post(f"{url}/api/v2/alerts", json=[alert | ending]).raise_for_status()
            time.sleep(2 * max(timings.wait, timings.interval) / speed)
        hook.shutdown()
    return _as_messages([(first + (at - began) * speed, body) for at, body in arrivals])


def _rfc3339(moment):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e6):06}Z"


def _alertmanager(folder, hook, timings, speed):
    route = {
        "receiver": "hook",
        "group_wait": f"{timings.wait / speed * 1000:.0f}ms",
        "group_interval": f"{timings.interval / speed * 1000:.0f}ms",
        "repeat_interval": "100h",
    }
    receivers = [{"name": "hook", "webhook_configs": [{"url": hook}]}]
    settings = {"global": {"resolve_timeout": "100h"}, "route": route, "receivers": receivers}
    (folder / "am.yml").write_text(json.dumps(settings))
    flags = ["--config.file=am.yml", "--storage.path=am", "--web.listen-address={}", "--cluster.listen-address="]
    return running(["/usr/bin/prometheus-alertmanager", *flags], folder, "/-/ready")


def _as_messages(arrivals):
    """One counts as a ring only if it names something new."""
    messages, told = [], {}
    for at, body in arrivals:
        words = {(a["labels"]["source"], a["labels"]["key"]): a["status"] == "firing" for a in body["alerts"]}
        messages.append(Message(at, any(firing and not told.get(key) for key, firing in words.items()), words))
        told = words
    return messages
