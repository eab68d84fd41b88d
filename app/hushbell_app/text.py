"""Text at the edges of the process: from a sender's bytes, and to a terminal."""

import codecs
import re

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE)
_NO_CHARSETS = ("punycode", "unicode-escape", "raw-unicode-escape")
_SUPERSETS = {"utf-8": "utf-8-sig", "gb2312": "gb18030", "gbk": "gb18030"}  # senders name the one and use the other
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def charset_of(content_type: str, otherwise: str = "utf-8-sig") -> str:
    """The charset that a Content-Type declares, for `bytes.decode(charset, "replace")`, if Python knows it as one."""
    declared = _CHARSET.search(content_type)
    if not declared:
        return "utf-8-sig" if otherwise == "utf-8" else otherwise
    try:
        name = codecs.lookup(declared[1]).name
        b" ".decode(name, "replace")  # which Python's codecs for other things, such as hex, refuse
    except (LookupError, ValueError):
        return otherwise
    return otherwise if name in _NO_CHARSETS else _SUPERSETS.get(name, name)


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey. Line feeds and tabs stay."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
