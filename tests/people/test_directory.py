from pathlib import Path

import pytest

from hushbell import SettingsError
from hushbell._config.config import Config
from hushbell_app.settings.advice import advice_on
from hushbell_app.settings.listeners import check_listeners

CHANNELS = {
    "phone": {"type": "console"},
    "mail": {"type": "console"},
    "sms": {"type": "console", "paid": True, "daily_budget": 9},
}


def configured(**settings):
    check_listeners(config := Config({"channels": CHANNELS, **settings}, Path.cwd()))
    return config


def test_people_and_tokens_are_actors():
    actors = configured(
        people={"ana": {"channels": "phone", "escalate_to": ["sms"], "telegram": 42}, "bo": {"role": "Admin", "token": "b"}},
        tokens={"scraper": {"token": "s"}, "deploy": {"token": "d", "role": "responder"}},
    ).actors  # fmt: skip
    assert {name: (each.role, each.person) for name, each in actors.items()} == {
        "ana": ("responder", True),
        "bo": ("admin", True),
        "scraper": ("viewer", False),
        "deploy": ("responder", False),
    }
    assert (list(actors["ana"].channels), dict(actors["ana"].accounts)) == (["phone", "sms"], {"telegram": "42"})
    assert actors["bo"].token.get_secret_value() == "b"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"people": {"ana": {"channels": ["fone"]}}}, 'people.ana.channels: unknown channel or group "fone"'),
        ({"people": {"ana": {"escalate_to": ["bo"]}, "bo": {}}}, "people.ana.escalate_to: unknown channel or group"),
        ({"people": {"ana": {"channels": ["sms"]}}}, '"sms" is paid, and may only be in escalate_to'),
        ({"people": {"ana": {"role": "boss"}}}, "people.ana.role"),
        ({"people": {"a b": {}}}, "a name has up to 64"),
        ({"people": {"phone": {}}}, "already the name of a channel"),
        ({"people": {"operator": {}}}, "is taken"),
        ({"people": {"ana": {"slack": "U1"}, "bo": {"slack": "U1"}}}, "people.bo.slack: the same as that of ana"),
        ({"people": {"ana": {}}, "tokens": {"ana": {"token": "x"}}}, "is taken"),
        ({"tokens": {"a": {"token": "x"}, "b": {"token": "x"}}}, "each needs its own"),
        ({"tokens": {"a": {"token": ""}}}, "a token cannot be empty"),
        ({"tokens": {"a": {}}}, "tokens.a.token"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(SettingsError) as error:
        configured(**settings)
    assert message in str(error.value)


def test_check_names_a_person_without_a_channel():
    advice = advice_on(configured(people={"ana": {"channels": ["phone"]}, "bo": {"escalate_to": ["sms"]}}))
    assert advice == ["people.bo has no channel, so no alert can ring this person"]


def test_only_an_escalation_reaches_a_persons_paid_channel(hushbell_router):
    people = {"ana": {"channels": ["phone"]}, "bo": {"channels": ["mail"], "escalate_to": ["sms"]}}
    router = hushbell_router(
        {"channels": CHANNELS, "people": people, "rules": [{"channels": "ana", "escalate_to": "bo"}]}
    )
    router.send(title="Db is down", kind="state", severity="error")
    assert [each.channel for each in router.channel.take()] == ["phone"]
    router.clock.advance("15m")
    assert sorted(each.channel for each in router.channel.take()) == ["mail", "phone", "sms"]
