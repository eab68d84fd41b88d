"""Hushbell's own templates, and their translation into Simplified Chinese."""

from pathlib import Path

from hushbell import hookimpl


@hookimpl
def hushbell_locales() -> list[Path]:
    return [Path(__file__).parent]
