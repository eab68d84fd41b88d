"""Grafana's alerts, in the shapes that its source gives them: by its webhook, and to an external Alertmanager."""

import hashlib
import hmac
import json
import time
from itertools import count

import httpx
import pytest
import yaml

from hushbell import format_time
from support import eventually
from support.inputs import snippets

NUMBERS = count()
WORDS = {"summary": "Water in the cellar", "description": "Switch the pump on"}
ROUTES = ["/in/grafana", "/in/alertmanager", "/api/v2/alerts"]


class Rule:
    """One rule of Grafana's, in a folder that no other test uses."""

    def __init__(self, server, route="/in/grafana", folder=None):
        number = next(NUMBERS)
        self.server, self.route, self.uid = server, route, f"uid{number}"
        self.folder, self.fingerprint = folder or f"Home {number}", f"{number:016x}"

    def alert(self, status="firing", labels=None, annotations=WORDS, values=None, **more):
        labels = {"alertname": "Cellar", "grafana_folder": self.folder, **(labels or {})}
        if self.route == "/in/grafana":
            own = {"fingerprint": self.fingerprint, "ruleUID": self.uid, "values": values, "valueString": ""}
            return {"status": status, "labels": labels, "annotations": annotations, **own, **more}
        hidden = {"__values__": values and json.dumps(values), "__alert_image_url__": more.get("imageURL")}
        return {
            "status": status,
            "labels": labels | {"__alert_rule_uid__": self.uid},
            "annotations": annotations | hidden,
            "endsAt": format_time(time.time() + (240 if status == "firing" else -1)),
        }

    def post(self, *alerts):
        body = alerts if self.route == "/api/v2/alerts" else {"version": "1", "alerts": alerts}
        self.server.http.post(self.route, json=body).raise_for_status()

    def send(self, *arguments, **fields):
        self.post(self.alert(*arguments, **fields))

    def stored(self):
        listed = self.server.items("alerts", order="oldest")
        return [each for each in listed if each["tags"].get("grafana_folder") == self.folder]

    def states(self):
        return [each["state"] for each in self.stored()]

    def events(self):
        [alert] = self.stored()
        return self.server.items("events", alert_id=alert["id"], order="oldest")


def test_the_documented_contact_point_names_a_route_that_takes_its_token(server):
    text = snippets("grafana.md", "The contact point", "yaml")[0]
    provisioned = yaml.safe_load(text.replace("http://bell.example:9080", server.url).replace("TOKEN", "edge-token"))
    hook = provisioned["contactPoints"][0]["receivers"][0]["settings"]
    headers = {"Authorization": f"{hook['authorization_scheme']} {hook['authorization_credentials']}"}
    sent = {"version": "1", "alerts": [{"status": "firing", "labels": {"alertname": "Provisioned"}}]}
    httpx.post(hook["url"], headers=headers, json=sent, trust_env=False).raise_for_status()
    assert [each["source"] for each in server.items("alerts") if each["type"] == "Provisioned"] == ["edge"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("name", "added", "title"),
    [
        ("DatasourceNoData", {}, 'No data for the rule "Cellar"'),
        ("DatasourceError", {"Error": "connection refused"}, 'Grafana cannot evaluate the rule "Cellar"'),
        (None, {"grafana_state_reason": "NoData"}, 'No data for the rule "Cellar"'),
        (None, {"grafana_state_reason": "Error", "Error": "timeout"}, 'Grafana cannot evaluate the rule "Cellar"'),
    ],
)
def test_a_rule_that_could_not_be_evaluated_does_not_claim_its_problem(server, route, name, added, title):
    rule = Rule(server, route)
    labels = {"alertname": name, "rulename": "Cellar", "datasource_uid": "influx"} if name else {}
    rule.send(labels=labels, annotations=WORDS | added | {"action": "Run the pump"}, values={"A": -1})
    [alert] = rule.stored()
    assert alert["title"] == title
    assert rule.folder in alert["body"] and added.get("Error", "no data") in alert["body"]
    assert not [word for word in ("Water", "pump", "-1", "__") if word in alert["body"]]


def test_keep_last_state_keeps_the_rules_words_without_the_placeholder_values(server):
    rule = Rule(server)
    rule.send(annotations=WORDS | {"grafana_state_reason": "NoData, KeepLast"}, values={"A": -1})
    [alert] = rule.stored()
    assert alert["title"] == WORDS["summary"]
    assert alert["body"] == "Switch the pump on\ngrafana_state_reason: NoData, KeepLast"


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("name", "reason", "unreported"),
    [
        *(("Cellar", each, True) for each in ("MissingSeries", "Paused", "RuleDeleted", "Updated", "NoData", "Error")),
        ("Cellar", "", False),
        ("DatasourceError", "Error", False),
        ("DatasourceNoData", "Paused", True),
    ],
)
def test_only_an_end_that_grafana_saw_is_a_recovery(server, route, name, reason, unreported):
    rule = Rule(server, route)
    rule.send(labels={"alertname": name})
    rule.send("resolved", {"alertname": name}, WORDS | {"grafana_state_reason": reason})
    assert rule.states() != ["open"]
    assert rule.events()[-1].get("unreported", False) == unreported


@pytest.mark.parametrize(("route", "lacking"), [*((each, "") for each in ROUTES), ("/in/grafana", "fingerprint")])
def test_two_rules_with_the_same_labels_are_two_alerts(server, route, lacking):
    first = Rule(server, route)
    second, without = Rule(server, route, first.folder), {lacking: None} if lacking else {}
    first.post(first.alert(**without), second.alert(**without))
    first.send("resolved", **without)
    assert first.states() == ["resolved", "open"]


def stored_under_its_labels(server):
    """Two rules, and an alert with the key that 0.1 gave them both."""
    first = Rule(server)
    first.send(fingerprint=None, ruleUID=None)
    return first, Rule(server, folder=first.folder)


@pytest.mark.parametrize("repeats", [0, 2])
def test_an_alert_stored_under_its_labels_finds_its_repeats_and_its_recovery(server, repeats):
    rule, _ = stored_under_its_labels(server)
    for _ in range(repeats):
        rule.send()
    rule.send("resolved")
    assert rule.states() == ["resolved"]
    rule.send()
    assert rule.stored()[1]["dedup_key"] == rule.fingerprint


def test_an_alert_that_two_rules_shared_stays_with_the_one_that_still_fires(server):
    first, second = stored_under_its_labels(server)
    first.post(first.alert("resolved"), second.alert())
    assert first.states() == ["open"]
    first.send()
    second.send("resolved")
    assert first.states() == ["resolved", "open"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("values", "annotations", "body"),
    [
        ({"A": 22.456789123, "B": 12345678, "C": 1}, {}, "A=22.4568, B=12345678, C=1\ngrafana_folder: FOLDER"),
        ({"A": 0, "B": None, "C": "NaN"}, WORDS, "Switch the pump on\nA=0, C=NaN"),
        ({"A": {"odd": 1}}, WORDS, "Switch the pump on"),
        (None, WORDS, "Switch the pump on"),
    ],
)
def test_values_are_shown(server, route, values, annotations, body):
    rule = Rule(server, route)
    rule.send(annotations=annotations, values=values)
    assert rule.stored()[0]["body"] == body.replace("FOLDER", rule.folder)


def test_without_values_their_text_is_shown(server):
    rule = Rule(server)
    rule.send(valueString="[ var='B0' metric='level' labels={} value=NaN ]")
    assert rule.stored()[0]["body"].endswith("metric='level' labels={} value=NaN ]")


@pytest.mark.parametrize("route", ROUTES)
def test_the_runbook_and_the_picture(server, route):
    rule, runbook = Rule(server, route), "https://wiki.example/pump"
    rule.send(annotations={"runbook_url": runbook}, imageURL="https://me:hunter2@store.example/1.png?sig=abc")
    [event] = rule.events()
    assert (event["runbook"], event["image"]) == (runbook, "https://store.example/1.png?sig=abc")
    assert event["tags"]["annotation.runbook_url"] == runbook


def test_what_a_chinese_channel_reads(serve, mock):
    hook = mock()
    rule = Rule(serve(f'[channels.home]\ntype = "webhook"\nurl = "{hook.url}"\nlanguage = "zh-CN"'))
    rule.send(labels={"alertname": "DatasourceNoData", "rulename": "地下室"})
    [told] = eventually(lambda: hook.delivered)
    assert "规则“地下室”没有数据" in told["title"]
    assert "无法判断问题是否存在" in told["body"]


def test_signatures(serve):
    documented = snippets("grafana.md", "Signed requests", "toml")[0]
    server = serve(documented, env={"GRAFANA_HMAC_SECRET": "s3cret"})
    body, now = b'{"alerts": [{"labels": {"alertname": "Signed"}}]}\r\n', int(time.time())

    def status(stamp=None, secret=b"s3cret", header="X-Grafana-Alerting-Signature", sent=body, **more):
        signature = hmac.new(secret, f"{stamp}:".encode() + body if stamp else body, hashlib.sha256).hexdigest()
        headers = {header: signature, **({"X-Grafana-Alerting-Timestamp": str(stamp)} if stamp else {}), **more}
        return server.http.post("/in/grafana", content=sent, headers=headers).status_code

    wrong = [{"stamp": None}, {"stamp": now - 900}, {"stamp": now + 900}, {"stamp": "soon"}, {"secret": b"other"}]
    wrong += [{"header": "X-Other"}, {"sent": body.strip()}, {"Authorization": "Bearer wrong"}]
    wrong += [{"X-Grafana-Alerting-Signature": b"\xff"}, {"X-Grafana-Alerting-Timestamp": str(now + 1)}]
    assert [status(**{"stamp": now} | each) for each in wrong] == [401] * len(wrong)
    assert server.items("alerts") == []
    assert [status(now), status(now, header="X-Grafana-Alert-Signature")] == [200, 200]
    assert server.http.post("/in/alertmanager", content=body).status_code == 200

    server.reload('[inputs.grafana.hmac]\nsecret = "s3cret"\nheader = "X-Mine"')
    eventually(lambda: status(header="X-Mine") == 200)
    assert status() == 401
    assert "s3cret" not in server.log
