"""Dictionaries and lists that refuse to be changed in place, for all that the core hands to a plugin."""

from typing import Any, NoReturn


def _refuse(*arguments: object, **named: object) -> NoReturn:
    raise TypeError("this is read-only; change a copy of it, or use the context, as in ctx.tag(alert, name, value)")


class FrozenDict(dict[str, Any]):
    """Its copies are ordinary dictionaries."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class ParsedTags(FrozenDict):
    """Tags that `Event.parse` has read, and whose texts are interned. They need no other check, and no copy."""

    __slots__ = ()


class FrozenList(list[Any]):
    """Its copies are ordinary lists."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


NOTHING = FrozenDict()


def freeze(value: Any) -> Any:
    """The value with every dictionary, list and set in it read-only. A settings model is changed where it is."""
    if type(value) is dict:
        return FrozenDict({key: freeze(each) for key, each in value.items()}) if value else NOTHING
    if type(value) is list:
        return FrozenList(map(freeze, value))
    if type(value) is tuple:
        return tuple(map(freeze, value))
    if type(value) is set:
        return frozenset(value)
    if hasattr(value, "__pydantic_fields_set__") and not isinstance(value, type):  # a model, without importing pydantic
        fields = vars(value)
        fields.update({name: freeze(fields[name]) for name in type(value).model_fields if name in fields})
    return value
