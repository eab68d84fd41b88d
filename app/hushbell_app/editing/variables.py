"""Refusing a change of the file that a `HUSHBELL_…` variable would make void."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hushbell._spec.reason import Refused
from hushbell_app.editing.text import Place, Tables, differences
from hushbell_app.settings.environment import variables


def refuse_overridden(old: Tables, new: Tables) -> None:
    changed = [leaf for place, value in differences(old, new) for leaf in _leaves(place, value)]
    for name, own, text in variables():
        value: Any = text
        with suppress(ValueError):
            value = json.loads(text)
        for fixed in _leaves(tuple(own), value):
            if any(all(map(str.__eq__, fixed, leaf)) for leaf in changed):
                raise Refused("The variable %(name)s sets this. Change it where Hushbell starts.", name=name)


def _leaves(place: Place, value: Any) -> Iterator[list[str]]:
    """Yield the place of each single value, spelt as a variable would."""
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from _leaves((*place, key), each)
    else:
        yield [str(key).lower().replace("-", "_") for key in place]
