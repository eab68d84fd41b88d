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
    """By action. A processor that is switched off in every rule has none."""
    processors = {each.name: each for each in config.processors}
    found = {}
    for action, owner in config.actions.items():
        if owner and any(rule[owner[0]].enabled for rule in config.processor_settings.values()):
            method = getattr(processors[owner[0]], owner[1])
            if label := getattr(method, "hushbell_button", None):
                timed = any(field.alias == "for" for field in method.hushbell_action[1].model_fields.values())
                found[action] = PluginButton(action, label, owner[0], timed)
    return found
