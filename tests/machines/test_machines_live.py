import json
import sqlite3
from contextlib import closing

import pytest

from support import eventually
from support.server import Server, run

SETTINGS = """
[sources.system-cron]
identity = "conditions"
conditions = ["disk_full:*"]
grace = "0s"
token = "cron-token"

[sources.system-steady]
identity = "conditions"
conditions = ["lag"]

[sources.system-bridge]
identity = "fingerprint"
fingerprint.keep = 'disk \\d'
"""
CRON = {"Authorization": "Bearer cron-token"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("machines"), SETTINGS)
    try:
        yield started.start()
    finally:
        started.kill()
        started.http.close()


def post_round(server, source, *keys, **options):
    body = {"source": source, "conditions": [{"key": key} for key in keys]}
    return server.http.post("/api/v1/rounds", json=body, **options)


def open_alerts(server, source):
    return server.items("alerts", state="open", source=source)


def test_a_script_opens_an_alert_that_closes_itself(server):
    done = server.cli("report", "system-cron", "-s", "error", stdin="disk_full:/var: /var is 93% full\n")
    assert (done.returncode, done.stderr) == (0, "")
    crashed = server.cli("report", "system-cron", stdin="")
    assert crashed.returncode == 2 and "empty" in crashed.stderr
    [alert] = open_alerts(server, "system-cron")
    assert (alert["dedup_key"], alert["severity"]) == ("system-cron/disk_full:/var", "error")
    assert "All clear" in server.cli("report", "system-cron", stdin="[]").stdout
    eventually(lambda: "stopped finding it" in server.output)
    assert open_alerts(server, "system-cron") == []


def test_a_token_fixes_the_source_of_a_round(server):
    answer = post_round(server, "system-steady", headers=CRON)
    assert (answer.status_code, answer.json()["source"]) == (202, "system-cron")
    assert post_round(server, "system-cron", headers={"Authorization": "Bearer wrong"}).status_code == 401


@pytest.mark.parametrize(
    "body", [b"", b"{}", b"[]", b"null", b'{"conditions": [', b"\xff", b'{"conditions": [{"key": "\\ud800"}]}']
)
def test_a_body_that_is_no_round_is_refused(server, body):
    answer = server.http.post("/api/v1/rounds", content=body, headers=CRON)
    assert answer.status_code == 422 and answer.json()["error"]


def test_a_refusal_shows_its_settings_and_recovers_with_them(server):
    event = server.http.post("/api/v1/events", json={"source": "system-new", "title": "Broken"})
    assert event.status_code == 422 and 'identity = "fingerprint"' in event.json()["error"]
    refused = post_round(server, "system-new", "lag")
    lines = refused.json()["error"].partition("\n\n")[2]
    assert refused.status_code == 422
    assert len(server.items("audit", kind="source_refused")) == 2
    assert [alert["type"] for alert in open_alerts(server, "hushbell")] == ["source_refused"]
    server.reload(SETTINGS + lines)
    eventually(lambda: not open_alerts(server, "hushbell"))
    assert post_round(server, "system-new", "lag").json()["warnings"] == []


def test_a_reload_applies_to_open_conditions(server):
    table = '[sources.system-tuned]\nidentity = "conditions"\n'

    def settle(more):
        server.reload(SETTINGS + table + more)
        eventually(lambda: post_round(server, "system-tuned", "a").status_code == 202)

    settle("")
    assert open_alerts(server, "system-tuned")[0]["tags"] == {"unregistered": "true"}
    settle('conditions = ["a"]')
    eventually(lambda: post_round(server, "system-tuned", "a") and not open_alerts(server, "system-tuned")[0]["tags"])
    assert post_round(server, "system-tuned").json()["missing"]
    server.reload(SETTINGS + table + 'grace = "0s"')
    eventually(lambda: not open_alerts(server, "system-tuned"))


def test_recurrences_add_no_rows(server):
    def repeat(times):
        events = [{"source": "system-bridge", "title": f"Lag is {n} s", "body": f"pid {n}"} for n in range(times)]
        server.http.post("/api/v1/events", json=events).raise_for_status()
        for _ in range(10):
            post_round(server, "system-steady", "lag").raise_for_status()
        with closing(sqlite3.connect(server.folder / "hushbell-data" / "hushbell.db")) as store:
            tables = ("events", "alerts", "audit")
            return [store.execute(f"select count(*) from {table}").fetchone() for table in tables]

    assert repeat(1) == repeat(3000)
    assert [each["recurrences"] for each in open_alerts(server, "system-bridge")] == [3000]
    assert [each["recurrences"] for each in open_alerts(server, "system-steady")] == [19]


def test_fingerprint_shows_which_texts_meet(tmp_path):
    (tmp_path / "hushbell.toml").write_text(SETTINGS)
    texts = ["disk 1 is 91% full", "disk 2 is 91% full", "disk 1 is 97% full"]
    plain = run(tmp_path, "fingerprint", *texts).stdout
    assert "disk # is #% full" in plain and "are one alert" in plain
    kept = run(tmp_path, "fingerprint", "--source", "system-bridge", "--json", "-", stdin="\n".join(texts))
    assert [item["group"] for item in json.loads(kept.stdout)["items"]] == [1, 2, 1]
