"""Freezes the release's templates, and its record of its scenarios and of the seeded timelines."""

import json
import lzma
import shutil
import tomllib

from hushbell._offline.scenario import Scenario
from release.making.seeded import seeded
from release.replays import FOLDER, GOLDEN, play

SEEDS = 200


def scenario(path):
    read = Scenario.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    entries = [[offset, line] for offset, _, line in read.entries()]
    until = entries[-1][0] + 3600 if read.until is None else read.until
    timeline = [entry for entry in entries if entry[0] <= until]
    name = f"{path.parent.name}/{path.stem}"
    return {"name": name, "settings": read.config, "start": read.start, "timeline": timeline, "until": until}


def freeze(checkout):
    shutil.rmtree(FOLDER / "locales", ignore_errors=True)
    unused = shutil.ignore_patterns("*.py", "py.typed", "__pycache__", "pages.po")
    shutil.copytree(checkout / "locales/hushbell_locales", FOLDER / "locales", ignore=unused)
    replays = [*map(scenario, sorted((checkout / "tests/scenarios").rglob("*.toml"))), *map(seeded, range(SEEDS))]
    lines = [json.dumps(each | {"record": play(each)}, ensure_ascii=False) + "\n" for each in replays]
    GOLDEN.write_bytes(lzma.compress("".join(lines).encode(), preset=9 | lzma.PRESET_EXTREME))
