"""Hushbell's built-in channels and limiters."""

PLUGINS: list[str] = ["webhook", "console", "token_bucket", "daily_budget"]
