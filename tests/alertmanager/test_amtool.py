"""The real amtool against a real server."""

import json
import time
import uuid

import pytest

from hushbell import format_time, parse_time

BY = ("--author=ada", "--comment=维护")


@pytest.fixture
def am(server, amtool):
    return lambda *arguments, **options: amtool(server.url.replace("//", f"//x:{server.token}@"), *arguments, **options)


def query(am, *arguments):
    return json.loads(am("--output=json", *arguments)) or []


def add(server, name, *label_sets):
    alerts = [{"labels": {"alertname": name, **labels}} for labels in label_sets]
    server.http.post("/api/v2/alerts", json=alerts).raise_for_status()


def test_alert_add_and_query(am):
    am("alert", "add", "Added", "instance=h1", "team=db", "--annotation=summary=It broke", "--annotation=runbook=r1")
    [alert] = query(am, "alert", "query", "Added")
    assert alert["labels"] == {"alertname": "Added", "instance": "h1", "team": "db"}
    assert alert["annotations"] == {"summary": "It broke", "runbook": "r1"}
    assert "It broke" in am("alert", "query", "Added", "--receiver=db.")
    assert "It broke" in am("--output=extended", "alert", "query", 'instance=~"h[0-9]"')
    assert query(am, "alert", "query", "Added", "--receiver=ops") == []
    am("alert", "add", "Added", "instance=h1", "team=db", f"--end={format_time(time.time() - 1)}")
    assert query(am, "alert", "query", "Added") == []


@pytest.mark.parametrize(
    ("matchers", "picked"),
    [
        (["job=web"], {"web"}),
        (["job!=web"], {"web2", "db", ""}),
        (["job=~we."], {"web"}),
        (["job=~web|db"], {"web", "db"}),
        (["job!~web.*"], {"db", ""}),
        (['job=""'], {""}),
        (["job=~web.*", "job!=web2"], {"web"}),
    ],
)
def test_matchers_in_queries_and_silences(am, server, matchers, picked):
    name, everything = f"M{uuid.uuid4().hex}", {"web", "web2", "db", ""}

    def jobs(*arguments):
        return {each["labels"].get("job", "") for each in query(am, "alert", "query", name, *arguments)}

    silence = am("silence", "add", name, *matchers, *BY).strip()
    add(server, name, *({"job": job} for job in everything))
    assert (jobs(), jobs("--silenced")) == (everything - picked, picked)
    held = [each for each in server.items("alerts", held_by="silence") if each["type"] == name]
    assert {each["tags"].get("job", "") for each in held} == picked
    am("silence", "expire", silence)
    assert jobs(*matchers) == picked
    assert all(each["told_at"] for each in server.items("alerts") if each["type"] == name)


def test_silence_add_query_update_and_expire(am):
    name = am("silence", "add", "Cycle", "instance!~db.*", "--duration=1h", *BY).strip()
    [made] = query(am, "silence", "query", "alertname=Cycle")
    assert (made["id"], made["createdBy"], made["comment"], made["status"]) == (
        name,
        "ada",
        "维护",
        {"state": "active"},
    )
    assert made["matchers"][1] == {"name": "instance", "value": "db.*", "isRegex": True, "isEqual": False}
    assert query(am, "silence", "query", "alertname=~Cyc.*") == []

    assert name in am("silence", "update", name, "--duration=3h", "--comment=longer")
    [longer] = query(am, "silence", "query", "alertname=Cycle")
    assert (longer["startsAt"], longer["comment"]) == (made["startsAt"], "longer")
    assert parse_time(longer["endsAt"]) - parse_time(longer["startsAt"]) == pytest.approx(3 * 3600)

    am("silence", "expire", name)
    am("silence", "expire", name)
    assert query(am, "silence", "query", "alertname=Cycle") == []
    assert name in am("silence", "query", "--expired", "alertname=Cycle")
    assert "404" in am("silence", "expire", str(uuid.uuid4()), fails=True)


def test_silence_import_keeps_known_ids_and_replaces_unknown_ones(am):
    name = am("silence", "add", "Imported", *BY).strip()
    [known] = query(am, "silence", "query", "alertname=Imported")
    foreign = known | {"id": str(uuid.uuid4()), "comment": "from elsewhere"}
    am("silence", "import", stdin=json.dumps([known, foreign]))
    found = {each["comment"]: each["id"] for each in query(am, "silence", "query", "alertname=Imported")}
    assert found.keys() == {"维护", "from elsewhere"}
    assert found["维护"] == name


def test_other_matchers_make_a_new_silence_and_end_the_old(am, server):
    old = am("silence", "add", "Before", *BY).strip()
    changed = server.http.get(f"/api/v2/silence/{old}").json()
    changed["matchers"][0]["value"] = "After"
    new = server.http.post("/api/v2/silences", json=changed).json()["silenceID"]
    states = [server.http.get(f"/api/v2/silence/{each}").json()["status"]["state"] for each in (old, new)]
    assert states == ["expired", "active"]


def test_hushbells_own_alerts_and_silences_show_and_keep_their_meaning(am, server):
    server.send(source="nvr", type="Native", source_ref="cam-1", severity="error")
    match = {"source": "nvr", "type": "Native", "source_ref": {"glob": "cam-*"}}
    name = server.http.post("/api/v1/silences", json={"match": match, "for": "1h"}).json()["id"]
    [alert] = query(am, "alert", "query", "--silenced", "Native")
    assert (alert["labels"], alert["status"]["silencedBy"]) == ({"alertname": "Native", "instance": "cam-1"}, [name])
    am("silence", "update", name, "--duration=2h")
    assert [each["match"] for each in server.items("silences") if each["id"] == name] == [match]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"matchers": []}, "at least one"),
        ({"matchers": [{"name": "a", "value": ".*", "isRegex": True}]}, "at least one"),
        ({"matchers": [{"name": "a", "value": "(?=x)", "isRegex": True}]}, "RE2"),
        ({"matchers": [{"name": "", "value": "b"}]}, "a name"),
        ({"matchers": [{"name": "a"}]}, "value"),
        ({"endsAt": "2020-01-01T00:00:00Z"}, "future"),
        ({"startsAt": "2091-01-01T00:00:00Z"}, "before endsAt"),
    ],
)
def test_a_bad_silence_is_refused_with_its_cause(server, change, cause):
    silence = {"matchers": [{"name": "a", "value": "b"}], "endsAt": "2090-01-01T00:00:00Z"}
    response = server.http.post("/api/v2/silences", json=silence | change)
    assert response.status_code == 400
    assert cause in response.json()


@pytest.mark.parametrize("given", [{"filter": "job"}, {"filter": 'a=~"("'}, {"receiver": "("}, {"active": "maybe"}])
def test_a_bad_query_is_refused(server, given):
    response = server.http.get("/api/v2/alerts", params=given)
    assert (response.status_code, type(response.json())) == (400, str)


def test_the_commands_that_read_the_status(am):
    assert "receiver: default" in am("config", "show")
    assert "default" in am("config", "routes", "show")
    assert "disabled" in am("cluster", "show")


def test_groups_and_receivers(server):
    add(server, "Grouped", {"n": "1"}, {"n": "2"}, {"team": "db"})
    groups = server.http.get("/api/v2/alerts/groups", params={"filter": '{alertname="Grouped"}'}).json()
    assert [(each["labels"], each["receiver"]["name"], len(each["alerts"])) for each in groups] == [
        ({"alertname": "Grouped"}, "dba", 1),
        ({"alertname": "Grouped"}, "ops", 2),
    ]
    assert server.http.get("/api/v2/receivers").json() == [{"name": "ops"}, {"name": "dba"}]
