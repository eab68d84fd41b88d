"""The built-in masks: what changes between two reports of one fault becomes `#`, and names stay.

Each pattern can start only at the edge of a token, and its repeats are possessive or bounded, so time is linear.
"""

import re
from collections.abc import Callable

_EDGE = r"(?<![A-Za-z\d])"
_END = r"(?![A-Za-z\d])"
_HEX = "[0-9a-fA-F]"
_DIGIT = re.compile(r"\d")
_SLASH = re.compile(r"[/\\]+")
# A word that only carries a number, as sda1, GPU0 and S3UploadFailed do, unlike a random id.
_NAME = re.compile(
    r"(?:[A-Z]?[a-z]{2,}+(?>(?:[A-Z][a-z]++)*)|[A-Z]{3,}+)\d++|[A-Za-z]{1,8}+\d{1,3}+(?>(?:[A-Z][a-z]{2,}+)+)", re.ASCII
)
_ALL_HEX = re.compile(f"{_HEX}+")
_LONG_NUMBER = re.compile(r"\d{4}")
_DIGITS = re.compile(r"\d+")

_LABEL = r"(?:[A-Za-z\d-]++\.(?=[A-Za-z\d]))"
# Two labels are a host only with a common ending, since app.py is none.
_HOST = rf"(?:(?>{_LABEL}{{2,}})[a-z]{{2,8}}+|{_LABEL}(?:com|net|org|io|dev|cn|de|lan|local))(?![A-Za-z\d_(-])"
_DAY = "Mon|Tues?|Wed(?:nes)?|Thu(?:rs?)?|Fri|Sat(?:ur)?|Sun"
_MONTH = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    "|(?:Nov|Dec)(?:ember)?"
)
_CALENDAR = rf"(?:(?:{_DAY})(?:day)?|{_MONTH})\b"
_ZONE = "UTC|GMT|[ECMP][SD]T|[CEW]ES?T|BST|[JKI]ST|AE[SD]T"
_UNIT = (
    "[kmgtp]i?b(?:it|ps|/s)?|b|bytes?|[mnuµ]?s|(?:milli|micro|nano)?sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|days?"
    "|weeks?|months?|years?|[ap]m"
)
_CHINESE_UNIT = "毫秒|秒钟?|分钟?|个?小时|时|点|天|日|号|周|个?月|年|字节"
_CHINESE_NUMBER = "[零〇一二两三四五六七八九十百千万亿半]"


def _path(found: re.Match[str]) -> str:
    """A path without a digit is a name. One with digits is known by where it starts and ends."""
    if not _DIGIT.search(found[0]):
        return found[0]
    _, first, second, *_, last = _SLASH.split(found[0])
    return f"/{first}/{second}/…/{last}"


def _if_digit(found: re.Match[str]) -> str:
    return "#" if _DIGIT.search(found[0]) else found[0]


def _if_numbers(found: re.Match[str]) -> str:
    return "#" if len(_DIGITS.findall(found[0])) > 1 else found[0]


def _generated(found: re.Match[str]) -> str:
    return "0" if _LONG_NUMBER.search(found[0]) else found[0]


def _word(found: re.Match[str]) -> str:
    word, start = found[0], found.start()
    prefixed = start > 0 and found.string[start - 1] in "-_"
    if not prefixed and _NAME.fullmatch(word) and not _ALL_HEX.fullmatch(word):
        return _DIGITS.sub("#", word)
    return "#"


# An id becomes 0 at first, so that the path or the host name around it still holds a digit.
_RULES: list[tuple[str, str, str | Callable[[re.Match[str]], str]]] = [
    ("colours", r"\x1b\[[\d;]{0,30}m", ""),
    ("spaces", r"\s{2,}+|[^\S ]", " "),
    ("UUIDs", rf"{_EDGE}{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}{_END}", "0"),
    ("generated names", r"(?<![A-Za-z\d_~-])(?>(?:[A-Za-z\d_~-]|(?<=\d)\.(?=\d)){48,})", _generated),
    ("hex ids", rf"{_EDGE}{_HEX}{{8,}}+{_END}", "0"),
    ("request lines", r"(?<=[A-Z]{3} )/\S*+(?= HTTP/\d)", "/#"),
    ("MAC and IPv6", rf"{_EDGE}{_HEX}{{1,4}}+(?:::?{_HEX}{{1,4}}+){{2,19}}{_END}", _if_digit),
    ("temporary files", r"(?<![\w/])(?:/var)?/tmp/[A-Za-z\d_./-]++", "/tmp/#"),
    ("paths", r"(?<![A-Za-z\d_/\\])(?>(?:[/\\]{1,2}+[A-Za-z\d_.@%+~#-]++){4,})", _path),
    ("queries", r"(?<=[\w/])\?[\w.%-]{1,64}+=[\w.%+=&:,/~-]*+", "?#"),
    # A host's name alone is often what the alert is about. With a port, beside an IP address or as a peer, it is not.
    ("addresses", rf"(?<![A-Za-z\d_.-]){_HOST}(?=:\d| ?[(\[]\d{{1,3}}\.\d)", "#"),
    ("peers", rf"(?:(?<=\brhost=)|(?<=\bpeer=)|(?<=\bclient=)|(?<=\d \()){_HOST}", "#"),
    ("generated hosts", rf"(?<![A-Za-z\d_./\\-]){_HOST}", _if_numbers),
    ("mail addresses", rf"(?<![A-Za-z\d_.+-])[A-Za-z\d_.+-]++@{_HOST}", "#"),
    ("users", r"(?:(?<=\bfor user )[\w.-]++|(?<=\b[Uu]ser )[\w.-]++(?= from ))", "#"),
    ("words with digits", rf"{_EDGE}[A-Za-z]*+\d[A-Za-z\d]*+", _word),
    ("pod suffixes", rf"(?<=#)-[b-df-hj-np-tv-xz]{{5}}{_END}", ""),
    ("dates", rf"{_EDGE}(?:{_CALENDAR}[,.]? ?){{1,2}}(?=#)|(?<=#)[ /-](?:{_CALENDAR}|(?:{_ZONE})\b)", "#"),
    ("Chinese dates", "(?:星期|周)[一二三四五六日天]|(?:[上中下]午|凌晨|早上|晚上|[今昨前]天)(?= ?#)", "#"),
    ("Chinese numbers", rf"(?<!{_CHINESE_NUMBER}){_CHINESE_NUMBER}++(?={_CHINESE_UNIT}|[次个条台])", "#"),
    ("units", rf"# ?(?:(?i:{_UNIT}){_END}|[万亿]|{_CHINESE_UNIT})", "#"),
    ("plurals", r"(?<=# )([a-z]{2,}[a-hj-rtv-z])s\b", r"\1"),
    ("signs", r"(?<![A-Za-z#])[-+<~](?=#)", ""),
    ("runs", r"#(?>(?:[-+_.:/,@ ，、]{0,3}+#|_[a-z]_#| ?\(#?\))+)", "#"),
    ("lists of ids", rf"{_EDGE}([A-Za-z]{{1,20}}+[-_]?#)(?>(?:,? \1)+)", r"\1"),
]
_PASSES = [(re.compile(pattern).sub, replacement) for _, pattern, replacement in _RULES]


def mask(text: str) -> str:
    for substitute, replacement in _PASSES:
        text = substitute(replacement, text)
    return text
