"""Describing what Hushbell offers to plugins and to scripts, in the form that `surface.json` freezes."""

import dataclasses
import inspect
import json
from importlib import import_module
from pathlib import Path

import click
from pydantic import BaseModel

FILE = Path(__file__).with_name("surface.json")
MODULES = ["hushbell", "hushbell.cli", "hushbell.testing"]
FIXTURES = ["hushbell_channel", "hushbell_clock", "hushbell_router", "hushbell_scenario"]
PROTOCOL = {"__call__", "__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}


def frozen(part):
    return json.loads(FILE.read_text(encoding="utf-8"))[part]


def signature(function):
    """Such as `async (a, /, b=, *, c=, **fields)`, where `=` marks what is optional."""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    return "async " * inspect.iscoroutinefunction(function) + str(inspect.Signature(bare)).replace("=Ellipsis", "=")


def _members(cls):
    """What Hushbell's own classes give it, and not what a library's base class does."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("hushbell")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    names |= {*getattr(cls, "__members__", ()), *(cls.model_fields if issubclass(cls, BaseModel) else ())}
    for name in sorted(names):
        if name in PROTOCOL or not name.startswith(("_", "model_")):
            member = getattr(cls, name, None)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            abstract = "abstract " * (name in getattr(cls, "__abstractmethods__", ()))
            yield name, abstract + signature(member) if is_method else "value"


def _constructor(cls):
    if issubclass(cls, BaseModel):
        fields = [name + "=" * (not field.is_required()) for name, field in cls.model_fields.items()]
        return f"({', '.join(['*', *fields])})"
    is_record = dataclasses.is_dataclass(cls) or hasattr(cls, "__struct_fields__")
    written = inspect.isfunction(cls.__init__) and cls.__init__.__module__.startswith("hushbell")
    return signature(cls) if is_record or written else "value"


def names():
    """Every exported name and member, with its signature, or `value` if it has none."""
    found = {
        f"hushbell.testing.{name}": "value" for name in FIXTURES if hasattr(import_module("hushbell.testing"), name)
    }
    for module in MODULES:
        for name in import_module(module).__all__:
            thing, path = getattr(import_module(module), name), f"{module}.{name}"
            if inspect.isclass(thing):
                found[path] = _constructor(thing)
                found |= {f"{path}.{member}": shape for member, shape in _members(thing)}
            else:
                found[path] = signature(thing) if inspect.isfunction(thing) else "value"
    return found


def commands(command=None, path="hushbell"):
    """Each command's arguments in order, and its flags. `!` marks what is required, and `...` what may be repeated."""
    command = command or import_module("hushbell_app.cli").hushbell
    arguments, flags = [], {}
    for each in command.params:
        marks = "!" * each.required + "..." * (each.multiple or each.nargs == -1)
        if isinstance(each, click.Argument):
            arguments.append("value" + marks)
        else:
            takes = "switch" if each.is_flag or each.count else "value"
            flags |= dict.fromkeys([*each.opts, *each.secondary_opts], takes + marks)
    found = {path: {"arguments": arguments, "flags": flags}}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), f"{path} {name}")
    return found
