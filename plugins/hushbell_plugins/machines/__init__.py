"""Identities for machine sources."""

PLUGINS: list[str] = ["settings", "fingerprint", "conditions", "none", "registry", "rounds", "self_check"]
