"""Signatures as the reference writes them: the arguments and their defaults, without types."""

import inspect
from functools import reduce

import hushbell


def signature(name):
    """The line for a name such as `Route` or `Channel.send`."""
    thing = reduce(getattr, name.split("."), hushbell)
    parameters = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
    plain = [each.replace(annotation=each.empty, default=_default(each.default)) for each in parameters]
    return f"{'async ' * inspect.iscoroutinefunction(thing)}{name}{inspect.Signature(plain)}".replace("Ellipsis", "...")


def _default(value):
    simple = value is inspect.Parameter.empty or value is None or type(value) in (str, int, bool, tuple)
    return value if simple else ...
