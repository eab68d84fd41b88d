"""Keeps senders' text from mentioning people, or passing for markup, where a provider would read them in it.

A zero-width space breaks the syntax and leaves the text looking as it did.
"""

import re

_GAP = "\u200b"
_ADDRESS = r"https?://[^\s<>\[\]()*`|@\\]+"
_MARKDOWN = re.compile(rf"({_ADDRESS})|[\\*_~`|\[\]<>]|(?<!\S)(?:-(?=#)|#(?=#*\s))")


def no_mentions(text: str) -> str:
    """For `@name`. Mail addresses stay whole."""
    return re.sub(r"(?<![A-Za-z0-9])@(?=\S)", f"@{_GAP}", text)


def no_tags(text: str) -> str:
    """For `<at user_id="all">`, `<@id>`, `<a href>` and `[label](address)`."""
    return re.sub(r"<(?=[^\s\d=])|\](?=\()", rf"\g<0>{_GAP}", text)


def no_markdown(text: str) -> str:
    """Also breaks every `@`, since Discord finds `@everyone` inside a word. Web addresses stay clickable."""
    return no_at_signs(_MARKDOWN.sub(lambda found: found[1] or f"\\{found[0]}", text))


def no_at_signs(text: str) -> str:
    return text.replace("@", f"@{_GAP}")


def no_encoded_words(text: str) -> str:
    """A mail reader would decode `=?utf-8?q?...?=` in a subject."""
    return text.replace("=?", f"={_GAP}?")
