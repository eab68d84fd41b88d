from pathlib import Path

import yaml


def test_each_replica_gets_the_variables_that_its_settings_may_name():
    services = yaml.safe_load((Path(__file__).parents[2] / "deploy" / "compose.yaml").read_text())["services"]
    assert [each.get("env_file") for each in services.values() if "build" in each] == [".env", ".env"]
