"""What all the native types make of a notification's words and addresses."""

from collections.abc import Callable, Iterable
from urllib.parse import quote, urlsplit

from hushbell import Link, Notification, Severity

_SEVERITIES = {
    Severity.INFO: 0x3B82F6,
    Severity.WARNING: 0xEAB308,
    Severity.ERROR: 0xDC2626,
    Severity.CRITICAL: 0x991B1B,
}
_MOODS = {"taken": 0x8B5CF6, "recovered": 0x16A34A, "unreported": 0x6B7280, "notice": 0x6B7280}
_LONGEST_ADDRESS = 2000


def colour(notification: Notification) -> int:
    return _MOODS.get(notification.mood) or _SEVERITIES[notification.severity]


def address(url: str) -> str:
    """A web address without the characters that markup or a header would act on. Empty if it is none, or too long."""
    try:
        parts = urlsplit(url.strip())
        host = parts.netloc.encode("idna").decode() if parts.hostname and parts.port != 0 else ""
    except ValueError:
        return ""
    rest = parts.path + (parts.query and f"?{parts.query}") + (parts.fragment and f"#{parts.fragment}")
    written = f"{parts.scheme}://{quote(host, safe='%:@[]')}{quote(rest, safe='%/:?#&=+,;$!')}"
    return written if parts.scheme in ("http", "https") and host and len(written) <= _LONGEST_ADDRESS else ""


def fits_a_button(link: Link, longest: int = _LONGEST_ADDRESS) -> bool:
    """Telegram and Discord refuse a whole message for a button that leads to a bare name such as `prometheus`."""
    return "." in (urlsplit(link.url).hostname or "") and len(link.url) <= longest


def with_links(text: str, links: Iterable[Link], room: int, size: Callable[[str], int] = len) -> str:
    """The text, and a line for each link for which there is room."""
    for link in links:
        if size(longer := f"{text}\n{link.label}: {link.url}".lstrip("\n")) <= room:
            text = longer
    return text
