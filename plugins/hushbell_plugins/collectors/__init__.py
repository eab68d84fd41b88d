"""Collectors and source health."""

PLUGINS: list[str] = [
    "sources",
    "backlog",
    "scheduler",
    "feed",
    "http",
    "command",
    "ping",
    "heartbeat",
    "api",
    "page",
    "cli",
]
