"""How quiet Hushbell is on real histories, and whether a lasting problem goes untold.

    python benchmarks/noise.py HISTORY.jsonl[.gz]...

A processor's saving is how many more notifications there are with only that processor off. A problem is one key from
its first firing to its recovery. It is untold if it lasts over ten minutes and at no time in it is "firing" the last
word delivered about its key. Exits with 1 if there is one.
"""

import argparse
import gzip
import sys
import tomllib
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path

from hushbell import Event
from hushbell._alerts.identity import default_key
from hushbell._config.config import Config
from hushbell._config.files import overlay
from hushbell._offline.replay import Replay, read_lines
from hushbell_app.cli.setup import starter_settings

LASTING = 600
UNTIL = 3600
SETTINGS = {
    "defaults": {},
    "init": tomllib.loads(starter_settings(quiet=False)),
    "init --quiet": tomllib.loads(starter_settings(quiet=True)),
}


def lasting_problems(lines):
    opened = {}
    for _, at, fields in lines:
        if "action" not in fields:
            event = Event.parse(fields)
            key = event.source, event.dedup_key or default_key(event)
            if not event.resolved:
                opened.setdefault(key, at)
            elif at - (start := opened.pop(key, at)) > LASTING:
                yield key, start, at
    yield from ((key, start, lines[-1][1] + UNTIL) for key, start in opened.items())


def run(lines, settings):
    """The number of notifications, and each key's words as (time, whether firing)."""
    words = defaultdict(list)

    def heard(notification):
        for alert in notification.alerts:
            words[alert.source, alert.dedup_key].append((notification.at, alert.state == "firing"))

    summary = Replay(Config({"timezone": "UTC", **settings}, Path.cwd()), heard).run(lines, UNTIL)
    return summary.notifications.total(), words


def is_told(words, start, end):
    first = bisect_right(words, start, key=lambda word: word[0])
    last = bisect_right(words, end, key=lambda word: word[0])
    return any(firing for _, firing in words[max(first - 1, 0) : last])


def savings(lines, settings, sent):
    for name in ("persist", "dedup", "similar", "cooldown", "common_cause", "dependency", "escalation"):
        without, _ = run(lines, overlay(settings, {"processors": {name: {"enabled": False}}}))
        if without != sent:
            yield f"{name} {without - sent:+,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("--totals", action="store_true", help="skip each processor's saving, which takes most time")
    arguments = parser.parse_args()
    missed = 0
    print("| History | Settings | Notifications | Saved | Lasting problems untold | Saved by |\n" + "|---" * 6 + "|")
    for path in arguments.histories:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            lines = list(read_lines(file))
        name, problems = path.name.partition(".")[0], list(lasting_problems(lines))
        events = sum("action" not in fields for _, _, fields in lines)
        print(f"| {name} | forward everything | {events:,} | | | |")
        for label, settings in SETTINGS.items():
            sent, words = run(lines, settings)
            untold = sum(not is_told(words[key], start, end) for key, start, end in problems)
            missed += untold
            parts = "" if arguments.totals else ", ".join(savings(lines, settings, sent))
            figures = f"{sent:,} | {1 - sent / events:.1%} | {untold} of {len(problems):,}"
            print(f"| | `{label}` | {figures} | {parts} |", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
