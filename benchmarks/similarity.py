"""What each `similar.threshold` hides and saves on messages that are labelled with their template.

    python benchmarks/similarity.py FOLDER [--show THRESHOLD]

FOLDER holds CSV files with the columns `template` and `text`.
"""

import csv
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

import click

from hushbell_plugins.noise._text import Words, likeness, words

THRESHOLDS = (1.0, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)

Message = tuple[str, str]


def read(path: Path) -> list[Message]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
        if not {"template", "text"} <= set(rows.fieldnames):
            raise click.UsageError(f"{path} must start with the columns template and text, separated by a comma")
        return [(row["template"], row["text"]) for row in rows if row["text"].strip()]


def leaders_of(messages: list[Message], threshold: float) -> list[int]:
    """For each message, the number of the earliest leader that is like it, or else its own."""
    leaders: dict[Words, int] = {}
    known: dict[Words, int] = {}
    for number, (_, text) in enumerate(messages):
        said = words(text)
        if said not in known:
            known[said] = next((n for other, n in leaders.items() if likeness(said, other) >= threshold), number)
            if known[said] == number:
                leaders[said] = number
    return [known[words(text)] for _, text in messages]


def accuracy(messages: list[Message], leaders: list[int]) -> float:
    """The share of messages whose group is exactly their template's."""
    groups, templates = defaultdict(list), defaultdict(list)
    for number, ((template, _), leader) in enumerate(zip(messages, leaders, strict=True)):
        groups[leader].append(number)
        templates[template].append(number)
    return sum(len(group) for group in groups.values() if group == templates[messages[group[0]][0]]) / len(messages)


def hidden(messages: list[Message], leaders: list[int]) -> list[tuple[str, str]]:
    """Each template's first message that followed another template's, with that leader."""
    first = {template: number for number, (template, _) in reversed(list(enumerate(messages)))}
    return [(messages[leaders[n]][1], messages[n][1]) for n in sorted(first.values()) if leaders[n] != n]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--show", type=float, help="Print what this threshold hides.")
def main(folder: Path, show: float | None) -> None:
    sets = [messages for path in sorted(folder.glob("*.csv")) if (messages := read(path))]
    if not sets:
        raise click.UsageError(f"{folder} has no CSV file with messages")
    texts = [text for messages in sets for _, text in messages]
    templates = sum(len(dict(messages)) for messages in sets)
    print(f"{len(sets)} sets, {len(texts)} messages, {templates} templates\nthreshold  accuracy  told  hidden")
    for threshold in THRESHOLDS if show is None else [show]:
        runs = [(messages, leaders_of(messages, threshold)) for messages in sets]
        lost = [pair for run in runs for pair in hidden(*run)]
        told = sum(len(set(leaders)) for _, leaders in runs)
        print(f"{threshold:9.2f}  {mean(accuracy(*run) for run in runs):8.3f}  {told:4}  {len(lost):6}")
        for leader, follower in lost if show is not None else ():
            print(f"\n  told:   {leader}\n  hidden: {follower}")
    began = time.process_time()
    for text in texts:
        words.__wrapped__(text)
    print(f"Reading a message takes {(time.process_time() - began) / len(texts) * 1e6:.0f} microseconds.")


if __name__ == "__main__":
    main()
