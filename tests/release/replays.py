"""Playing a frozen timeline through the test kit, and writing down what came of it."""

import json
import lzma
from pathlib import Path

from hushbell import NotFound, Receipt, format_duration
from hushbell.testing import Router, VirtualClock

FOLDER = Path(__file__).parent
GOLDEN = FOLDER / "replays.jsonl.xz"


def golden():
    """Each replay's `name`, `settings`, `start`, `timeline` and `until`, and the release's `record` of it."""
    return [json.loads(line) for line in lzma.decompress(GOLDEN.read_bytes()).splitlines()]


class Player:
    """A router with the release's templates as the operator's own. `record` holds a line for all that it did."""

    def __init__(self, settings, start):
        self._settings, self._start, self._receipts = settings, start, []
        clock = VirtualClock()
        clock.move_to(start)
        self.router = Router(settings | {"locales": str(FOLDER / "locales")}, clock=clock)

    def wait(self, offset):
        """Move on to this many seconds after the start, unless a downtime has already passed them."""
        self.router.clock.move_to(max(self._start + offset, self.router.clock.now))

    def enter(self, line):
        if "action" not in line:
            self._receipts.append((self.router.clock.now, self.router.send(**line)))
            return
        try:
            answer = self.router.act(line["action"], {key: value for key, value in line.items() if key != "action"})
        except NotFound:
            return
        for each in answer.get("events", ()):
            fields = {name: each[name] for name in ("alert_id", "dedup_key", "verdict", "by", "reason")}
            self._receipts.append((self.router.clock.now, Receipt(**fields)))

    def record(self):
        sent = self.router.channel.sent
        return {
            "notifications": [self._shape(each) for each in sent],
            "verdicts": [f"{self._when(at)} {r.dedup_key} {r.alert_id} {r.verdict} {r.by}" for at, r in self._receipts],
            "texts": [f"{self._when(each.at)} {each.channel}: {each.title}\n{self._body(each)}" for each in sent],
            "reasons": [f"{self._when(at)} {r.dedup_key}: {r.reason}" for at, r in self._receipts],
        }

    def _when(self, at):
        return format_duration(at - self._start)

    def _shape(self, sent):
        """Such as `15m sms critical escalated +fired -recovered zone=attic https://example.org/`."""
        parts = [self._when(sent.at), sent.channel, str(sent.severity), "escalated" * sent.escalated]
        parts += [f"+{key}" for key in sent.firing] + [f"-{key}" for key in sent.resolved]
        parts += [f"{name}={value}" for name, value in sorted(sent.tags.items())]
        return " ".join(filter(None, [*parts, sent.url]))

    def _body(self, sent):
        """The release left the bodies of its own alerts in English, which is not worth keeping."""
        channel = self._settings.get("channels", {}).get(sent.channel, {})
        language = channel.get("language", self._settings.get("language", "en"))
        return "" if language != "en" and any(alert.source == "hushbell" for alert in sent.alerts) else sent.body


def play(replay):
    player = Player(replay["settings"], replay["start"])
    for offset, line in replay["timeline"]:
        player.wait(offset)
        player.enter(line)
    player.wait(replay["until"])
    return player.record()
