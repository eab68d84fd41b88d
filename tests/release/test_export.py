"""An export of the release replays as it did there, and can be tuned, under the settings that its `init` wrote."""

import json
import re

from release.exported import FOLDER, replayed, set_up
from support.server import run


def test_the_releases_export_replays_as_it_did(tmp_path):
    set_up(tmp_path)
    assert replayed(tmp_path) == json.loads((FOLDER / "replayed.json").read_text())


def test_the_releases_export_can_be_tuned(tmp_path):
    set_up(tmp_path)
    done = run(tmp_path, "tune", FOLDER / "history.jsonl", "--within", "10m")
    assert done.returncode == 0, done.stderr
    assert f"{len((FOLDER / 'history.jsonl').read_text().splitlines())} events" in done.stdout
    assert re.search(r"^as set +[1-9]", done.stdout, re.MULTILINE)
    assert 'error = "10m"' in done.stdout
