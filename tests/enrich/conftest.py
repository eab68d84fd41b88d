import json
import re
from contextlib import closing

import pytest

from hushbell import parse_time
from support import eventually
from support.mock import Mock
from support.server import Server


class Rig:
    """A server whose webhook channels post to `sink`, and a `service` for its enrichers to ask."""

    def __init__(self, folder):
        self.sink, self.service, self.server = Mock(), Mock(), Server(folder)

    def configure(self, settings, respond=None, channels=None):
        """Starts or reloads the server, and returns when its enrichers are ready."""
        self.service.respond = respond or (lambda seen: 204)
        self.service.requests.clear()
        text = settings.replace("SERVICE", self.service.url)
        for name, extra in (channels or {"ops": ""}).items():
            text += f'\n[channels.{name}]\ntype = "webhook"\nurl = "{self.sink.url}"\n{extra}'
        self._ready_after(lambda: self._load(text), text)

    def crash_and_restart(self):
        self.server.kill()
        self._ready_after(self.server.start, (self.server.folder / "hushbell.toml").read_text())

    def send(self, key, **fields):
        event = {"dedup_key": key, "type": key, "title": key, "severity": "error", "kind": "state"} | fields
        return self.server.send(**event)["alert_id"]

    def send_all(self, events):
        answer = self.server.http.post("/api/v1/events", json=events).raise_for_status().json()
        return [receipt["alert_id"] for receipt in answer["events"]]

    def told(self, alert_id, count=1, **wanted):
        """Waits for that many delivered notifications of an alert, with these fields."""

        def found():
            about = [n for n in self.sink.delivered if any(each["id"] == alert_id for each in n["alerts"])]
            fitting = [n for n in about if wanted.items() <= n.items()]
            return len(fitting) >= count and fitting

        return eventually(found)

    def story(self, alert_id):
        return self.server.http.get(f"/api/v1/alerts/{alert_id}").raise_for_status().json()

    def audit(self, alert_id):
        """Waits for what the enrichment left in an alert's story."""
        return eventually(lambda: [e for e in self.story(alert_id)["audit"] if e["kind"].startswith("enrich")])

    def delay(self, alert_id):
        """From the alert's opening to its first finished delivery, both by the server's clock."""
        self.told(alert_id)
        sent = eventually(lambda: [d for n in self.story(alert_id)["notifications"] for d in n["deliveries"]])
        return parse_time(sent[0]["at"]) - parse_time(self.story(alert_id)["opened_at"])

    def close(self):
        self.server.kill()
        self.server.http.close()
        self.sink.close()
        self.service.close()

    @staticmethod
    def answer(document):
        return 200, {}, json.dumps(document).encode()

    @classmethod
    def completion(cls, reply, **choice):
        content = reply if isinstance(reply, str) else json.dumps(reply)
        return cls.answer({"choices": [{"message": {"role": "assistant", "content": content}, **choice}]})

    def _load(self, text):
        if self.server.process:
            self.server.reload(text)
        else:
            self.server.write_settings(text)
            self.server.start()

    def _ready_after(self, step, text):
        def ready():
            log = self.server.log if self.server.process else ""
            return log.count("enricher ready") + log.count("enricher failed to start")

        expected = ready() + len(re.findall(r"^\s*\[enrichers\.\w+\]", text, re.MULTILINE))
        step()
        eventually(lambda: ready() >= expected, timeout=120)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with closing(Rig(tmp_path_factory.mktemp("enrich"))) as made:
        yield made


@pytest.fixture
def own_rig(tmp_path):
    """For a test that needs an empty store."""
    with closing(Rig(tmp_path)) as made:
        yield made
