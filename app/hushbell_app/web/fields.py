"""Reading the fields of a query or a form."""

import re
from datetime import datetime
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from starlette.datastructures import QueryParams

from hushbell import HushbellError, Refused

_MOST_FIELDS = 1100
_LONGEST_TAGS, _MOST_TAGS = 5000, 100
LONGEST_NAME = 1000  # of an event's source, type, device or tag
_LATEST = 2e11  # in the year 8307, which every zone can still show
_TAG = re.compile(
    r'(?P<name>[^=＝,，]+)[=＝]\s*(?:["“](?P<quoted>[^"”]+)["”]\s*(?=[,，]|$)|(?P<plain>.*?)(?=[,，][^=＝,，]+[=＝]|$))',
    re.DOTALL,
)


class Problem(HushbellError):
    """A refusal that `problem.html` words in the visitor's language."""

    def __init__(self, name: str, status: int) -> None:
        super().__init__(name)
        self.name, self.status = name, status


def parse_fields(encoded: bytes) -> QueryParams:
    try:
        pairs = parse_qsl(encoded.decode(errors="replace"), max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise Problem("too_many", 413) from None
    return QueryParams([(name, value.replace("\0", "\ufffd")) for name, value in pairs])


class Fields:
    fields: QueryParams
    zone: ZoneInfo

    def field(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def cursor(self, name: str) -> str | None:
        """A field that says where a listing goes on. What is no cursor means the start."""
        return self.field(name) if re.fullmatch(r"[0-9]{1,18}", self.field(name)) else None

    def alert_id(self, name: str) -> str | None:
        if self.field(name) and not re.fullmatch(r"a[1-9][0-9]{0,17}", self.field(name)):
            raise Problem("no_alert", 404)
        return self.field(name) or None

    def tags(self, name: str) -> dict[str, str]:
        """A comma starts the next tag only before `NAME=`, and never within quotes."""
        text, found = self.field(name), {}
        if len(text) > _LONGEST_TAGS:
            raise Refused("Tags: that is over the limit of %(count)s characters.", count=_LONGEST_TAGS)
        while text := text.lstrip(",， "):
            if not (tag := _TAG.match(text)):
                raise Refused("Tags: write NAME=VALUE, with commas between several.")
            found[tag["name"].strip()] = tag["quoted"] or tag["plain"].rstrip(",， ").strip()
            text = text[tag.end() :]
        if len(found) > _MOST_TAGS or any(len(each) > LONGEST_NAME for pair in found.items() for each in pair):
            limits = {"most": _MOST_TAGS, "count": LONGEST_NAME}
            raise Refused("Tags: write at most %(most)s, each of at most %(count)s characters.", **limits)
        return found

    def moment(self, name: str, label: str) -> float | None:
        """A field that holds a date and a time; without an offset it is in the configured zone."""
        if not self.field(name):
            return None
        try:
            typed = datetime.fromisoformat(self.field(name))
            if 0 <= (moment := typed.replace(tzinfo=typed.tzinfo or self.zone).timestamp()) < _LATEST:
                return moment
        except (ValueError, OverflowError):
            pass
        raise Refused("%(field)s: choose a date and a time.", field=label)
