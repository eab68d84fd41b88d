"""What the server offers a channel that listens for button presses."""

from typing import Any, Protocol


class Line(Protocol):
    """A listening channel's way into Hushbell. Its calls return after the commit, or raise `Unavailable`."""

    async def press(self, *, post: str, action: str, id: str, account: str, name: str) -> str:
        """Press a button of one of this channel's posts. Returns what to answer, in the channel's language.

        `id` is the provider's id of the press, which acts only once. `account` and `name` are those of the presser.
        """

    async def post_with(self, ref: str) -> str | None:
        """The id of this channel's post that has this `ref`."""

    async def recall(self, key: str) -> Any:
        """What `remember` kept, or `None`."""

    async def remember(self, key: str, value: Any) -> None:
        """Keep a JSON value, such as a position in the provider's updates, across restarts and replicas."""

    async def report(self, problem: str | None) -> None:
        """Say in the channel's health why listening fails, or with `None` that it works."""
