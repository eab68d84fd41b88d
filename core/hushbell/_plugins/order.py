"""The order of the chain."""

from collections.abc import Iterator

from hushbell._spec.errors import SettingsError
from hushbell._spec.options import suggest
from hushbell._spec.processor import Processor


def misplaced(processors: dict[str, type[Processor]]) -> tuple[type[Processor], str] | None:
    """A processor whose `after` or `before` cannot be met, and why."""
    for processor in processors.values():
        if processor.after and processor.before:
            return processor, f'processor "{processor.name}" may set `after` or `before`, not both'
        anchor = processor.after or processor.before
        if anchor and (not isinstance(anchor, str) or anchor not in processors):
            hint = suggest(str(anchor), processors)
            return processor, f'processor "{processor.name}" stands next to "{anchor}", which is unknown{hint}'
    for processor in processors.values():
        path = [processor.name]
        while (anchor := processors[path[-1]].after or processors[path[-1]].before) and anchor not in path:
            path.append(anchor)
        if anchor == processor.name:
            return processor, f"`after` and `before` form a circle: {' -> '.join([*path, anchor])}"
    return None


def in_order(processors: dict[str, type[Processor]]) -> list[type[Processor]]:
    """Each stands next to its anchor. Of several at one anchor, the one registered last stands nearest to it."""
    if mistake := misplaced(processors):
        raise SettingsError(mistake[1])
    registered = list(processors.values())

    def around(anchor: type[Processor]) -> Iterator[type[Processor]]:
        for each in registered:
            if each.before == anchor.name:
                yield from around(each)
        yield anchor
        for each in reversed(registered):
            if each.after == anchor.name:
                yield from around(each)

    return [each for root in reversed(registered) if not (root.after or root.before) for each in around(root)]
