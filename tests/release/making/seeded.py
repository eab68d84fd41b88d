"""Random settings and timelines that reach every built-in processor.

They avoid what the release got wrong, so that correcting it changes no replay: an acknowledged alert that gets worse,
releasing an alert that was told, resolving Hushbell's own alerts, rejected content, long backlogs, reloads, senders'
tags that a plugin also uses, rules joined by `continue` that escalate at different times, and an alert that moves
from a rule that escalates to one with `after = "never"`.
"""

import random

from hushbell import Severity
from release.replays import Player

START = 1_767_614_400.0
DEVICES = ["router", "nvr", "cam-1", "cam-2", "nas"]
TITLES = ["Link lost on port {n}", "Disk {n} is slow", "Fan stopped", "Motion in frame {n}", "磁盘 {n} 已满"]
SEVERITIES = ["info", "warning", "warning", "error", "error", "error", "critical"]


def some(rng, chance, **fields):
    """Each of the fields, with this chance."""
    return {name: value for name, value in fields.items() if rng.random() < chance}


def channels(rng):
    tables = {
        "chat": some(rng, 0.4, rate_limit=rng.choice(["2/1m", "1/10m"])),
        "mail": some(rng, 0.5, fallback="spare", language="zh-CN", timezone="Asia/Shanghai"),
        "phone": {"min_severity": "error"} | some(rng, 0.3, language="zh-CN"),
        "spare": {},
        "sms": {"paid": True, "daily_budget": rng.choice([1, 2, 100])},
    }
    return {name: {"type": "console", **table} for name, table in tables.items()}


def rules(rng, escalates):
    def rule(name, match, **fixed):
        overrides = some(
            rng,
            0.25,
            cooldown={"window": rng.choice(["0s", "1m", "20m"])},
            dedup={"window": rng.choice(["0s", "5m"])},
            persist={"points": rng.choice([1, 2])},
            similar={"enabled": False},
            common_cause={"keys": ["host"], "gather": "30s"},
        )
        if escalates and not joined:
            overrides |= some(rng, 0.4, escalation={"after": rng.choice(["0s", "5m", "1h"])})
        optional = some(
            rng,
            0.35,
            escalate_to=rng.choice([["sms"], ["sms", "phone"]]),
            notify_recovery=rng.choice(["always", "never"]),
            expire_after=rng.choice(["10m", "1h"]),
            tags={"team": name},
        )
        routed = rng.choice([["chat"], ["mail"], ["chat", "phone"], ["default"]])
        return {"name": name, "match": match, "channels": routed, "processors": overrides} | optional | fixed

    joined = rng.random() < 0.4
    candidates = [
        rule("cameras", {"source_ref": {"glob": "cam-*"}}, **{"continue": joined}),
        rule("serious", {"min_severity": "error", "source": "one"}, **{"continue": joined}),
        rule("garage", {"tags": {"zone": "garage"}}),
        rule("recorded", {"source": "two", "max_severity": "info"}, channels=[]),
    ]
    return rng.sample(candidates, rng.randint(0, 4)) + [rule("rest", {})] * (rng.random() < 0.8)


def settings(rng):
    after = rng.choice(["15m", "15m", "0s", "2m", "never"])
    inhibit = {"source": {"min_severity": "critical"}, "target": {"max_severity": "error"}, "equal": ["host"]}
    return {
        "timezone": rng.choice(["UTC", "UTC", "Europe/Berlin"]),
        "channels": channels(rng),
        "groups": {"default": rng.choice([["chat", "mail"], ["mail", "phone"], ["chat", "mail", "phone"]])},
        "sources": {
            "two": some(rng, 0.3, tags={"site": "home"}),
            "system-watch": {"identity": "conditions", "conditions": ["lag", "disk:*"], "grace": "10m"},
            "bridge": {"identity": rng.choice(["fingerprint", "none"])},
        },
        "rules": rules(rng, after != "never"),
        "silences": rng.choice([[], [], [{"match": {"max_severity": "warning"}, "daily": "12:20-13:10"}]]),
        "processors": {
            "cooldown": {
                "backoff": rng.random() < 0.5,
                "flap_count": rng.choice([0, 1, 2]),
                "scope": rng.choice(["auto", "key", "source_ref"]),
                "remind_after": rng.choice(["24h", "20m"]),
            },
            "persist": {"lasts": rng.choice([0, 0, 120])},
            "similar": {"window": rng.choice(["1m", "10m"])},
            "dependency": {"max_hold": rng.choice(["20m", "2h"])},
            "escalation": {"after": after},
            "inhibit": {"rules": [inhibit] * (rng.random() < 0.4)},
        },
    }


def problem(rng, number):
    parents = ",".join(rng.sample(DEVICES, rng.randint(1, 2)))
    return {
        "source": rng.choice(["one", "one", "two"]),
        "dedup_key": f"k{number}",
        "source_ref": rng.choice([*DEVICES, "nvr", ""]),
        "kind": rng.choice(["sample", "sample", "state", "message"]),
        "title": rng.choice(TITLES).format(n=number),
        "severity": rng.choice(SEVERITIES),
        "tags": some(rng, 0.4, zone=rng.choice(["garage", "garage", "attic"]), host="a", depends_on=parents),
    } | some(rng, 0.25, type="offline", body="Seen by the probe.\nTwice.", url=f"https://example.org/{number}")


def event(rng, known):
    line = known | some(rng, 0.3, severity=rng.choice(SEVERITIES))
    return line | some(rng, 0.06, title=rng.choice(TITLES).format(n=rng.randint(1, 99)), id=f"e{rng.randint(1, 2)}")


def silence(rng, known):
    match = rng.choice([{}, {"dedup_key": known["dedup_key"]}, {"max_severity": "error"}, {"source": "one"}])
    line = {"action": "silence", "match": match, "for": rng.choice(["30s", "5m", "40m"])}
    return line | some(rng, 0.25, channels=["chat"], discard=True, comment="planned work")


def round_(rng):
    keys = rng.sample(["lag", "disk:/", "disk:/srv", "other"], rng.randint(0, 3))
    found = [{"key": key, "title": f"{key} at {rng.randint(90, 99)}", "severity": "error"} for key in keys]
    return {"action": "round", "source": "system-watch", "conditions": found}


def entry(rng, known):
    target = {"source": known["source"], "dedup_key": known["dedup_key"]}
    dead = rng.choice(["chat", "mail", "mail", "phone", "sms"])
    choices = [
        (50, event(rng, known)),
        (18, target | {"resolved": True}),
        (5, silence(rng, known)),
        (5, {"action": "outage", "channel": dead, "for": rng.choice(["5s", "3m", "20m"])}),
        (4, {"action": "ack", **target}),
        (2, {"action": "resolve", **target}),
        (4, {"action": "release", **target}),
        (4, {"action": "restart", "for": rng.choice([0, 0, 30, 900])}),
        (5, round_(rng)),
        (3, {"source": "bridge", "title": f"stale for {rng.randint(1, 99)} min", "severity": "warning"}),
    ]
    return rng.choices([line for _, line in choices], [weight for weight, _ in choices])[0]


def is_avoided(line, alerts):
    alert = next((each for each in alerts if each.dedup_key == line.get("dedup_key")), None)
    if line.get("action") == "release":
        return not (alert and alert.held and alert.told_at is None)
    if line.get("action") == "ack":
        return bool(alert and alert.worsened)
    if alert and alert.acknowledged and "severity" in line:
        return Severity.parse(line["severity"]) > min(alert.severity, alert.told_severity or alert.severity)
    return False


def seeded(seed):
    """A replay with no record yet. It is played while it is made, to see which entries to avoid."""
    rng = random.Random(seed)
    chosen, problems = settings(rng), [problem(rng, number) for number in range(rng.randint(2, 8))]
    player, timeline, offset = Player(chosen, START), [], 0
    for _ in range(rng.randint(12, 44)):
        offset += rng.choice([0, 0, 1, 4, 10, 30, 60, 200, 600])
        player.wait(offset)
        line = entry(rng, rng.choice(problems))
        if not is_avoided(line, player.router.alerts):
            player.enter(line)
            timeline.append([offset, line])
            offset += line["for"] if line.get("action") == "restart" else 0
    return {"name": f"seed-{seed}", "settings": chosen, "start": START, "timeline": timeline, "until": offset + 9000}
