"""Freezes the settings that the release's `init` writes, an export of its server, and its own replay of that."""

import json
import sys
import tempfile
from pathlib import Path

from release.exported import FOLDER, replayed, set_up
from release.making.pending import START, fire, recover
from release.pending import SHIFTED
from support.server import Server, run


def send_traffic(server):
    server.send(source="shop", type="deploy", title="v2")
    server.http.post("/api/v1/silences", json={"dedup_key": "silenced", "for": "30m"}).raise_for_status()
    for event in (
        *(fire(key, "shop") for key in ("slow", "down")),
        recover("slow", "shop"),
        *(fire("disk", kind="state", title="磁盘已满") for _ in range(3)),
        *(fire(f"camera-{n}", tags={"zone": "garage"}) for n in range(3)),
        *(each for _ in range(4) for each in (fire("flapper"), recover("flapper"))),
        fire("silenced"),
        fire("blip", severity="warning"),
        fire("power", severity="critical"),
        {"source": "door", "title": "Someone is at the door"},
    ):
        server.send(**event)


def freeze(checkout):
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (FOLDER / "init.toml").write_text(run(folder, "init", "-").stdout)
        settings = set_up(folder)
        for moment in (START, START + 2 * 86400):  # `tune` wants more than a day
            server = Server(folder, settings, command=[sys.executable, "-c", SHIFTED.format(moment=moment)])
            try:
                send_traffic(server.start())
                (FOLDER / "history.jsonl").write_text(server.cli("history", "--export").stdout, encoding="utf-8")
            finally:
                server.stop()
        (FOLDER / "replayed.json").write_text(json.dumps(replayed(folder), indent=2) + "\n")
