"""ntfy's inline templates, as far as they name fields of a JSON body: `{{.a.b}}` and `{{(index .list 0).b}}`."""

import json
import re
from typing import Any

from hushbell import Reason, Refused
from hushbell_plugins.inputs._fields import LONGEST_TEXT, Fields

_ON, _OFF = ("1", "yes", "true"), ("", "0", "no", "false")
_PATH = r"(?:\.[^\W\d]\w*)"
_INDEX = rf'index\s+\$?(\.|{_PATH}+)((?:\s+(?:\d{{1,9}}|"[^"\\]*"))+)'
_FIELD = re.compile(rf"\$?({_PATH}+)|{_INDEX}|\(\s*{_INDEX}\s*\)({_PATH}*)")
_STEP = re.compile(r'\.(\w+)|"([^"]*)"|(\d+)')
_ADVICE = Reason("Hushbell renders only fields, such as {{.host.name}}; for more, use a mapping")


def is_templated(mode: str) -> bool:
    if mode.lower() not in _ON + _OFF:
        raise Refused(
            "template: ntfy's template files, such as %(name)s, are not here. "
            "Send Grafana to /in/grafana, Alertmanager to /in/alertmanager, and any other JSON to a mapping",
            name=mode[:40],
        )
    return mode.lower() in _ON


def rendered(templates: dict[str, str], body: str) -> Fields:
    """Each parameter with the body's values filled in. Numbers stay as the sender wrote them."""
    try:
        data = json.loads(body, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise Refused("template: the body is not valid JSON: %(error)s", error=error) from None
    return {name: _render(name, template, data) for name, template in templates.items()}


def _render(name: str, template: str, data: Any) -> str:
    text, *rest = template.replace("\\n", "\n").split("{{")
    for piece in rest:
        action, closed, after = piece.partition("}}")
        if not closed:
            raise Refused("%(field)s: a {{ in the template is not closed", field=name)
        if action.startswith("- "):
            action, text = action[1:], text.rstrip()
        if action.endswith(" -"):
            action, after = action[:-1], after.lstrip()
        if not _FIELD.fullmatch(action := action.strip()):
            raise Refused(
                "%(field)s: cannot render {{%(action)s}}. %(advice)s", field=name, action=action[:60], advice=_ADVICE
            )
        value = _value(action, data)
        if isinstance(value, dict | list):
            raise Refused(
                "%(field)s: {{%(action)s}} is a whole object or list; name one of its members",
                field=name,
                action=action[:60],
            )
        text += ("<no value>" if value is None else value if isinstance(value, str) else json.dumps(value)) + after
        if len(text) > LONGEST_TEXT:
            break
    return text.strip()


def _value(field: str, value: Any) -> Any:
    for member, quoted, number in _STEP.findall(field):
        if number:
            value = value[int(number)] if isinstance(value, list) and int(number) < len(value) else None
        else:
            value = value.get(member or quoted) if isinstance(value, dict) else None
    return value
