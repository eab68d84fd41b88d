"""Hushbell and Alertmanager in turn under the same load, then Hushbell's latency, memory and start.

    python benchmarks/speed.py [--seconds 5] [--only load|unrouted|team|latency|size] [--beside PYTHON]

Needs Linux, `wrk` and `prometheus-alertmanager`. Hushbell runs with its whole default chain, its default log level
and SQLite with fsync. Both deliver to a webhook on loopback. PYTHON has another release installed, which
takes the first three loads too.
"""

import argparse
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

TOKEN = "benchmark"
LOADS = {
    "resends in batches of 64": (64, "resend"),
    "single resends": (1, "resend"),
    "new alerts in batches of 64": (64, "new"),
}
http = httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=120)
ROUNDS = 6  # the servers take turns, forwards and backwards, since a shared machine's speed drifts
WEBHOOK = 'channels.hook = {{ type = "webhook", url = "http://{}" }}\n'
UNROUTED = WEBHOOK + "[[rules]]\nchannels = []\n"
TEAM = """
channels.phone = {{ type = "ntfy", url = "ntfy://{}/alerts?mode=private" }}
people.ana.channels = ["phone"]
rotas.primary = {{ people = ["ana"], starts = "2026-01-05T09:00" }}
processors.pace.within = {{ warning = "5s" }}
[[rules]]
channels = ["primary"]
"""
arrivals = {}


class Receiver(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    answer = b'{"id": "1", "sequence_id": "1"}'  # enough for the ntfy channel
    wbufsize = -1  # the head and the body leave together

    def do_POST(self):
        body, now = self.rfile.read(int(self.headers["Content-Length"])), time.perf_counter()
        with suppress(ValueError):
            arrivals.update(dict.fromkeys(json.loads(body).get("firing", ()), now))
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.answer)))
        self.end_headers()
        self.wfile.write(self.answer)

    def log_message(self, *_):
        pass


def receiver():
    """Start the webhook, and return its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_address[1]}"


@contextmanager
def running(command, folder, health, variables=None):
    """Yields the process, its address, and how long it took to answer."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    started = time.perf_counter()
    with (folder / "log").open("w") as log:
        arguments = [part.format(address) for part in command]
        environment = {"XDG_STATE_HOME": str(folder), **(variables or {})}
        process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if http.get(f"http://{address}{health}").is_success:
                    break
            time.sleep(0.02)
        else:
            sys.exit((folder / "log").read_text())
        yield process, f"http://{address}", time.perf_counter() - started
    finally:
        process.terminate()
        process.wait()


def hushbell(folder, hook, settings=WEBHOOK, python=sys.executable):
    (folder / "hushbell.toml").write_text(f'server.admin_token = "{TOKEN}"\n' + settings.format(hook))
    return running([python, "-m", "hushbell_app", "serve", "--listen", "{}"], folder, "/healthz")


def alertmanager(folder, hook):
    receivers = [{"name": "hook", "webhook_configs": [{"url": f"http://{hook}"}]}]
    (folder / "am.yml").write_text(
        json.dumps({"route": {"receiver": "hook", "group_by": ["alertname"]}, "receivers": receivers})
    )
    flags = ["--config.file=am.yml", "--storage.path=am", "--web.listen-address={}", "--cluster.listen-address="]
    return running(["/usr/bin/prometheus-alertmanager", *flags], folder, "/-/ready")


def fill(url, count):
    """The label sets that alerts.lua resends."""
    for first in range(0, count, 1000):
        alerts = [
            {
                "labels": {
                    "alertname": f"Rule{n % 50}",
                    "instance": f"host-{n}:9100",
                    "job": "node",
                    "severity": "warning",
                },
                "annotations": {"summary": f"Something is wrong on host-{n}"},
                "endsAt": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(time.time() + 3600)),
            }
            for n in range(first, first + 1000)
        ]
        http.post(f"{url}/api/v2/alerts", json=alerts).raise_for_status()


def drain(url):
    while http.get(f"{url}/api/v1/channels").json()["items"][0]["queued"]:
        time.sleep(0.1)


def wrk(url, seconds, script, *arguments, token=TOKEN, content="application/json"):
    """Return the number of requests that were answered 2xx."""
    headers = ["-H", f"Content-Type: {content}", *(["-H", f"Authorization: Bearer {token}"] if token else [])]
    load = ["-t1", "-c32", f"-d{seconds}s", "--timeout", "30s", "-s", Path(__file__).with_name(script)]
    output = subprocess.check_output(["wrk", *load, *headers, url, "--", *map(str, arguments)], text=True)
    refused = re.search(r"Non-2xx or 3xx responses: (\d+)", output)
    return int(re.search(r"(\d+) requests in", output)[1]) - int(refused[1] if refused else 0)


def compare(hook, seconds, settings, loads, pause=0, beside=None):
    """Print the medians. Each load begins when 10,000 alerts are open; the first, `pause` seconds after they opened."""
    servers = {"Alertmanager": alertmanager, "Hushbell": partial(hushbell, settings=settings)}
    servers |= {"the other release": partial(hushbell, settings=settings, python=beside)} if beside else {}
    rates = {name: {each: [] for each in loads} for name in servers}
    for name, server in [*servers.items(), *reversed(servers.items())] * (ROUNDS // 2):
        with tempfile.TemporaryDirectory() as folder, server(Path(folder), hook) as (_, url, _):
            fill(url, 10_000)
            time.sleep(pause)
            if server is not alertmanager:
                drain(url)
            for load, (size, mode) in loads.items():
                rates[name][load].append(
                    wrk(f"{url}/api/v2/alerts", seconds, "alerts.lua", size, mode) * size / seconds
                )
    for load in loads:
        medians = {name: statistics.median(each[load]) for name, each in rates.items()}
        ours = medians.pop("Hushbell")
        others = "; ".join(f"{who} {rate:,.0f}/s, {ours / rate:.2f}x" for who, rate in medians.items())
        print(f"{load}: Hushbell {ours:,.0f}/s; {others}")


def load(hook, seconds, beside=None):
    compare(hook, seconds, WEBHOOK, LOADS, beside=beside)


def unrouted(hook, seconds):
    compare(hook, seconds, UNROUTED, {"resends in batches of 64, to no channel": (64, "resend")}, pause=6)


def team(hook, seconds):
    compare(hook, seconds, TEAM, {f"{name}, with pace, posts and a rota": each for name, each in LOADS.items()}, 6)


def latency(hook, seconds):
    sent = {}
    with tempfile.TemporaryDirectory() as folder, hushbell(Path(folder), hook) as (_, url, _):
        http.post(f"{url}/api/v1/channels/hook/test")  # the first send loads the HTTP client
        start = time.perf_counter()
        for number in range(100 * seconds):
            due = sent[f"k{number}"] = start + number / 100  # a late start counts against the server
            time.sleep(max(0, due - time.perf_counter()))
            http.post(f"{url}/api/v1/events", json={"dedup_key": f"k{number}", "title": "Down", "severity": "error"})
        drain(url)
    cuts = statistics.quantiles([(arrivals[key] - at) * 1000 for key, at in sent.items()], n=100)
    print(f"event to webhook at 100 events/s: median {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms")


def megabytes(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def size(hook, _):
    with tempfile.TemporaryDirectory() as folder:
        with hushbell(Path(folder), hook):
            pass
        with hushbell(Path(folder), hook) as (process, url, took):
            print(f"idle: {megabytes(process):.0f} MB, started in {took:.1f} s")
            fill(url, 100_000)
            drain(url)
            print(f"after taking in and telling 100,000 alerts: {megabytes(process):.0f} MB")
        with hushbell(Path(folder), hook) as (process, url, took):
            print(f"restarted with 100,000 open alerts: {megabytes(process):.0f} MB, started in {took:.1f} s")


def main():
    parts = {"load": load, "unrouted": unrouted, "team": team, "latency": latency, "size": size}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--beside", metavar="PYTHON")
    arguments, hook = parser.parse_args(), receiver()
    parts["load"] = partial(load, beside=arguments.beside)
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(hook, arguments.seconds)


if __name__ == "__main__":
    main()
