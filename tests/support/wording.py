"""Play a timeline, and read what two channels that differ only in language were sent."""

from types import SimpleNamespace

from hushbell import Abilities, Channel, Sent, hookimpl, parse_duration
from hushbell.testing import Router

EDITING, UPDATING = {"type": "editing"}, {"type": "updating"}
_TYPES = [
    type(name.title(), (Channel,), {"name": name, "abilities": abilities, "send": lambda *_: Sent()})
    for name, abilities in (("editing", Abilities(edit=True)), ("updating", Abilities(updates=True)))
]


def read(timeline, settings=None, channel=None, until="14m", plugins=()):
    """The notifications of the channels `en` and `zh`."""
    table = {"type": "console", **(channel or {})}
    channels = {"en": table, "zh": table | {"language": "zh-CN"}}
    types = SimpleNamespace(hushbell_channels=hookimpl(lambda: _TYPES))
    router = Router({"channels": channels, **(settings or {})}, plugins=[types, *plugins])
    start = router.clock.now
    for offset, fields in timeline:
        router.clock.move_to(start + parse_duration(offset))
        if "action" in fields:
            router.act(fields["action"], {name: value for name, value in fields.items() if name != "action"})
        else:
            router.send(**fields)
    router.clock.move_to(start + parse_duration(until))
    return {name: [each for each in router.channel.sent if each.channel == name] for name in channels}


# What takes a message that the catalogues translate.
WORDED = ("Reason", "HushbellError", "SettingsError", "Refused", "NotFound", "Unavailable", "Crashed", "ServiceError")
