"""docs/samples.md is what the templates give. `REWRITE_SAMPLES=1 pytest tests/engine/test_samples.py` rewrites it."""

import os
from pathlib import Path

from support.timelines import act, recover, tuned
from support.wording import EDITING, read

PAGE = Path(__file__).parents[2] / "docs" / "samples.md"
INTRODUCTION = """# Sample notifications

What Hushbell sends, in English and in Chinese. The first line of each sample is its title. Channels add the sender's
link, the runbook, the picture and the buttons in their own way. To change the words, see [Templates](templates.md).

`REWRITE_SAMPLES=1 pytest tests/engine/test_samples.py` makes this page, by running the engine on a virtual clock.
"""


def event(key, title, chinese, severity="error", body=("", ""), **fields):
    translations = {"zh-CN": {"title": chinese, "body": body[1]}}
    usual = {"dedup_key": key, "severity": severity, "kind": "state", "translations": translations}
    return usual | {"title": title, "body": body[0], **fields}


def volume(name):
    tags = {"namespace": "prod", "volume": name}
    return event(
        name, "A volume is nearly full.", "存储卷即将写满。", tags=tags, runbook="https://wiki.example/volumes"
    )


def camera(number):
    return event(f"cam-{number}", f"Camera {number} is offline", f"{number} 号摄像头离线", tags={"zone": "garage"})


JELLYFIN = event("jellyfin", "Jellyfin is down", "Jellyfin 无法访问", body=("Connection refused", "连接被拒绝"))
DATABASE = event("db", "Database is down", "数据库宕机", "critical", ("No answer on port 5432", "5432 端口无响应"))
DISK = event("disk", "Disk is 91% full", "磁盘已用 91%", "warning", source_ref="nas")
PRINTER = event("printer", "Printer is out of paper", "打印机缺纸", "warning")
INTERNET = event("internet", "Internet is down", "外网中断")
VISITOR = event("door", "Someone is at the front door", "前门有人", "warning", kind="message", source_ref="front_door")
WASHER = event("washer", "The washing is done", "衣服洗好了", "info", kind="message")
ONE_A_MINUTE = {"rate_limit": "1/1m"}


def outages(problem, count, start=0):
    """One of two minutes in every six."""
    steps = ((0, problem), (2, recover(problem["dedup_key"])))
    return [(f"{start + 6 * number + offset}m", step) for number in range(count) for offset, step in steps]


SAMPLES = {
    "A problem and its recovery": {
        "about": "A recovery's title says what was wrong, so that it cannot be read as the problem itself.",
        "timeline": [("0s", JELLYFIN), ("14m", recover("jellyfin"))],
    },
    "An escalation": {"about": "Nobody acknowledged it.", "timeline": [("0s", JELLYFIN)], "until": "15m", "last": 1},
    "Several at once": {
        "about": "The title names the worst and counts the rest.",
        "channel": ONE_A_MINUTE,
        "timeline": [("0s", PRINTER), *(("5s", each) for each in (JELLYFIN, DATABASE, recover("printer")))],
        "last": 1,
    },
    "One is due, and others ride along": {
        "about": "With [pace](pace.md), the alert that is due comes whole, and what was waiting follows it.",
        "settings": tuned(pace={"within": {"warning": "30m", "error": "2m"}}),
        "timeline": [("0s", DISK), ("1m", PRINTER), ("5m", JELLYFIN)],
    },
    "Related alerts": {
        "about": "Alerts with a [common cause](noise.md#common-cause) come and go together.",
        "timeline": [*(("0s", camera(n)) for n in (1, 2, 3)), *(("9m", recover(f"cam-{n}")) for n in (1, 2, 3))],
    },
    "Alerts with the same title": {
        "about": "The tags that tell them apart are shown, in the recovery too.",
        "channel": ONE_A_MINUTE,
        "timeline": [("0s", WASHER), ("5s", volume("pg-0")), ("5s", volume("loki-1")), ("9m", recover("loki-1"))],
        "last": 2,
    },
    "No longer reported": {
        "about": "The source stopped speaking of it. That is no all-clear, so it rings.",
        "timeline": [("0s", JELLYFIN), ("4m", JELLYFIN), ("9m", recover("jellyfin", unreported=True))],
        "last": 1,
    },
    "Flapping": {
        "about": "With `flap_count`, one notice stands for the outages that follow, and the recovery counts them.",
        "settings": tuned(cooldown={"flap_count": 2}),
        "timeline": outages(INTERNET, 10),
        "until": "70m",
        "last": 2,
    },
    "For the household": {
        "about": 'A channel with `style = "plain"` has no ids, and no severity for a mere message.',
        "channel": {"style": "plain", **ONE_A_MINUTE},
        "timeline": [("0s", VISITOR), ("10s", WASHER), ("20s", INTERNET)],
    },
    "A post that is edited": {
        "about": "On a [chat that edits](chat.md), one post rings once and then follows the alert.",
        "channel": EDITING,
        "timeline": [
            ("0s", JELLYFIN),
            ("3m", act("ack", dedup_key="jellyfin", by="ana")),
            ("14m", recover("jellyfin")),
        ],
    },
    "An edited post with several alerts": {
        "about": "Each alert keeps its place. The title names one that nobody has taken, while there is one.",
        "channel": EDITING,
        "timeline": [
            *(("0s", camera(n)) for n in (1, 2, 3)),
            ("2m", act("ack", dedup_key="cam-1", by="ana")),
            ("4m", act("silence", dedup_key="cam-3", for_="1h")),
            ("9m", recover("cam-2")),
        ],
        "last": 2,
    },
    "A morning summary": {
        "about": "A [summary](summaries.md) has what is open, and what a silence or a gate kept from ringing.",
        "settings": {
            "summaries": {"morning": {"at": "07:00"}},
            "silences": [{"daily": "23:00-06:00"}],
        },
        "timeline": [("0s", DISK), *outages(INTERNET, 3, start=14 * 60)],
        "until": "20h",
        "last": 1,
    },
    "A weekly summary": {
        "about": "It begins with the week's figures. Both channels' rings count.",
        "settings": {"summaries": {"week": {"at": "09:00", "weekdays": ["mon"]}}},
        "timeline": [
            ("0s", JELLYFIN),
            ("3m", act("ack", dedup_key="jellyfin", by="ana")),
            ("14m", recover("jellyfin")),
            ("5d15h", DISK),
        ],
        "until": "7d",
        "last": 1,
    },
}


def section(heading, about, last=0, **story):
    lines = [f"## {heading}", "", about]
    sent = read(**story)
    for english, chinese in zip(sent["en"][-last:], sent["zh"][-last:], strict=True):
        how = "edits the post" if english.edits else "quiet" if english.quiet else "rings"
        texts = [f"{each.title}\n{each.body}" for each in (english, chinese)]
        lines += ["", f"{english.to_json()['at'][11:16]}, {how}:", *(f"\n```text\n{text}\n```" for text in texts)]
    return "\n".join(lines) + "\n"


def test_the_page_of_samples_is_up_to_date():
    page = "\n".join([INTRODUCTION, *(section(heading, **sample) for heading, sample in SAMPLES.items())])
    if os.environ.get("REWRITE_SAMPLES"):
        PAGE.write_text(page, encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == page, __doc__
