"""The release's `init` settings with its example plugin, and what a replay of its export comes to."""

import json
import shutil
from pathlib import Path

from support.server import run

FOLDER = Path(__file__).with_name("export")
EXAMPLE = Path(__file__).with_name("example")
KEPT = {
    "event": ("line", "dedup_key", "alert_id", "verdict", "by"),
    "notification": ("at", "channel", "severity", "escalated", "firing", "resolved"),
}


def set_up(folder):
    """Returns the settings."""
    shutil.copytree(EXAMPLE, folder / "example")
    parts = ['plugins.folder = "example"', (FOLDER / "init.toml").read_text(), (EXAMPLE / "hushbell.toml").read_text()]
    (folder / "hushbell.toml").write_text("\n".join(parts))
    return "\n".join(parts)


def replayed(folder):
    """Each verdict and each notification, without their wording."""
    done = run(folder, "replay", FOLDER / "history.jsonl", "--json")
    assert done.returncode == 0, done.stderr
    records = map(json.loads, done.stdout.splitlines())
    return [" ".join(str(record[name]) for name in KEPT[record["record"]]) for record in records]
