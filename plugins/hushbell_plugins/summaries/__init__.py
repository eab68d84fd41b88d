"""Summaries: quiet notifications on a schedule."""

PLUGINS: list[str] = ["scheduled"]
