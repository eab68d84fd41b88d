"""How quickly the pages answer over a large store, and what they do to ingest meanwhile.

    python benchmarks/pages.py [FOLDER] [--alerts 100000] [--storage-url URL]

The store is filled through the real engine. In a FOLDER it is kept, and a second run only measures.
"""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import httpx

from hushbell_app.offline.simulation import Simulation
from hushbell_app.settings.loading import data_dir_of, load_config
from hushbell_app.store.database import open_database
from hushbell_app.store.store import Store

SPAN = 20 * 3600
ROUNDS = 7
BUSY = {"source": "busy", "type": "down", "source_ref": "busy", "severity": "critical", "title": "Always failing"}
PAGES = (
    "/",
    "/?status=held",
    "/?status=acknowledged",
    "/?severity=info",
    "/?source=source-7",
    "/?q=device-4242",
    "/?q=nowhere",
    "/alerts/a1",
    "/alerts/a2",
    "/noise",
    "/noise?period=30d",
    "/history",
    "/history?by=silence",
    "/history?q=nowhere",
    "/history?alert=a1",
    "/history?view=alerts",
    "/history?view=notifications",
    "/history?view=notifications&q=nowhere",
    "/history?view=audit",
    "/history?view=audit&q=nowhere",
    "/silences",
    "/silences?source=source-7",
    "/silences?title=*nowhere*",
    "/channels",
    "/sources",
    "/rules",
    "/rules?title=Sample&severity=error",
)


def problem(number: int) -> dict[str, Any]:
    """Of every hundred, the first holds the next ten as children, and ten more form a zone event."""
    group, place = divmod(number, 100)
    tags = {"site": f"site-{group % 20}"}
    if 1 <= place <= 10:
        tags["depends_on"] = f"device-{group * 100}"
    elif 11 <= place <= 20:
        tags["zone"] = f"zone-{group}"
    return {
        "source": f"source-{number % 50}",
        "type": "offline",
        "source_ref": f"device-{number}",
        "severity": "error" if place % 25 == 0 else "warning",
        "title": f"Device {number} is offline",
        "body": "No reply to five pings in a row; the last reply came over the second uplink.",
        "tags": tags,
    }


def fill(folder: Path, alerts: int) -> None:
    """Each alert has nine events, and one more alert has an event for each of the others."""
    config = load_config(folder / "hushbell.toml")
    data_dir_of(config).mkdir(exist_ok=True)
    database = open_database(config, data_dir_of(config))
    database.migrate()
    start = time.time() - SPAN
    run = Simulation(config, start, lambda sent: None, storage=Store(database))
    with click.progressbar(range(alerts), label="Filling the store", file=sys.stderr) as numbers:
        for number in numbers:
            run.run_until(start + SPAN * number / alerts)
            for event in (BUSY, *[problem(number)] * 9):
                run.submit(event)
    run.run_until(time.time())
    run.commit()
    database.close()


@contextmanager
def serving(folder: Path) -> Iterator[Callable[[], httpx.Client]]:
    command = [sys.executable, "-m", "hushbell_app", "serve", "--listen", "127.0.0.1:0"]
    announced = folder / "hushbell-data/server.json"
    announced.unlink(missing_ok=True)
    environment = os.environ | {"XDG_STATE_HOME": str(folder.absolute())}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            while not (announced.exists() and announced.read_text()):
                if server.poll() is not None:
                    raise click.ClickException("the server did not start")
                time.sleep(0.2)
            url, token = json.loads(announced.read_text())["url"], (announced.parent / "admin_token").read_text()
            headers = {"Authorization": f"Bearer {token.strip()}"}
            yield lambda: httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)
        finally:
            server.terminate()


def timed(client: httpx.Client, method: str, path: str, body: object = None) -> float:
    return client.request(method, path, json=body).raise_for_status().elapsed.total_seconds() * 1000


@contextmanager
def ingesting(client: httpx.Client) -> Iterator[list[float]]:
    """One sender, who sends an event 20 ms after each answer."""
    times: list[float] = []
    stop = threading.Event()

    def send() -> None:
        while not stop.wait(0.02):
            times.append(timed(client, "POST", "/api/v1/events", BUSY))

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield times
        if not sender.is_alive():
            raise click.ClickException("an event was refused")
    finally:
        stop.set()
        sender.join()


def measure(connect: Callable[[], httpx.Client]) -> None:
    reader = connect()
    for path in PAGES:
        timed(reader, "GET", path)
    with ingesting(connect()) as alone:
        time.sleep(10)
    click.echo(f"{'Page':42}{'median ms':>10}{'worst ms':>10}")
    with ingesting(connect()) as beside:
        for path in PAGES:
            times = [timed(reader, "GET", path) for _ in range(ROUNDS)]
            click.echo(f"{path:42}{statistics.median(times):10.0f}{max(times):10.0f}")
    click.echo(f"\n{'Ingest':32}{'events':>10}{'median ms':>10}{'p99 ms':>10}{'worst ms':>10}")
    for name, times in (("alone", alone), ("while pages are read", beside)):
        cuts = statistics.quantiles(times, n=100, method="inclusive")
        click.echo(f"{name:32}{len(times):10}{cuts[49]:10.1f}{cuts[98]:10.1f}{max(times):10.1f}")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), required=False)
@click.option("--alerts", default=100_000, show_default=True, help="Open alerts; there are ten times as many events.")
@click.option("--storage-url", help="An empty PostgreSQL database to use instead of SQLite.")
def main(folder: Path | None, alerts: int, storage_url: str | None) -> None:
    with TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        if not (folder / "hushbell.toml").exists():
            folder.mkdir(parents=True, exist_ok=True)
            store = f"storage.url = {json.dumps(storage_url)}\n" if storage_url else ""
            (folder / "hushbell.toml").write_text(f'{store}server.log_level = "warning"\n', encoding="utf-8")
            fill(folder, alerts)
        with serving(folder) as connect:
            measure(connect)


if __name__ == "__main__":
    main()
