"""A notification's links, for channels that write them as lines of text."""

from hushbell import Link, Notification


def runbook_link(notification: Notification) -> tuple[Link, ...]:
    """None or one, labelled in the channel's language."""
    if notification.runbook in ("", notification.url):
        return ()
    labelled = (link for link in notification.references if link.url == notification.runbook)
    return (next(labelled, Link("Runbook", notification.runbook)),)
