"""What each channel was last told about each key. It outlives the alert, so that a late recovery finds its readers."""

from msgspec.structs import replace

from hushbell._spec.times import NEVER
from hushbell._state.records import Item, Key, Record, Words, join_key
from hushbell._state.world import World

KEPT_FOR = 90 * 86400.0
MESSAGES_KEPT_FOR = 30 * 86400.0


class LastWords:
    def __init__(self, world: World) -> None:
        self._world = world

    def of(self, key: Key) -> Words:
        words: Words = self._world.memory.get("_words", join_key(key)) or Words({})
        return words

    def firing_on(self, channel: str, key: Key) -> bool:
        return self.of(key).channels.get(channel, (False,))[0]

    def heard(self, channel: str, item: Item) -> None:
        words = self.of(key := item.key)
        words.channels[channel] = (not item.recovery, item.serial, item.alert_id)
        self._keep(key, words)

    def alert_closed(self, alert: Record, queued: bool) -> None:
        words = self.of(alert.key)
        if words.channels or queued:
            brief = replace(alert, body="", notes={}, told={}, enriched=None, gathering=None)
            self._keep(alert.key, Words(words.channels, brief if alert.state == "expired" else None))

    def forget(self, key: Key) -> None:
        self._world.memory.delete("_words", join_key(key))

    def _keep(self, key: Key, words: Words) -> None:
        world = self._world
        expires = NEVER if world.alerts.by_key(*key) else world.now + _kept_for(words)
        world.memory.put("_words", join_key(key), words, expires)


def _kept_for(words: Words) -> float:
    lasting = words.expired.kind != "message" if words.expired else any(word[0] for word in words.channels.values())
    return KEPT_FOR if lasting else MESSAGES_KEPT_FOR
