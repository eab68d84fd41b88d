"""A set of alerts as one value of a form, such as `a1-100,205`.

A page names the very alerts that it has counted. A filter or a zone would also cover those that come to fit later.
"""

import re
from collections.abc import Collection, Iterable
from itertools import groupby

from hushbell import Refused

MOST = 10_000
TOO_MANY = "*"
_RUN = re.compile(r"a?([0-9]{1,18})(?:-([0-9]{1,18}))?")


def pack(alert_ids: Collection[str]) -> str:
    numbers = sorted(int(each[1:]) for each in alert_ids)
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return "a" + ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def unpack(values: Iterable[str]) -> list[str]:
    """Return the ids in some values, each once. What is no id is left out."""
    numbers: set[int] = set()
    for part in ",".join(values).split(","):
        if run := _RUN.fullmatch(part):
            numbers.update(range(int(run[1]), int(run[2] or run[1]) + 1)[: MOST + 1])
        if part == TOO_MANY or len(numbers) > MOST:
            raise Refused("That is too much at once: the limit is %(count)s alerts.", count=f"{MOST:,}")
    return [f"a{number}" for number in sorted(numbers)]
