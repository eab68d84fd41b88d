"""A serious alert that nobody takes up reaches more people: in one hop or in steps, and again and again if asked."""

from pathlib import Path

from hushbell import PagePart, Processor, hookimpl
from hushbell_plugins.gates.escalation import _page
from hushbell_plugins.gates.escalation._processor import Escalation


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Escalation]


@hookimpl
def hushbell_pages() -> list[PagePart]:
    return _page.PARTS


@hookimpl
def hushbell_locales() -> list[Path]:
    return [Path(__file__).parent]
