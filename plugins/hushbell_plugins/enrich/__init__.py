"""Enrichers."""

PLUGINS: list[str] = []
