"""What the people behind a chat and behind webhooks have been told, and a way to catch a send in flight."""

import re
import threading
from collections import defaultdict

from support.discord import DiscordStandIn
from support.mock import Mock


class Trap:
    """Keeps the answer to one request back, so that the server can be killed while it waits."""

    def __init__(self):
        self._wanted, self._arrives = None, True
        self.sprung, self.released = threading.Event(), threading.Event()

    def set(self, reader, method, *, arrives):
        """The provider carries out that request, or with `arrives` false never gets it."""
        self.sprung, self.released = threading.Event(), threading.Event()
        self._arrives, self._wanted = arrives, (reader, method)

    def around(self, reader, respond):
        def guarded(seen):
            if self._wanted != (reader, seen.method):
                return respond(seen)
            self._wanted, released = None, self.released
            answer = respond(seen) if self._arrives else 503
            self.sprung.set()
            released.wait()
            return answer

        return guarded


class Phone(Mock):
    """A webhook. `rings` has, by key, the ids of the notifications that told it as firing."""

    def __init__(self, trap):
        self.ids, self.rings, self.last_words = [], defaultdict(set), {}
        super().__init__(trap.around(self, self._take))

    def _take(self, seen):
        sent = seen.json()
        self.ids.append(sent["id"])
        for alert in sent["alerts"]:
            self.last_words[alert["dedup_key"]] = alert["state"]
        for key in sent["firing"]:
            self.rings[key].add(sent["id"])
        return 200

    def was_rung(self, key):
        return key in self.rings


class Room(DiscordStandIn):
    """A chat whose posts are edited. It is read as a person would, for titles of the form `KEY failed`."""

    def __init__(self, trap):
        self._rung, self.edits = set(), 0
        super().__init__()
        self.respond = trap.around(self, self.respond)

    def handle(self, seen, path, fields):
        answer = super().handle(seen, path, fields)
        if seen.method == "PATCH":
            self.edits += 1
        else:
            self._rung |= {key for key, word in _words(self.messages[answer["id"]]) if word == "firing"}
        return answer

    def was_rung(self, key):
        return key in self._rung

    @property
    def last_words(self):
        """By key, what the lowest post that names it says now."""
        with self.changed:
            return {key: word for post in self.posts for key, word in _words(post)}


def _words(post):
    text = f"{post['embed'].get('title', '')}\n{post['embed'].get('description', '')}"
    return [(key, "resolved" if was else "firing") for was, key in re.findall(r"(was: )?(\w+) failed", text)]
