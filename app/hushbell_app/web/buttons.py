"""The buttons that processors bring with `@action(..., button=...)`."""

from dataclasses import dataclass
from functools import lru_cache

from hushbell._config.config import Config


@dataclass(frozen=True)
class PluginButton:
    """With `timed`, its action takes a `for`, so a page may let the visitor choose a length."""

    action: str
    label: str
    processor: str
    timed: bool


@lru_cache(maxsize=2)
def plugin_buttons(config: Config) -> dict[str, PluginButton]:
    """By action."""
    processors = {each.name: each for each in config.processors}
    found = {}
    for action, label in config.buttons.items():
        processor, method = config.actions[action] or ("", "")
        body = getattr(processors[processor], method).hushbell_action[1]
        timed = any(field.alias == "for" for field in body.model_fields.values())
        found[action] = PluginButton(action, label, processor, timed)
    return found
