"""Collectors and source health."""

PLUGINS: list[str] = []
