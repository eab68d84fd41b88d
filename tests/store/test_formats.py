"""Every released format opens whole, and what was pending in it still happens."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hushbell import format_duration
from hushbell._config.config import Config
from hushbell._offline.simulation import Simulation
from hushbell._store.copy import copy_store
from hushbell._store.database import Database, sqlite_url
from hushbell._store.history import SqlHistory
from hushbell._store.store import Store
from support.frozen_store import FOLDER, SETTINGS, START, STOPPED
from support.timelines import fire, recover


@pytest.mark.parametrize("format_", sorted(int(path.stem) for path in FOLDER.glob("*.sql")))
def test_a_released_format_opens_whole(format_, database, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((FOLDER / f"{format_}.sql").read_text(encoding="utf-8"))
    with closing(Database(sqlite_url(tmp_path / "old.db"))) as old:
        old.migrate()
        copy_store(old, database)
    history, sent = SqlHistory(database), []
    assert [len(page().items) for page in (history.alerts, history.events, history.notifications)] == [15, 17, 10]
    assert all(history.story(alert.id)["events"] for alert in history.alerts().items)
    assert [(each["dedup_key"], each["feedback"]) for each in history.feedback()] == [("pump", "real")]

    simulation = Simulation(Config(SETTINGS, Path.cwd()), STOPPED, sent.append, storage=Store(database))
    assert simulation.submit(fire("pump")).by == "cooldown"
    assert "a retry" in simulation.submit(fire("blip", "warning", id="once")).reason
    simulation.run_until(START + 600)
    assert simulation.submit(fire("acknowledged")).by == "ack"
    for key in ("nvr", "motion-1"):
        simulation.submit(recover(key))
    simulation.run_until(START + 7200)
    assert [(format_duration(each.at - START), each.channel, each.firing, each.resolved) for each in sent] == [
        ("3m30s", "chat", [], ["zone-1"]),
        ("10m", "chat", [], ["nvr"]),
        ("10m", "chat", [], ["motion-1"]),
        ("10m", "chat", ["motion-2"], []),
        ("11m", "chat", ["camera"], []),
        ("15m", "chat", ["pump"], []),
        ("15m", "sms", ["pump"], []),
        ("20m", "slow", ["slow-2"], []),
        ("33m20s", "chat", [], ["system-watch/stale"]),
        ("41m", "chat", [], ["lapsing"]),
        ("1h", "chat", ["silenced", "blip"], []),
    ]
