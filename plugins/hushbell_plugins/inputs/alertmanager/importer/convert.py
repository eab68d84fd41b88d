"""From the whole file to the text of a settings file."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hushbell import HushbellError, Reason, format_duration, printable
from hushbell_plugins.inputs.alertmanager._matchers import to_match
from hushbell_plugins.inputs.alertmanager.importer import document, receivers, severities
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft, Secret
from hushbell_plugins.inputs.alertmanager.importer.rules import Rules

Refer = Callable[[Secret], dict[str, str]]
Say = Callable[[str], str]

_READ_BY_RECEIVERS = re.compile(
    r"smtp_(smarthost|from|auth_username|auth_password|require_tls)(_file)?|\w+_(url|api_key|bot_token)(_file)?"
)


def convert(path: Path) -> Draft:
    draft = Draft()
    try:
        given = document.read(path)
        Rules(given, receivers.convert(given, path.parent, draft), draft).convert()
        for number, rule in enumerate(given.inhibit_rules):
            _inhibition(rule, f"inhibit_rules[{number}]", draft)
        severities.propose(given, draft)
    except HushbellError as error:
        raise HushbellError("%(place)s: %(cause)s", place=path, cause=error) from None
    if draft.inhibitions:
        draft.note(
            "inhibit_rules",
            Reason("an alert that is still inhibited after a day is told (processors.inhibit.max_hold)"),
        )
    if given.shared.resolve_timeout:
        draft.tables["inputs.alertmanager"] = {"resolve_timeout": format_duration(given.shared.resolve_timeout)}
    draft.left_out("global", [key for key in given.shared.others if not _READ_BY_RECEIVERS.fullmatch(key)])
    if given.others.get("templates"):
        draft.note("templates", Reason("Hushbell's own templates word the notifications"))
    draft.left_out(path.name, [key for key, value in given.others.items() if value and key != "templates"])
    return draft


def _inhibition(rule: document.InhibitRule, place: str, draft: Draft) -> None:
    """A misspelt key would widen the rule, so it then goes as a whole."""
    if unknown := [key for key in rule.others if key != "name"]:
        draft.note(place, Reason("left out as a whole, because of %(keys)s", keys=", ".join(unknown)))
    else:
        target = to_match(rule.target) | {"source": {"not": "hushbell"}}
        draft.inhibitions.append({"source": to_match(rule.source), "target": target, "equal": rule.equal})


def notes(draft: Draft, say: Say = str) -> list[str]:
    lines = [f"- {' '.join(printable(say(note)).split())}" for note in draft.notes]
    return [say(Reason("Not carried over:")), *lines] if lines else [say(Reason("Everything was carried over."))]


def as_toml(draft: Draft, refer: Refer, say: Say = str) -> str:
    """Matches are written inline, as people write them, which no TOML library offers."""
    head = "\n".join(f"# {line}" for line in [say(Reason("Imported from Alertmanager.")), *notes(draft, say)])
    blocks = (
        "\n".join([header, *(f"{key} = {_value(value, refer)}" for key, value in table.items())])
        for header, table in _tables(draft)
    )
    return "\n\n".join([head, *blocks])


def _tables(draft: Draft) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield from ((f"[channels.{_key(name)}]", table) for name, table in draft.channels.items())
    yield from ((f"[{name}]", table) for name, table in draft.tables.items())
    yield from (("[[processors.inhibit.rules]]", table) for table in draft.inhibitions)
    yield from (("[[rules]]", table) for table in draft.rules)
    yield from (("[[silences]]", table) for table in draft.silences)


def _value(value: Any, refer: Refer) -> str:
    match value:
        case Secret():
            return _value(refer(value), refer)
        case dict():
            pairs = ", ".join(f"{_key(key)} = {_value(each, refer)}" for key, each in value.items())
            return f"{{ {pairs} }}" if pairs else "{}"
        case list():
            return f"[{', '.join(_value(each, refer) for each in value)}]"
        case bool():
            return str(value).lower()
    return _text(value)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _text(name)


def _text(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(each if each.isprintable() else f"\\U{ord(each):08X}" for each in escaped) + '"'
