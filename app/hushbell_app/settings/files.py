"""Finding and reading the settings file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hushbell._spec.reason import SettingsError
from hushbell._spec.text import read_text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError("%(path)s is not valid TOML: %(cause)s", path=path, cause=error) from None


def find_settings(given: Path | None) -> Path | None:
    """The file named by the flag or by `HUSHBELL_CONFIG`, else `hushbell.toml` if there is one here."""
    named = given or os.environ.get("HUSHBELL_CONFIG")
    if named:
        return Path(named)
    here = Path("hushbell.toml")
    return here if here.exists() else None
