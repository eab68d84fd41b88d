"""A real server's export, replayed under the same settings, gives what happened."""

import json
import time
from collections import Counter, defaultdict

import pytest

from support import eventually

# Nothing but the two deadlines that the test waits for can fall due, however slow the machine is.
SETTINGS = """
timezone = "UTC"
[channels.ana-phone]
type = "webhook"
url = "URL"
[channels.bo-phone]
type = "webhook"
url = "URL"
language = "zh-CN"
[people.ana]
channels = ["ana-phone"]
token = "ana-token-0123456789"
[people.bo]
channels = ["bo-phone"]
[rotas.primary]
people = ["ana"]
starts = "2020-01-06T09:00"
shift = "7d"
[sources.host]
identity = "conditions"
conditions = ["disk", "load"]
grace = "1s"
[sources.backup]
token = "backup-token-0123456789"
expect = { every = "1d" }
[processors.escalation]
after = "never"
[processors.similar]
enabled = false
[processors.cooldown]
window = "0s"
flap_count = 100
[[rules]]
channels = ["primary"]
"""


class Timeline:
    def __init__(self, server, receiver):
        self.server, self.receiver = server, receiver

    def post(self, path, body=None, **options):
        response = self.server.http.post(path, json=body, **options)
        assert response.is_success, response.text
        self.settle()
        return response

    def settle(self):
        """A send that is under way would gather what comes next, and a replay's sends take no time."""

        def idle():
            waiting = any(channel["queued"] for channel in self.server.items("channels"))
            return not waiting and all(each["status"] == "sent" for each in self.server.items("notifications"))

        eventually(idle, timeout=60)

    def prometheus(self, *names, ends_in=3600):
        ends = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + ends_in))
        alerts = [{"labels": {"alertname": name, "severity": "error"}, "endsAt": ends} for name in names]
        self.post("/api/v2/alerts", alerts)

    def round(self, *keys):
        conditions = [{"key": key, "title": f"{key} is high", "severity": "error"} for key in keys]
        self.post("/api/v1/rounds", {"source": "host", "conditions": conditions})

    def alert(self, word):
        return next(each for each in self.server.items("alerts") if word in each["title"])

    def play(self):
        for _ in range(5):
            self.prometheus("Latency", "Errors")
        for _ in range(3):
            self.round("disk", "load")
        self.post("/ping/backup-token-0123456789", content=b"the password is hunter2")
        self.post("/ping/backup-token-0123456789/3", content=b"no space left")
        ana = {"Authorization": "Bearer ana-token-0123456789"}
        self.post(f"/api/v1/alerts/{self.alert('Errors')['id']}/ack", {}, headers=ana)
        silence = self.post("/api/v1/silences", {"match": {"source": "nas"}, "for": "1h"}).json()["id"]
        self.post("/api/v1/events", {"source": "nas", "title": "NAS is down", "severity": "error", "kind": "state"})
        self.post("/api/v1/covers", {"rota": "primary", "person": "bo", "for": "1d"})
        self.server.stop()
        self.server.start()
        self.prometheus("Latency", "Errors")
        assert self.server.http.delete(f"/api/v1/silences/{silence}").is_success
        self.settle()
        self.round("disk")
        eventually(lambda: self.alert("load")["state"] != "open", timeout=60)
        self.settle()
        self.round("disk")
        self.post("/ping/backup-token-0123456789")
        self.prometheus("Latency", ends_in=-1)
        self.prometheus("Errors")


def replayed(server, text, *flags):
    done = server.cli("replay", "-", "--json", *flags, stdin=text)
    assert (done.returncode, done.stderr) == (0, "")
    records = defaultdict(list)
    for line in map(json.loads, done.stdout.splitlines()):
        records[line["record"]].append(line)
    return records


def words(notifications):
    by_channel = defaultdict(list)
    for sent in notifications:
        by_channel[sent["channel"]].append(
            [sent[name] for name in ("at", "quiet", "title", "body", "firing", "resolved")]
        )
    return by_channel


def test_a_mixed_timeline_replays_true(serve, mock):
    receiver = mock()
    server = serve(SETTINGS.replace("URL", receiver.url))
    Timeline(server, receiver).play()
    export = server.cli("history", "--export").stdout
    records = replayed(server, export)

    def untimed(notifications):
        return {channel: [each[1:] for each in said] for channel, said in words(notifications).items()}

    assert {channel: len(said) > 3 for channel, said in words(receiver.delivered).items()} == {
        "ana-phone": True,
        "bo-phone": True,
    }
    assert untimed(records["notification"]) == untimed(receiver.delivered)

    lines = [json.loads(line) for line in export.splitlines()]
    stored = [each for each in server.items("events", order="oldest") if each["source"] in ("prometheus", "nas")]
    again = [each for each in records["event"] if "keep_alives" not in lines[each["line"] - 1]]
    verdict = ("alert_id", "dedup_key", "verdict", "by", "reason")
    assert [[each[name] for name in verdict] for each in again] == [[each[name] for name in verdict] for each in stored]
    assert len(records["event"]) - len(again) == 11  # the resends

    actions = Counter(line.get("action") for line in lines)
    wanted = {"round": 2, "same_round": 3, "ping": 3, "ack": 1, "cover": 1, "recorded_silence": 1, "end_silence": 1}
    assert {name: actions[name] for name in wanted} == wanted
    assert "token-0123456789" not in export and "hunter2" not in export
    assert untimed(
        replayed(server, server.cli("history", "--export", "--since", "9d").stdout)["notification"]
    ) == untimed(receiver.delivered)


def test_a_source_that_never_spoke_goes_quiet_in_the_replay_too(serve, mock):
    receiver = mock()
    server = serve(
        f'[channels.hook]\ntype = "webhook"\nurl = "{receiver.url}"\n[sources.cron]\nexpect = {{ every = "2s" }}'
    )
    eventually(lambda: receiver.delivered, timeout=120)
    again = replayed(server, server.cli("history", "--export").stdout)["notification"]
    assert [(each["title"], each["firing"]) for each in again] == [
        (each["title"], each["firing"]) for each in receiver.delivered
    ]


@pytest.mark.parametrize("flags", [("--source", "nas"), ("--limit", "1")])
def test_a_filtered_export_has_only_events_and_says_so(serve, flags):
    server = serve()
    for source in ("nas", "nvr"):
        server.send(source=source, title="Down")
    done = server.cli("history", "--export", *flags)
    assert [json.loads(line)["source"] for line in done.stdout.splitlines()] == ["nas"]
    assert "may differ from what happened" in done.stderr
