"""Freezes a store with unfinished work, and what the release's server sends when it goes on from there."""

import json
import tempfile
import time
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path

from hushbell import Event
from hushbell._config.config import Config
from hushbell._offline.simulation import Simulation
from hushbell._store.database import Database, sqlite_url
from hushbell._store.store import Store
from release.pending import FOLDER, SETTINGS, STOPPED, dump, go_on
from support.mock import Mock

START = STOPPED - 1200


def fire(key, source="default", **fields):
    return {"source": source, "dedup_key": key, "title": f"{key} is broken", "severity": "error", **fields}


def recover(key, source="default"):
    return {"source": source, "dedup_key": key, "resolved": True}


@contextmanager
def dumped(file, settings, plugins=()):
    """A simulation on a real store, which is written to the file afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "store.db"
        with closing(Database(sqlite_url(path))) as database:
            database.migrate()
            config = Config(settings, Path(folder), plugins=plugins)
            simulation = Simulation(config, START, lambda sent: None, storage=Store(database))
            yield simulation
            simulation.commit()
        dump(path, file)


def leave_unfinished(simulation):
    """Returns the id of the send that is in flight."""

    def at(offset, *events):
        simulation.run_until(START + offset)
        for event in events:
            simulation.submit(event)

    garage, attic = {"zone": "garage"}, {"zone": "attic"}
    at(0, fire("escalated", "pumps"), fire("heard", "dead"), fire("again"))
    at(0, fire("garage-1", "zones", tags=garage), fire("garage-2", "zones", tags=garage))
    at(0, fire("nvr", source_ref="nvr"), fire("camera", tags={"depends_on": "nvr"}), fire("power"), fire("inhibited"))
    simulation.act("outage", {"channel": "dead", "for": "1h"})
    simulation.act("silence", {"dedup_key": "silenced", "for": "2h", "comment": "维护"})
    simulation.act("silence", {"dedup_key": "discarded", "for": "2h", "discard": True})
    at(60, fire("silenced"), fire("discarded"), fire("blip", severity="warning"))
    at(60, fire("queued-1", "dead"), fire("queued-2", "dead"), recover("heard", "dead"))
    at(120, recover("again"), fire("again"), fire("flapper", "flaps"), recover("flapper", "flaps"))
    at(600, fire("flapper", "flaps"), recover("flapper", "flaps"))
    at(1100, fire("armed", "pumps"), fire("over-budget", "pumps"), fire("acknowledged", "pumps"))
    simulation.act("ack", {"dedup_key": "acknowledged"})
    at(1200, recover("garage-1", "zones"), fire("attic-1", "zones", tags=attic), fire("attic-2", "zones", tags=attic))
    simulation.engine.submit(Event.parse(fire("in-flight", "busy")))
    [flight] = simulation.engine.dispatch()
    simulation.engine.submit(Event.parse(fire("behind", "busy")))
    return flight.notification.id


def freeze(checkout):
    with closing(Mock()) as receiver, tempfile.TemporaryDirectory() as folder:
        with dumped(FOLDER / "pending.sql", tomllib.loads(SETTINGS.replace("RECEIVER", receiver.url))) as simulation:
            in_flight = leave_unfinished(simulation)
        store_url = sqlite_url(Path(folder) / "store.db")
        words = list(go_on(Path(folder), receiver, lambda visit: time.sleep(4), store_url))
    (FOLDER / "pending.json").write_text(json.dumps({"in_flight": in_flight, "words": words}, indent=2) + "\n")
