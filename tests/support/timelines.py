"""Short timelines for table-driven tests."""

from hushbell import format_duration, parse_duration
from hushbell.testing import Router


def told(timeline, settings=None, until="14m", **options):
    """Play `(offset, fields)` pairs. Returns a line per notification, such as `5m ops +fired -recovered !`.

    The channel is left out if it is the default one, and `!` marks an escalation.
    """
    router = Router(settings, **options)
    start = router.clock.now
    for offset, fields in timeline:
        router.clock.move_to(start + parse_duration(offset))
        if "action" in fields:
            router.act(fields["action"], {name: value for name, value in fields.items() if name != "action"})
        else:
            router.send(**fields)
    router.clock.move_to(start + parse_duration(until))
    return [_line(sent, start) for sent in router.channel.sent]


def _line(sent, start):
    channel = [] if sent.channel == "console" else [sent.channel]
    keys = [f"+{key}" for key in sorted(sent.firing)] + [f"-{key}" for key in sorted(sent.resolved)]
    return " ".join([format_duration(sent.at - start), *channel, *keys, *["!"] * sent.escalated])


def fire(key, severity="error", **fields):
    return {"dedup_key": key, "title": f"{key} is broken", "severity": severity, **fields}


def recover(key, **fields):
    return {"dedup_key": key, "resolved": True, **fields}


def act(action, **fields):
    return {"action": action, **{name.rstrip("_"): value for name, value in fields.items()}}


def consoles(*names, **tables):
    return {name: {"type": "console", **tables.get(name, {})} for name in (*names, *tables)}


def tuned(**processors):
    return {"processors": processors}
