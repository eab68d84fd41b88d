"""Other tools' formats."""

PLUGINS: list[str] = ["alertmanager", "apprise", "gotify", "ntfy", "pagerduty", "uptime_kuma"]
