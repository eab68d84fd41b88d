"""Grafana's webhook."""

import httpx
import yaml

from support.inputs import snippets


def test_the_documented_contact_point_names_a_route_that_takes_its_token(server):
    text = snippets("grafana.md", "The contact point", "yaml")[0]
    provisioned = yaml.safe_load(text.replace("http://bell.example:9080", server.url).replace("TOKEN", "edge-token"))
    hook = provisioned["contactPoints"][0]["receivers"][0]["settings"]
    headers = {"Authorization": f"{hook['authorization_scheme']} {hook['authorization_credentials']}"}
    sent = {"version": "1", "alerts": [{"status": "firing", "labels": {"alertname": "Provisioned"}}]}
    httpx.post(hook["url"], headers=headers, json=sent, trust_env=False).raise_for_status()
    assert [each["source"] for each in server.items("alerts") if each["type"] == "Provisioned"] == ["edge"]
