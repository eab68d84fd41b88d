"""A gate, a channel and a page for Hushbell."""

PLUGINS = ["deploys", "logbook", "page"]
