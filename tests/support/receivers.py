"""A channel type whose abilities come from its settings, and receivers with the whims of real ones."""

import json
from typing import ClassVar

from hushbell import Abilities, Channel, ChannelSettings, Limits, Rejected, Retry, Sent, hookimpl


class Spy(Channel):
    name = "spy"

    class Settings(ChannelSettings):
        url: str = ""
        can: tuple[str, ...] = ()
        room: int | None = None

    @property
    def abilities(self):
        return Abilities(**dict.fromkeys(self.settings.can, True))

    @property
    def limits(self):
        return Limits(body=self.settings.room)

    def send(self, notification):
        raise NotImplementedError

    @staticmethod
    @hookimpl
    def hushbell_channels():
        return [Spy]


class Chat:
    """What a reader sees: `posts`, oldest first, each with its versions. `whims` end the next attempts."""

    WHIMS: ClassVar = ("unsure, arrived", "unsure, lost", "failed", "deleted")

    def __init__(self, largest=None, hated=None):
        self.largest, self.hated = largest, hated
        self.posts, self.whims, self._deleted = [], [], set()

    def take(self, notification):
        text = json.dumps(notification.to_json())
        if (self.largest and len(text) > self.largest) or (self.hated and self.hated in text):
            return Rejected("400")
        whim = self.whims.pop(0) if self.whims else None
        if whim in ("failed", "unsure, lost"):
            return Retry(whim, unsure=whim != "failed")
        if notification.edits:
            number = int(notification.edits.ref)
            if whim == "deleted" or number in self._deleted:
                self._deleted.add(number)
                return Rejected("no such message")
            self.posts[number].append(notification)
        else:
            number = len(self.posts)
            self.posts.append([notification])
        return Retry(whim, unsure=True) if whim == "unsure, arrived" else Sent(ref=str(number))

    @property
    def rings(self):
        return [versions[0] for versions in self.posts if not versions[0].quiet]

    def mentions(self):
        """In the order in which the reader comes upon them, so that the last about a key is its last word."""
        return [mention for versions in self.posts for version in versions for mention in version.alerts]
