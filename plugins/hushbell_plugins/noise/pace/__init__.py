"""The user says how soon they must know, and each channel rings as seldom as that allows."""

from hushbell import Processor, hookimpl
from hushbell_plugins.noise.pace._processor import Pace


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Pace]
