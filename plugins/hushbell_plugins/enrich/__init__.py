"""Enrichers."""

PLUGINS: list[str] = ["llm", "triage", "http"]
