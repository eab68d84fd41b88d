"""The noise algorithms."""

PLUGINS: list[str] = ["persist", "burst", "common_cause", "dependency"]
