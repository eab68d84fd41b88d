"""How well fingerprints group real system messages, beside drain3.

    pip install --target /tmp/drain drain3==0.9.11
    PYTHONPATH=/tmp/drain python benchmarks/fingerprints.py FOLDER

FOLDER holds one CSV file per set, with the columns `template` and `text`: the EventId and Content of Loghub's
structured 2k samples (https://github.com/logpai/loghub). Each set is streamed in file order, with one configuration.
Accuracy is the share of messages whose group is exactly their template's. A template is hidden if its first message
joins a group that another template opened.
"""

import argparse
import csv
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

from hushbell import Event
from hushbell_plugins.machines._text import fingerprint
from hushbell_plugins.machines.settings import FingerprintSettings

Grouper = Callable[[str], Hashable]


def hushbell(**options: int) -> Grouper:
    settings = FingerprintSettings(**options)
    return lambda text: fingerprint(Event.parse({"title": text}), settings).key


def drain() -> Grouper:
    from drain3 import TemplateMiner
    from drain3.masking import MaskingInstruction
    from drain3.template_miner_config import TemplateMinerConfig

    config = TemplateMinerConfig()
    config.masking_instructions = [
        MaskingInstruction(rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9])", name)
        for name, pattern in {
            "IP": r"\d{1,3}(?:\.\d{1,3}){3}",
            "HEX": r"0x[0-9a-fA-F]+|[0-9a-fA-F]{8,}",
            "NUM": r"[-+]?\d+",
        }.items()
    ]
    miner = TemplateMiner(config=config)
    return lambda text: miner.add_log_message(text)["cluster_id"]


def score(templates: list[str], groups: list[Hashable]) -> tuple[float, int]:
    """The accuracy, and the number of templates hidden."""
    pairs = list(zip(templates, groups, strict=True))
    of_template, of_group = Counter(templates), Counter(groups)
    right = sum(n for (template, group), n in Counter(pairs).items() if n == of_template[template] == of_group[group])
    first_group = dict(reversed(pairs))
    opened_by = {group: template for template, group in reversed(pairs)}
    return right / len(pairs), sum(opened_by[group] != template for template, group in first_group.items())


def read(path: Path) -> tuple[list[str], list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows or not {"template", "text"} <= rows[0].keys():
        sys.exit(f"{path}: expected the columns template and text")
    return [row["template"] for row in rows], [row["text"] for row in rows]


def compare(sets: dict[str, tuple[list[str], list[str]]]) -> None:
    methods: dict[str, Callable[[], Grouper]] = {
        "hushbell": hushbell,
        "title_chars=40": lambda: hushbell(title_chars=40),
        "drain3": drain,
        "exact text": lambda: str,
    }
    print(f"{'accuracy / hidden':18}", *(f"{name:>11}" for name in (*sets, "all")), " µs a message")
    for name, make in methods.items():
        scores, spent = [], 0.0
        for templates, texts in sets.values():
            group, start = make(), time.process_time()
            groups = [group(text) for text in texts]
            spent += time.process_time() - start
            scores.append(score(templates, groups))
        scores.append((mean(accuracy for accuracy, _ in scores), sum(hidden for _, hidden in scores)))
        each = spent / sum(len(texts) for _, texts in sets.values()) * 1e6
        print(f"{name:18}", *(f"{accuracy:.3f} / {hidden:3}" for accuracy, hidden in scores), f"{each:13.0f}")
    print(f"{sum(len(set(templates)) for templates, _ in sets.values())} templates")


def growth() -> None:
    """Texts made of one short piece, repeated, are where a pattern would go back over what it has read."""
    atoms = ["a", "F", "1", ".", "-", "_", "/", "\\", ":", " ", "#", "(", "@", "?a=", "三", "GET /", "Mon ", "a_1"]
    settings = FingerprintSettings()

    def seconds(piece: str, length: int) -> float:
        event, start = Event(title="x", body=piece * (length // len(piece))), time.process_time()
        fingerprint(event, settings)
        return time.process_time() - start

    pieces = [first + second for first in atoms for second in atoms]
    for length in (4_000, 16_000, 64_000):
        worst, piece = max((seconds(piece, length), piece) for piece in pieces)
        print(f"slowest of {len(pieces)} repeated texts of {length:,} characters: {worst * 1000:.0f} ms ({piece!r})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    sets = {path.stem: read(path) for path in sorted(parser.parse_args().folder.glob("*.csv"))}
    if not sets:
        parser.error("the folder has no CSV file")
    if find_spec("drain3") is None:
        parser.error("drain3 is not installed; --help says how")
    compare(sets)
    growth()


if __name__ == "__main__":
    main()
