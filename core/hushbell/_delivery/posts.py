"""The posts that stand on channels which edit or thread, and the edits that they are owed."""

from collections.abc import Iterator

from msgspec.structs import replace

from hushbell._delivery.heard import KEPT_FOR, MESSAGES_KEPT_FOR
from hushbell._delivery.items import Flight, Heard, Item, StandingPost
from hushbell._spec.notification import Post
from hushbell._state.records import Key, Record
from hushbell._state.world import World

_MOST_PER_KEY = 20


class Posts:
    """One channel's posts. Only a post's latest version is owed, so an owed edit is just the post's id."""

    def __init__(self, channel: str, world: World) -> None:
        self._world, self._memory = world, world.memory
        self._posts, self._edits, self._refs = (f"{space}/{channel}" for space in ("_posts", "_edits", "_refs"))
        self.abilities = world.config.abilities[channel]
        self.kept = self.abilities.edit or self.abilities.thread
        self.owed = dict.fromkeys(name for name, _ in sorted(self._memory.items(self._edits), key=lambda e: e[1]))

    def get(self, post_id: str) -> StandingPost | None:
        post: StandingPost | None = self._memory.get(self._posts, post_id)
        return post

    def with_ref(self, ref: str) -> str | None:
        post_id: str | None = self._memory.get(self._refs, ref)
        return post_id

    def first(self, heard: Heard | None) -> Post | None:
        """Return the post under which a key's thread begins."""
        known = heard.posts if heard and self.abilities.thread else ()
        return next((Post(post_id, post.ref) for post_id in known if (post := self.get(post_id))), None)

    def can_stand_in(self, key: Key, heard: Heard | None) -> bool:
        """Whether editing the key's latest post surely tells its recovery."""
        post = self.get(heard.posts[-1]) if heard and heard.posts and self.abilities.edit else None
        return post is not None and not post.unsure and any(item.key == key for item in post.items)

    def made(self, flight: Flight, ref: str, unsure: bool) -> None:
        sent = flight.notification
        listed = [item for number in flight.listed if not (item := flight.items[number]).update]
        if ref and sent.buttons and self.abilities.buttons:
            self._memory.put(self._refs, ref, sent.id, self._world.now + KEPT_FOR)
        firing = sum(item.is_firing for item in flight.items)
        if self.kept and firing and not sent.plain:
            hidden = firing - sum(not (item.recovery or item.update) for item in listed)
            lost = sum(map(_is_unreported, flight.items)) - sum(map(_is_unreported, listed))
            self._save(sent.id, StandingPost(ref, listed, len(flight.items) - len(listed), hidden, unsure, lost))
            if any(item.outdated for item in listed):
                self.owe(sent.id)

    def extended(self, key: Key, posts: tuple[str, ...], post_id: str) -> tuple[str, ...]:
        """Return a key's posts with a new latest. One in between that names only this key is forgotten."""
        if not self.kept or posts[-1:] == (post_id,):
            return (post_id,) if not self.kept else posts
        between = self.get(posts[-1]) if len(posts) > 1 else None
        if between and len(between.items) + between.unlisted == 1:
            self.forget(posts[-1])
            posts = posts[:-1]
        return (*posts[:1], *posts[1:][2 - _MOST_PER_KEY :], post_id)

    def alert_changed(self, alert: Record, heard: Heard) -> None:
        for post_id, post, item in self._naming(alert.key, heard):
            if item and item.alert_id == alert.id and post_id in (heard.posts[0], heard.posts[-1]):
                self.owe(post_id)
                self._save(post_id, post)

    def alert_closed(self, alert: Record, heard: Heard) -> None:
        """Keep a copy of a closed alert in its posts, which show it as firing until its recovery is told."""
        for post_id, post, item in self._naming(alert.key, heard):
            if item and item.alert_id == alert.id:
                item.closed = replace(alert, body=alert.body[:4000], notes={}, queued={})
                self._save(post_id, post)

    def taken_over(self, alert: Record, heard: Heard) -> None:
        for post_id, post, item in self._naming(alert.key, heard):
            if item:
                if item.closed and item.closed.acknowledged:
                    self.owe(post_id)
                item.alert_id, item.closed = alert.id, None
                self._save(post_id, post)

    def recovered(self, recovery: Item, heard: Heard, shown_in: str | None) -> None:
        """Show a recovery in the key's posts. It has been told by a post of its own, or by editing `shown_in`."""
        for post_id, post, item in self._naming(recovery.key, heard):
            if item:
                post.items[post.items.index(item)] = as_member(recovery, item)
            else:
                post.unlisted_firing = max(0, post.unlisted_firing - 1)
                post.unlisted_unreported += _is_unreported(recovery)
            shows = item is not None or not post.unlisted_firing
            if shows and post_id != shown_in and post_id in (heard.posts[0], heard.posts[-1]):
                self.owe(post_id)
            self._save(post_id, post)
            self.tidy(post_id)

    def owe(self, post_id: str) -> None:
        if self.abilities.edit and post_id not in self.owed:
            self.owed[post_id] = None
            self._memory.put(self._edits, post_id, self._world.count("serial"))

    def next_owed(self, *, retry: bool) -> str | None:
        """Return the first owed edit that has not failed, or else with `retry` the one that has failed least."""
        fresh = next((post_id for post_id in self.owed if not self.failures(post_id)), None)
        return fresh or (min(self.owed, key=self.failures, default=None) if retry else None)

    def failures(self, post_id: str) -> int:
        return post.failures if (post := self.get(post_id)) else 0

    def set_failures(self, post_id: str, failures: int) -> None:
        if (post := self.get(post_id)) and post.failures != failures:
            self._save(post_id, replace(post, failures=failures))

    def settle(self, post_id: str) -> None:
        self.owed.pop(post_id, None)
        self._memory.delete(self._edits, post_id)

    def tidy(self, post_id: str) -> None:
        """Forget a post in which nothing fires any more."""
        post = self.get(post_id)
        if post and post_id not in self.owed and not post.unlisted_firing and all(i.recovery for i in post.items):
            self.forget(post_id)

    def forget(self, post_id: str) -> None:
        self.settle(post_id)
        self._memory.delete(self._posts, post_id)

    def _naming(self, key: Key, heard: Heard) -> Iterator[tuple[str, StandingPost, Item | None]]:
        for post_id in heard.posts if self.kept else ():
            if post := self.get(post_id):
                yield post_id, post, next((item for item in post.items if item.key == key), None)

    def _save(self, post_id: str, post: StandingPost) -> None:
        lasting = post.unlisted_firing or any(item.closed is None for item in post.items)
        self._memory.put(self._posts, post_id, post, self._world.now + (KEPT_FOR if lasting else MESSAGES_KEPT_FOR))


def _is_unreported(item: Item) -> bool:
    return item.recovery and item.closed is not None and item.closed.unreported


def as_member(recovery: Item, member: Item) -> Item:
    """A recovery in the place that its firing has in a post."""
    return replace(recovery, rider=member.rider, distinction=member.distinction)
