"""The four gates."""

PLUGINS: list[str] = ["silence", "dedup", "cooldown", "escalation"]
