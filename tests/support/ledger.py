"""Load on real servers, with a ledger of what they answered 2xx."""

import itertools
import threading
import time
from collections import Counter, defaultdict

import httpx

from support import eventually

TOKEN = "ledger-token"


def settings(receiver, store_url=None):
    """Own alerts stay out of the ledger's channel."""
    storage = f'storage.url = "{store_url}"' if store_url else ""
    return f"""
        server.admin_token = "{TOKEN}"
        {storage}
        channels.hook = {{ type = "webhook", url = "{receiver.url}" }}
        rules = [{{ match = {{ source = "hushbell" }}, channels = [] }}]
    """


class Load:
    """Each event is a new alert, sent once, to the servers in turn."""

    def __init__(self, *servers, senders=3, pause=0.02):
        self.accepted, self.statuses = set(), Counter()
        self._urls, self._pause = [server.url for server in servers], pause
        self._numbers, self._done = itertools.count(), threading.Event()
        self._threads = [threading.Thread(target=self._send, daemon=True) for _ in range(senders)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def wait_for_more(self, count=10):
        wanted = len(self.accepted) + count
        eventually(lambda: len(self.accepted) >= wanted, timeout=60)

    def _send(self):
        with httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=2) as client:
            while not self._done.is_set():
                number = next(self._numbers)
                event = {"dedup_key": f"k{number}", "title": "Load", "severity": "critical"}
                try:
                    status = client.post(
                        f"{self._urls[number % len(self._urls)]}/api/v1/events", json=event
                    ).status_code
                except httpx.TransportError:
                    status = None
                self.statuses[status] += 1
                if status == 202:
                    self.accepted.add(event["dedup_key"])
                time.sleep(self._pause)

    def check(self, server, receiver, faults):
        """Nothing is lost, and only a send in flight at a fault is repeated, under its own id."""

        def heard():
            ids = defaultdict(set)
            for notification in receiver.delivered:
                for key in notification["firing"]:
                    ids[key].add(notification["id"])
            return ids

        assert self.accepted
        assert self.statuses.keys() <= {202, 503, None}
        eventually(lambda: self.accepted <= heard().keys(), timeout=120)
        assert self.accepted <= {event["dedup_key"] for event in server.items("events")}
        assert {key: ids for key, ids in heard().items() if len(ids) > 1} == {}
        repeats = len(receiver.delivered) - len({notification["id"] for notification in receiver.delivered})
        assert repeats <= faults
        print(f"{len(self.accepted)} accepted, none lost, {repeats} repeated after {faults} fault(s)")
