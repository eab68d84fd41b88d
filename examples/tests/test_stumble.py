from pathlib import Path


def test_a_stumble_is_never_told(hushbell_scenario):
    hushbell_scenario(Path(__file__).with_name("stumble.toml"))
