"""People, tokens and rotas. Each has its own settings key, and works without those after it."""

PLUGINS: list[str] = ["tokens", "persons", "rotas"]
