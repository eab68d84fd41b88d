"""A gate and a channel for Hushbell."""

PLUGINS = ["deploys", "logbook"]
