"""Prints notifications on the server's standard output."""

import sys
import textwrap
from typing import Any

from hushbell import Channel, ChannelSettings, Notification, Outcome, Sent, hookimpl, printable
from hushbell_channels._links import runbook_link


class Console(Channel[ChannelSettings]):
    name = "console"

    def send(self, notification: Notification) -> Outcome:
        runbook = (f"{link.label}: {link.url}" for link in runbook_link(notification))
        text = "\n".join(filter(None, [notification.body, notification.url, *runbook, notification.image]))
        # The margin keeps a sender's lines from passing for the server's own.
        body = textwrap.indent(text.strip(), "│ ", lambda line: True)
        sys.stdout.write(printable(f"┌ {notification.channel}: {notification.title}\n{body}\n└\n"))
        sys.stdout.flush()
        return Sent()


@hookimpl
def hushbell_channels() -> list[type[Channel[Any]]]:
    return [Console]
