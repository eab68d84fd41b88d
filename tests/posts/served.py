"""Asking a running server about its alerts and channels."""

from support import eventually


def problem(key, **fields):
    return {"dedup_key": key, "title": f"{key} is down", "severity": "error", "kind": "state", **fields}


def send_all(server, events):
    return server.http.post("/api/v1/events", json=events).raise_for_status().json()["events"]


def story(server, alert_id="a1"):
    return server.http.get(f"/api/v1/alerts/{alert_id}").raise_for_status().json()


def status(server, name):
    return next(each for each in server.http.get("/api/v1/channels").json()["items"] if each["name"] == name)


def settled(server):
    """Waits until every notification's outcome has been stored."""
    eventually(lambda: all(each["status"] in ("sent", "replaced") for each in server.items("notifications")))


def actors(server, kind):
    return [entry["by"] for entry in server.items("audit", kind=kind)]
