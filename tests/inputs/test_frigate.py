"""The Frigate recipe, on the virtual clock."""

import json
import tomllib

import pytest
from click.testing import CliRunner

from hushbell_plugins.inputs.mapping import try_mapping
from support.inputs import review, snippets

RECIPE = snippets("mapping.md", "Frigate", "toml")[0]
MAPPINGS = RECIPE[RECIPE.index("[mappings.") :].replace("frigate.example:5000", "127.0.0.1:1")


@pytest.fixture
def mapped(tmp_path):
    (tmp_path / "hushbell.toml").write_text(MAPPINGS)

    def events(message):
        arguments = ["frigate", "-", "--config", str(tmp_path / "hushbell.toml")]
        result = CliRunner().invoke(try_mapping, arguments, input=message, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return events


@pytest.mark.parametrize(
    "timeline",
    [
        [(0, review("update", "1", "hall", audio=["fire_alarm"]), "Fire alarm at hall")],
        [(0, review("update", "1", "door", ["doorbell"]), "Doorbell at door")],
        [
            (0, review("new", "1", "door", ["dog"], severity="detection"), None),
            (30, review("update", "1", "door", ["dog", "person"], before="detection"), "Dog, person at door"),
            (90, review("update", "1", "door", ["person-verified", "dog"]), None),
            (900, review("end", "1", "door", ["dog", "person"]), None),
        ],
        [
            (0, review("new", "1", "hall", ["cat"], severity="detection"), None),
            (120, review("end", "1", "hall", ["cat"], ["fire_alarm"]), "Cat, fire alarm at hall"),
        ],
        [
            (0, review("new", "1", "door", ["car"]), "Car at door"),
            (45, review("end", "1", "door", ["car"]), None),
            (15, review("new", "2", "door", ["person"]), "Person at door"),
            (120, review("new", "3", "door", ["person"]), "Person at door"),
        ],
        [
            (0, review("new", "1", "door", ["car"]), "Car at door"),
            (20, review("update", "1", "door", ["person", "car"]), "Car, person at door"),
        ],
    ],
    ids=["sound", "manual", "one-long-review", "sound-in-a-review", "visitors-after-a-car", "out-of-a-car"],
)
def test_each_sighting_is_told_at_once_and_only_once(
    mapped, hushbell_router, hushbell_clock, hushbell_channel, timeline
):
    router = hushbell_router(tomllib.loads(MAPPINGS))
    for wait, message, title in timeline:
        hushbell_clock.advance(wait)
        assert hushbell_channel.take() == []
        for event in mapped(message):
            router.send(**event)
        hushbell_clock.advance(5)
        assert [alert.title for each in hushbell_channel.take() for alert in each.alerts] == ([title] if title else [])
    hushbell_clock.advance("1h")
    assert hushbell_channel.take() == []


@pytest.mark.parametrize(
    ("message", "path"),
    [
        (review("new", "1", "door", ["car", "person"]), "events/1767600000.1-x/snapshot.jpg"),
        (review("update", "1", "hall", audio=["bark"]), "hall/latest.jpg"),
    ],
    ids=["objects", "sound"],
)
def test_the_snapshot_is_under_the_prefix_that_may_be_fetched(mapped, message, path):
    [prefix] = tomllib.loads(MAPPINGS)["sources"]["frigate"]["images_from"]
    assert [event["image"] for event in mapped(message)] == [prefix + path]
