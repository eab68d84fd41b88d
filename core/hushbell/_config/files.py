"""Finding and reading the settings file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hushbell._spec.errors import SettingsError

MAX_FILE = 16 * 2**20


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE + 1)
        if len(text) > MAX_FILE:
            raise SettingsError("%(path)s: over the limit of 16 MiB", path=path)
        return text
    except OSError as error:
        raise SettingsError("cannot read %(path)s: %(cause)s", path=path, cause=error.strerror) from None
    except UnicodeError:
        raise SettingsError("%(path)s is not UTF-8 text; save it as UTF-8", path=path) from None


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
