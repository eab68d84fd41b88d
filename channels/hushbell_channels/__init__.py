"""Hushbell's built-in channels and limiters."""

PLUGINS: list[str] = ["console", "token_bucket", "daily_budget"]
