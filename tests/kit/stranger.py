"""Plugins given as objects, as a stranger's tests would give them."""

from types import ModuleType

from hushbell import Processor, hookimpl


def plugin(name="mine", /, **things):
    """A module whose hooks list the things, as in `plugin(routes=[route])`."""

    def hook(listed):
        return hookimpl(lambda: list(listed))

    module = ModuleType(name)
    vars(module).update({f"hushbell_{kind}": hook(listed) for kind, listed in things.items()})
    return module


def processor(name="mine", /, **members):
    """A plugin with one processor. Its methods are given as functions that take `self`."""
    return plugin(name, processors=[type("Mine", (Processor,), {"name": name, **members})])


def logged(server, event):
    return [entry for entry in server.log if event in entry["event"]]
