"""Identities for machine sources."""

PLUGINS: list[str] = []
