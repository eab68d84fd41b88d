"""Reading one integration of a receiver."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hushbell import Refused


class Integration:
    """One entry of a `..._configs` list. It remembers which keys were read, so that the others can be listed."""

    def __init__(self, table: Mapping[str, Any], shared: Mapping[str, Any], folder: Path) -> None:
        self._table, self._shared, self._folder = table, shared, folder
        self._read: set[str] = set()

    def get(self, key: str, shared: str = "", *, needed: bool = True) -> str:
        """The value of a key, of its `_file` twin, or of their defaults under `global`."""
        self._read |= {key, f"{key}_file"}
        for table, name in ((self._table, key), (self._shared, shared)):
            if value := _at(table, name):
                if not isinstance(value, str) or "{{" in value:
                    raise Refused("%(key)s is a template, or is not text", key=name)
                return value.strip()
            if name and (path := _at(table, f"{name}_file")):
                try:
                    return (self._folder / str(path)).read_text(encoding="utf-8-sig").strip()
                except (OSError, ValueError):
                    raise Refused("%(key)s_file cannot be read", key=name) from None
        if needed:
            raise Refused("it has no %(key)s", key=key)
        return ""

    def plain(self, key: str) -> str:
        """A value that can be done without. If it is a template, it stays unread."""
        return "" if "{{" in str(self._table.get(key)) else self.get(key, needed=False)

    def flag(self, key: str, shared: str = "", *, default: bool) -> bool:
        word = self.get(key, shared, needed=False).lower()
        return word not in ("false", "no", "n", "off") if word else default

    def unread(self, table: Mapping[str, Any] | None = None, prefix: str = "") -> list[str]:
        found = []
        for key, value in (self._table if table is None else table).items():
            name = f"{prefix}{key}"
            if isinstance(value, dict) and any(each.startswith(f"{name}.") for each in self._read):
                found += self.unread(value, f"{name}.")
            elif name not in self._read:
                found.append(name)
        return found


def _at(table: Any, path: str) -> Any:
    for key in path.split("."):
        table = table.get(key) if isinstance(table, Mapping) else None
    return table
