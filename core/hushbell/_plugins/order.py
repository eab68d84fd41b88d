"""The order of the chain."""

from collections.abc import Iterator

from hushbell._spec.options import suggest
from hushbell._spec.processor import Processor
from hushbell._spec.reason import Reason

PHASES = (
    "label",  # tags an alert before its rule is chosen
    "front",  # where a processor stands that names no place
    "mute",  # keeps quiet what an operator asked for
    "confirm",  # waits until a problem is real
    "absent",  # waits for a source that has stopped naming it
    "merge",  # counts the repeats of one alert
    "fold",  # puts an alert under one that is like it
    "calm",  # spaces the tellings of one key or device
    "inhibit",  # holds an alert that a worse one explains
    "remark",  # adds to what will be told
    "group",  # gathers alerts that have one cause
    "depend",  # holds an alert, gathered or not, while its parent is down
    "pace",  # chooses the moment
    "escalate",  # reaches more people
    "collect",  # works for sources that are fetched
)


def phase_of(processor: type[Processor]) -> str:
    return processor.phase if processor.phase and processor.phase in PHASES else "front"


def misplaced(processors: dict[str, type[Processor]]) -> tuple[type[Processor], str] | None:
    """A processor whose `after` or `before` cannot be met, and why."""
    for name, processor in processors.items():
        if processor.after and processor.before:
            return processor, Reason('processor "%(processor)s" may set `after` or `before`, not both', processor=name)
        anchor = processor.after or processor.before
        if anchor and (not isinstance(anchor, str) or anchor not in processors):
            figures = {"processor": name, "anchor": anchor, "hint": suggest(str(anchor), processors)}
            return processor, Reason(
                'processor "%(processor)s" stands next to "%(anchor)s", which is unknown%(hint)s', **figures
            )
    for name, processor in processors.items():
        path = [name]
        while (anchor := processors[path[-1]].after or processors[path[-1]].before) and anchor not in path:
            path.append(anchor)
        if anchor == name:
            return processor, Reason("`after` and `before` form a circle: %(names)s", names=" -> ".join([*path, name]))
    return None


def in_order(processors: dict[str, type[Processor]]) -> list[tuple[type[Processor], str]]:
    """Each processor with its phase: by phase, and within one by name. One with an anchor stands next to that.

    At the front, and among several at one anchor, the one registered last comes first or stands nearest.
    """
    registered = list(processors.values())

    def around(anchor: type[Processor]) -> Iterator[type[Processor]]:
        for each in registered:
            if each.before == anchor.name:
                yield from around(each)
        yield anchor
        for each in reversed(registered):
            if each.after == anchor.name:
                yield from around(each)

    roots = [each for each in reversed(registered) if not (each.after or each.before)]
    roots.sort(key=lambda each: (PHASES.index(phase_of(each)), "" if phase_of(each) == "front" else each.name))
    return [(each, phase_of(root)) for root in roots for each in around(root)]
