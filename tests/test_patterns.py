"""Regular expressions work alike on every Python that we support."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+\d*,?\d*\}+)\+")


def test_no_group_repeats_possessively():
    """Before Python 3.11.5, as in Debian 12, `(?:ab)*+` can swallow half a repeat. `(?>(?:ab)*)` is right there."""
    assert all(map(POSSESSIVE_GROUP.search, ["(?:ab)*+", "(?:ab){2,}+", "(?:ab){{2,}}+"]))
    sources = (path for folder in ("core", "plugins", "channels", "app") for path in (ROOT / folder).rglob("*.py"))
    assert [path.name for path in sources if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []
