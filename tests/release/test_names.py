"""Code and command lines that were written for the release still fit."""

import inspect

import pytest

from release import surface


def stub(shape):
    """A function with this signature, which returns the arguments that it got."""
    listed = shape[shape.index("(") :].replace("=", "=None").replace("(*)", "()")
    return eval(f"lambda {listed[1:-1]}: locals()")


def calls(shape):
    """The calls at the edges of a signature: with all arguments or the fewest, by position or by name."""
    every = inspect.signature(stub(shape)).parameters.values()
    for given in (every, [each for each in every if each.default is each.empty]):
        for kinds in ({"POSITIONAL_ONLY"}, {"POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL"}):
            by_position = [each.name for each in given if each.kind.name in kinds]
            by_name = [each.name for each in given if each.kind.name not in {*kinds, "VAR_POSITIONAL"}]
            yield by_position, {name: name for name in by_name}


def fits(old, new):
    """Whether each call of the old signature gives every parameter of the new one the same argument."""
    if old == "value" or new == "value":
        return old == new or (old == "value" and new.startswith("("))
    if ("async" in old) != ("async" in new) or ("abstract" in new and "abstract" not in old):
        return False
    try:
        return all(
            stub(new)(*args, **named).get(name) == value
            for args, named in calls(old)
            for name, value in stub(old)(*args, **named).items()
            if value is not None
        )
    except TypeError:
        return False


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("(a, b=, *, c=)", True),
        ("(a=, b=, d=, *, e=, c=)", True),
        ("(a, b=, c=)", True),
        ("(a, b, *, c=)", False),
        ("(a, d=, b=, *, c=)", False),
        ("(a, *, b=, c=)", False),
        ("(a, /, b=, *, c=)", False),
        ("(a, b=)", False),
        ("(a, b=, *, c=, d)", False),
        ("(x, b=, *, c=)", False),
        ("async (a, b=, *, c=)", False),
        ("abstract (a, b=, *, c=)", False),
        ("value", False),
    ],
)
def test_what_counts_as_compatible(new, expected):
    assert fits("(a, b=, *, c=)", new) == expected


def test_every_public_name_takes_what_it_took():
    release, today = surface.frozen("names"), surface.names()
    assert [name for name in release if name not in today] == []
    assert {name: (old, today[name]) for name, old in release.items() if not fits(old, today[name])} == {}


def test_a_subclass_need_define_nothing_new():
    release = surface.frozen("names")
    added = {name: shape for name, shape in surface.names().items() if name not in release}
    assert [name for name, shape in added.items() if "abstract" in shape and name.rpartition(".")[0] in release] == []


def takes_as_much(old, new):
    """For one flag or argument. It may become optional or repeatable, and not the reverse."""
    return old.rstrip("!.") == new.rstrip("!.") and ("!" in old) >= ("!" in new) and ("..." in old) <= ("..." in new)


def test_every_command_takes_what_it_took():
    today, broken = surface.commands(), []
    for command, shape in surface.frozen("commands").items():
        assert command in today
        old, new = (each["flags"] | dict(enumerate(each["arguments"], 1)) for each in (shape, today[command]))
        broken += [(command, name) for name in old if not takes_as_much(old[name], new.get(name, "gone"))]
        broken += [(command, name) for name in new if name not in old and "!" in new[name]]
    assert broken == []
