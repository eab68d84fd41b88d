"""Every key of the release's settings and actions is still known.

Each table is given with all its keys and then a made-up one, which must be the only key that the error calls unknown.
"""

import re

import pytest

from hushbell import Refused, SettingsError
from hushbell.testing import Router
from release.surface import frozen

SETTINGS, ACTIONS = frozen("settings"), frozen("actions")


def unknown(error):
    return set(re.findall(r'unknown key "([^"]*)"', str(error.value)))


def filled(keys):
    return {key: [] if key == "rules" else {} for key in keys if key != "collector"} | {"made_up": 1}


def placed(path, table):
    """The settings with this table at a path such as `rules[].match` or `channels.x(webhook)`."""
    for name, type_, listed in reversed(re.findall(r"([\w-]+)(?:\((\w+)\))?(\[\])?", path)):
        table = table | {"type": type_} if type_ else table
        table = {name: [table] if listed else table}
    return table


@pytest.mark.parametrize("path", SETTINGS, ids=lambda path: path or "top")
def test_a_table_of_the_settings_knows_its_keys(path):
    with pytest.raises(SettingsError) as error:
        Router(placed(path, filled(SETTINGS[path])))
    assert unknown(error) == {"made_up"}, error.value


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_knows_its_keys(name):
    with pytest.raises(Refused) as error:
        Router().act(name, filled(ACTIONS[name]))
    assert unknown(error) == {"made_up"}, error.value


@pytest.mark.parametrize("name", frozen("identities"))
def test_an_identity_keeps_its_name(name):
    router = Router({"sources": {"x": {"identity": name}}})
    assert router.send(source="x", title="Down", severity="error").verdict == "passed"
