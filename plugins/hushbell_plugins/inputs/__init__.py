"""Other tools' formats."""

PLUGINS: list[str] = []
