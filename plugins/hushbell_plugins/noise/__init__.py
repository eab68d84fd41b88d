"""The noise algorithms."""

PLUGINS: list[str] = []
