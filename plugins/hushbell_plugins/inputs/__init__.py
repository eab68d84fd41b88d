"""Other tools' formats."""

PLUGINS: list[str] = ["alertmanager", "apprise", "gotify", "mapping", "mqtt", "ntfy", "pagerduty", "uptime_kuma"]
