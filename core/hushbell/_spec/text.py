"""Small operations on text."""

import re
from collections.abc import Iterable
from pathlib import Path

from hushbell._spec.reason import SettingsError

MAX_FILE = 16 * 2**20
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]+[0-~]|[78=>MDEc])")
# A password may hold / ? and #. After a web address's host, though, a colon and digits are its port.
_LOGIN = re.compile(
    r"""://(?:[^\s/?#"<>]{1,500}@|(?:(?<!http://)(?<!https://)|(?![^\s/:]{0,100}:\d{1,5}[/?#]))"""
    r"""[^\s/?#"<>@:\[]{0,100}:[^\s"<>@]{1,300}@(?:[^\s/?#"<>]{1,300}@)?)"""
)
_PASSWORD = re.compile(r"""([?&](?:[\w-]{0,30}pass(?:word|wd|phrase)|pass|pwd)=)[^\s&#"'\]]+""", re.IGNORECASE)
_TOKEN = re.compile(
    r"([?&](?:[\w-]{0,30}(?:secret|token|credentials?|authorization|cookie|(?:api|access|private|routing).?key)|auth)="
    r"""|[?&]key=(?=[\w-]{20}))[^\s&#"'\]]+""",
    re.IGNORECASE,
)
_PASSWORD_NAME = re.compile(r"(?:pass(?:word|wd|phrase)|api.?key)$", re.IGNORECASE)


def mask_numbers(text: str) -> str:
    """The text with each number as `#`, for asking whether two texts differ in more than their numbers."""
    return _NUMBER.sub("#", text)


def without_colours(text: str) -> str:
    """The text without the escape sequences that a script meant for a terminal."""
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def without_logins(text: str, instead: str = "", *, tokens: bool = False) -> str:
    """The text without the logins and passwords in its addresses. `tokens` go too, though a link may need one."""
    if "://" not in text:
        return text
    clean = _PASSWORD.sub(r"\1***", _LOGIN.sub(f"://{instead}", text))
    clean = _TOKEN.sub(r"\1***", clean) if tokens else clean
    return text if clean == text else clean  # a Reason stays one


def without_passwords(tags: dict[str, str]) -> dict[str, str]:
    """Return the tags with `***` for those named as a password or an API key. A short value, such as `false`, stays."""
    if "pass" not in (names := " ".join(tags).lower()) and "key" not in names:
        return tags
    return {name: "***" if len(text) > 5 and _PASSWORD_NAME.search(name) else text for name, text in tags.items()}


def gist(title: str, body: str) -> str:
    return mask_numbers(f"{title}\n{body}")


def read_text(path: Path) -> str:
    """Read a file that the settings name. Raises `SettingsError`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE + 1)
        if len(text) > MAX_FILE:
            raise SettingsError("%(path)s: over the limit of 16 MiB", path=path)
        return text
    except OSError as error:
        raise SettingsError("cannot read %(path)s: %(cause)s", path=path, cause=error.strerror) from None
    except UnicodeError:
        raise SettingsError("%(path)s is not UTF-8 text; save it as UTF-8", path=path) from None


def language_key(tag: str) -> str:
    return tag.lower().replace("_", "-")


def nearest_language(tag: str, among: Iterable[str]) -> str | None:
    """Return the language that serves a tag: `zh` and `zh-Hans` get `zh-CN`, and `en-GB` gets `en`."""
    wanted = language_key(tag)
    related = [each for each in among if language_key(each).partition("-")[0] == wanted.partition("-")[0]]
    return min(related, key=lambda each: language_key(each) != wanted, default=None)
