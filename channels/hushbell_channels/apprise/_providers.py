"""What each provider needs beyond what Apprise does: limits, priorities, escaping and the meaning of its errors.

A bucket lets its size through at once and then its refill, so each rate keeps the two together within the quota.
"""

import json
import math
import string
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from msgspec.structs import replace
from requests import PreparedRequest, Response

from hushbell import Broken, Limits, Notification, Outcome, Rate, Rejected, Retry, Sent, Severity, printable
from hushbell_channels._http import is_loopback, judge
from hushbell_channels.apprise import _markup

_LONGEST_CLICK = 2000


class Provider:
    """Any service, with the lengths that Apprise knows for it."""

    rate: Rate | None = None
    longest: ClassVar[int | None] = None
    in_bytes = False
    share = 1.0  # of the length, for the text before it is escaped
    priority_option = "priority"
    priorities: ClassVar[tuple[object, ...]] = ()  # for info, warning, error and critical

    def __init__(self, service: Any, options: Mapping[str, str]) -> None:
        self.service, self.options = service, options
        title = 0 if service.overflow_amalgamate_title else max(0, service.title_maxlen)
        self._room = min(service.body_maxlen, self.longest or service.body_maxlen)
        self._shared = not title
        self.limits = Limits(self.rate, title, int(self._room * self.share), self.in_bytes)

    def escape(self, text: str) -> str:
        return text

    def set_priority(self, severity: Severity | None) -> None:
        """`None` is a recovery, which is as calm as `info`. A priority in the URL stands."""
        if self.priorities and not self.options.get(self.priority_option):
            level = sorted(Severity).index(severity or Severity.INFO)
            setattr(self.service, self.priority_option, self.priorities[level])

    def write(self, notification: Notification) -> tuple[str, str]:
        """The title and the body to hand to Apprise: escaped, within the limit, and with the links that fit."""
        title = self.escape(" ".join(printable(notification.title).split()))
        room = self._room - (self.size(title) + 2 if self._shared else 0)
        body = self._fit(printable(notification.body), room)
        for line in [] if notification.plain else self.link_lines(notification):
            if self.size(longer := f"{body}\n{self.escape(line)}") <= room:
                body = longer
        return title, body

    def link_lines(self, notification: Notification) -> list[str]:
        own = [f"{link.label}: {_address(link.url)}" for link in notification.links]
        return [_address(notification.url), *own] if notification.url else own

    def amend(self, notification: Notification, request: PreparedRequest) -> None:
        """Change a request in a way for which Apprise has no option."""

    def judge(self, response: Response) -> Outcome:
        outcome = judge(response.status_code, response.headers)
        try:
            answer = json.loads(response.content)
        except (ValueError, RecursionError):
            return outcome
        return self.read(answer, outcome) if isinstance(answer, dict) else outcome

    def read(self, answer: dict[str, Any], outcome: Outcome) -> Outcome:
        """Correct the outcome that the status gives by what the JSON answer says."""
        return outcome

    def size(self, text: str) -> int:
        return len(text.encode()) if self.in_bytes else len(text)

    def _fit(self, text: str, room: int) -> str:
        if self.size(whole := self.escape(text)) <= room:
            return whole
        length = bisect_left(range(len(text)), True, key=lambda n: self.size(self.escape(text[: n + 1] + "…")) > room)
        return self.escape(text[:length] + "…")


def _address(url: str) -> str:
    """The same address without the characters that chat markup would act on."""
    *server, rest = url.split("/", 3)
    return "/".join([*server, quote(rest, safe="%/:?#&=+,;$!'")]) if len(server) == 3 else url


def _as_utf8(request: PreparedRequest) -> None:
    """Apprise writes a Chinese character as six bytes of JSON, which count against the size of a request."""
    request.prepare_body(json.dumps(json.loads(request.body or ""), ensure_ascii=False).encode(), None)


def _wait(outcome: Outcome, seconds: object) -> Outcome:
    if isinstance(outcome, Retry) and isinstance(seconds, int | float) and seconds >= 0:
        return replace(outcome, after=seconds)
    return outcome


class Telegram(Provider):
    rate, share = Rate(10, 60), 0.95

    def size(self, text: str) -> int:
        """Apprise writes a line's end as two characters, and a tab as three."""
        return len(text) + text.count("\n") + 2 * text.count("\t")

    def escape(self, text: str) -> str:
        return _markup.no_mentions(text)

    def read(self, answer: dict[str, Any], outcome: Outcome) -> Outcome:
        said, parameters = str(answer.get("description")), answer.get("parameters")
        for cause in ("chat not found", "thread not found", "upgraded to a supergroup", "not enough rights"):
            if cause in said:
                return Broken(f"{outcome.detail}: {cause}")
        return _wait(outcome, parameters.get("retry_after")) if isinstance(parameters, dict) else outcome


class Slack(Provider):
    rate, longest = Rate(1, 1), 4000
    _ERRORS: ClassVar[dict[str, type[Retry | Rejected | Broken]]] = {
        **dict.fromkeys(("ratelimited", "rate_limited", "internal_error", "service_unavailable"), Retry),
        **dict.fromkeys(("msg_too_long", "no_text", "invalid_blocks", "invalid_attachments"), Rejected),
        **dict.fromkeys(("invalid_auth", "token_revoked", "channel_not_found", "not_in_channel"), Broken),
    }

    def read(self, answer: dict[str, Any], outcome: Outcome) -> Outcome:
        if not isinstance(outcome, Sent) or answer.get("ok") is not False:
            return outcome
        error = str(answer.get("error"))
        return self._ERRORS[error](f"Slack error {error}") if error in self._ERRORS else Broken("Slack refused it")


class Discord(Provider):
    rate, share = Rate(5, 12), 0.9

    def escape(self, text: str) -> str:
        as_text = self.service.resolve_format("text") == "text"
        return _markup.no_markdown(text) if as_text else _markup.no_at_signs(text)

    def read(self, answer: dict[str, Any], outcome: Outcome) -> Outcome:
        return _wait(outcome, answer.get("retry_after"))


class Chat(Provider):
    """One that reads mentions and links in what Apprise sends it."""

    def escape(self, text: str) -> str:
        return _markup.no_mentions(_markup.no_tags(text))


class Ntfy(Provider):
    rate = Rate(60, 300)
    priorities = ("low", "default", "high", "max")

    def __init__(self, service: Any, options: Mapping[str, str]) -> None:
        if not service.topics:
            raise ValueError("url: it names no valid ntfy topic")
        super().__init__(service, options)
        self.in_bytes, self._shared, self._room = True, False, 4000
        self.limits = Limits(self.rate, 250, self._room, in_bytes=True)
        service.ntfy_json_upstream_size_limit = math.inf  # beyond it, Apprise sends the text as a file
        if options.get("priority", "").lower() == "urgent":
            service.priority = "max"

    def link_lines(self, notification: Notification) -> list[str]:
        """What the URL's own `click` and `actions` displace is written out."""
        url = notification.url if self.options.get("click") else ""
        links = notification.links if self.options.get("actions") else ()
        return super().link_lines(replace(notification, url=url, links=links))

    def amend(self, notification: Notification, request: PreparedRequest) -> None:
        _as_utf8(request)
        if notification.plain:
            return
        if notification.url and len(click := quote(notification.url, safe=string.punctuation)) <= _LONGEST_CLICK:
            request.headers.setdefault("X-Click", click)
        if buttons := [{"action": "view", "label": link.label, "url": link.url} for link in notification.links[:3]]:
            request.headers.setdefault("X-Actions", json.dumps(buttons))


class Mail(Provider):
    def __init__(self, service: Any, options: Mapping[str, str]) -> None:
        if not service.targets:
            raise ValueError("url: it names no valid recipient")
        self.rate = None if is_loopback(service.smtp_host) else Rate(15, 60)
        super().__init__(service, options)
        service.headers.setdefault("Auto-Submitted", "auto-generated")

    def write(self, notification: Notification) -> tuple[str, str]:
        title, body = super().write(notification)
        return _markup.no_encoded_words(title), body


class Robot(Provider):
    """A group robot that reports failure as a number in an answer with status 200. Unknown numbers need an operator."""

    in_bytes = True
    code_key = "errcode"
    busy: tuple[int, ...] = (-1,)
    too_fast: tuple[int, ...] = ()
    penalty: float | None = None
    content: tuple[int, ...] = ()

    def escape(self, text: str) -> str:
        return _markup.no_tags(text)

    def read(self, answer: dict[str, Any], outcome: Outcome) -> Outcome:
        code = answer.get(self.code_key)
        if not code or not isinstance(code, int):
            return outcome
        detail = f"{type(self).__name__} error {code}"
        if isinstance(outcome, Retry):
            return outcome
        if code in self.busy + self.too_fast:
            return Retry(detail, self.penalty if code in self.too_fast else None)
        return Rejected(detail) if code in self.content else Broken(detail)


class WeCom(Robot):
    rate = Rate(10, 60)
    too_fast, penalty = (45009, 45033), 60
    content = (40058, 44004, 45002)


class DingTalk(Robot):
    rate, longest = Rate(10, 60), 16000
    too_fast, penalty = (90030, 130101, 410100), 600
    content = (430101, 430102, 430103, 430104, 460101)

    def amend(self, notification: Notification, request: PreparedRequest) -> None:
        _as_utf8(request)


class Feishu(Robot):
    rate, longest, code_key = Rate(4, 3), 16000, "code"
    too_fast = (11232, 11233)
    content = (9499,)


class Gotify(Provider):
    priorities = (2, 5, 8, 10)


class Pushover(Provider):
    priorities = (-1, 0, 0, 1)  # 1 breaks through quiet hours; 2 would repeat, which is Hushbell's job

    def read(self, answer: dict[str, Any], outcome: Outcome) -> Outcome:
        wrong = [part for part in ("token", "user", "device") if answer.get(part) == "invalid"]
        return Broken(f"{outcome.detail}: the {wrong[0]} is invalid") if wrong else outcome


class Prowl(Provider):
    priorities = (-1, 0, 1, 2)


class Bark(Provider):
    priority_option, priorities = "level", ("passive", "active", "timeSensitive", "timeSensitive")


_BY_SERVICE: dict[str, type[Provider]] = {
    "Bark": Bark,
    "DingTalk": DingTalk,
    "Discord": Discord,
    "Email": Mail,
    "Feishu": Feishu,
    "Gotify": Gotify,
    "Guilded": Discord,
    "Lark": Feishu,
    "Ntfy": Ntfy,
    "Prowl": Prowl,
    "Pushover": Pushover,
    "Slack": Slack,
    "Telegram": Telegram,
    "WeComBot": WeCom,
    **dict.fromkeys(("GoogleChat", "Matrix", "Mattermost", "RocketChat", "Workflows", "Zulip"), Chat),
}


def provider_of(service: Any, options: Mapping[str, str]) -> Provider:
    return _BY_SERVICE.get(type(service).__name__.removeprefix("Notify"), Provider)(service, options)
