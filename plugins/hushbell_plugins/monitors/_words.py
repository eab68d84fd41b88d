"""Cutting a line into words, each with the roles that the languages' word lists give it."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from hushbell import SettingsError

LONGEST_LINE = 500

_HAN = "\u3400-\u9fff"
_PIECE = re.compile(
    rf"""(?P<address>https?://[^\s<>()\[\]"|,{_HAN}]+(?<![.:;!]))
    |(?P<han>[{_HAN}]+)
    |(?P<word>(?:(?<![a-zA-Z0-9/<\[])/)?[^\W_{_HAN}]+(?:(?:[-.@/_+']|:(?=\d))[^\W_{_HAN}]+)*%?)
    |(?P<arrow>[-=]+>|[→⇒➡➜])
    |(?P<stop>[][(){{}}:,;|.!。、【】「」《》•·–—]|(?<!\S)-+(?!\S))
    |(?P<quote>["“”'`])
    |(?P<ask>\?)
    |(?P<compare>[<>=≥≤°])
    |(?P<sign>[^\w\s\x00-\x7f])""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_READING = re.compile(
    r"""\d[\d.]*%|(?:\d+(?:\.\d+)?(?:[nuµm]?s|min|[mhdwcvx]|[kmgt]i?b(?:ps|/s)?|st|nd|rd|th|[ap]m))+|\d+/\d+
    |\d{4}[-/.]\d\d?[-/.]\d\d?(?:t[\d:.+z-]+)?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d+(?::\d\d)+[\d.+z:-]*(?:[ap]m)?
    |[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}""",
    re.VERBOSE,
)
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_ERROR_CODE = re.compile(r"E(?:CONN|HOST|NET|NOT|TIMED|AI_|PIPE|PROTO)[A-Z]*")
_BEFORE_A_READING = frozenset(("is", "was", "details", "compare", "above", "below", "calendar", "vague", "opens"))
_AFTER_A_READING = frozenset(("units", "compare", "calendar"))
_NONE = frozenset[str]()
NAMING = frozenset(("nouns", "parts", "numbered"))  # the roles of a word that a name may follow


@dataclass(slots=True)
class Word:
    """A word or a phrase in lower case. One with no `roles` is a name. `clause` counts the stops before it."""

    text: str
    roles: frozenset[str]
    clause: int = 0
    quoted: bool = False
    capitals: bool = False


class Words:
    """The word lists of every language, from `words/*.toml` in the folders of locales."""

    def __init__(self, files: Sequence[Path]) -> None:
        roles: dict[str, set[str]] = defaultdict(set)
        self.about: dict[str, set[str]] = defaultdict(set)
        self.ends_only: dict[str, set[str]] = defaultdict(set)
        for path in files:
            for table, name, word in _entries(path):
                if table == "ends_only":
                    for good in _listed(name):
                        self.ends_only[good].add(word)
                else:
                    (roles if table == "roles" else self.about)[word].add(name)
        self.roles = {word: frozenset(names) for word, names in roles.items()}
        self._starts = {word.split()[0] for word in roles if " " in word}
        han = sorted((word for word in roles if re.match(f"[{_HAN}]", word)), key=len, reverse=True)
        self._han = re.compile(f"({'|'.join(map(re.escape, han)) or '$^'})")

    def split(self, line: str) -> list[Word]:
        """Return a line's words. Readings, such as times and percentages, have the role `reading`."""
        found: list[Word] = []
        clause, quoted = 0, False
        for piece in _PIECE.finditer(unicodedata.normalize("NFKC", line[:LONGEST_LINE]).replace("’", "'")):
            kind, text = piece.lastgroup or "", piece[0]
            if kind == "word":
                found += self._word(text, clause, quoted)
            elif kind == "stop":
                clause += not quoted
            elif kind == "quote":
                quoted = not quoted
            elif kind == "han":
                found += [Word(t, self.roles.get(t, _NONE), clause, quoted) for t in self._han.split(text) if t]
            elif kind == "address":
                found.append(Word(text.partition("//")[2].rstrip("/").casefold(), _NONE, clause, quoted))
            elif kind != "sign" or text in self.roles:
                found.append(Word(text, self.roles.get(text, _NONE) | {kind}, clause, quoted))
        return _with_names(_with_readings(self._with_phrases(found)))

    def _word(self, text: str, clause: int, quoted: bool) -> list[Word]:
        low = text.casefold()
        if roles := self.roles.get(low):
            return [Word(low, roles, clause, quoted, text.isupper())]
        if low.isalpha():
            return [Word(low, frozenset(["details"]) if _ERROR_CODE.fullmatch(text) else _NONE, clause, quoted)]
        if _READING.fullmatch(low):
            return [Word(low, frozenset(["reading"]), clause, quoted)]
        head, *rest = re.split("[:@]", text, maxsplit=1)
        if rest and head.isupper() and head.casefold() in self.roles:  # FIRING:2, FAILURE@nas
            return [word for part in (head, *rest) if not part.isdigit() for word in self._word(part, clause, quoted)]
        if text.isupper() and "_" in text and all(part in self.roles for part in low.split("_")):  # MONITOR_DOWN
            return [Word(part, self.roles[part], clause, quoted, True) for part in low.split("_")]
        return [Word(low, _NONE, clause, quoted)]

    def _with_phrases(self, words: list[Word]) -> list[Word]:
        joined, at = [], 0
        while at < len(words):
            word, length = words[at], 1
            for size in (4, 3, 2) if word.text in self._starts else ():
                some = words[at : at + size]
                text = " ".join(each.text for each in some)
                if text in self.roles and some[-1].clause == word.clause:
                    word, length = Word(text, self.roles[text], word.clause, word.quoted, word.capitals), len(some)
                    break
            joined.append(word)
            at += length
        return joined


def _with_readings(words: list[Word]) -> list[Word]:
    """Tell the numbers that are readings from those that are names, as in "VM 100"."""
    nothing = Word("", _NONE, -1)
    for before, word, after in zip([nothing, *words], words, [*words[1:], nothing], strict=False):
        if not word.roles and _NUMBER.fullmatch(word.text):
            follows = before.clause == word.clause
            unit = (
                after.clause == word.clause and after.roles & _AFTER_A_READING and after.text not in _NOT_AFTER_A_NAME
            )
            said_of = after.clause == word.clause and follows and after.roles & {"is", "bad", "good", "ends"}
            is_code = not follows and (
                word.text in _STATUS_CODES or (len(word.text) > 3 and after.clause != word.clause)
            )
            measured = "." in word.text or word.text == "0" or is_code
            counted = after.text in _NOT_AFTER_A_NAME and not (follows and before.roles <= {"fillers", *NAMING})
            if unit or counted or before.roles & _BEFORE_A_READING or (measured and not said_of):
                word.roles = frozenset(["reading"])
                if unit or counted:
                    after.roles = frozenset(["reading"]) if "compare" not in after.roles else after.roles
        elif "calendar" in word.roles and any(_is_of_a_date(each) for each in (before, after)):
            word.roles = frozenset(["reading", "calendar"])
        elif "units" in word.roles and "reading" in before.roles:
            word.roles = frozenset(["reading"])
    return words


def _with_names(words: list[Word]) -> list[Word]:
    """Take the roles from words that are part of a name here, as in "back door", "pump A" and "port 1/2"."""
    nothing = Word("", frozenset(["stop"]), -1)
    states = sum(bool(word.roles & {"bad", "mild", "good", "ends"}) for word in words)
    for neighbours, word in zip(zip([nothing, *words], [*words[1:], nothing], strict=False), words, strict=False):
        before, after = (each if each.clause == word.clause else nothing for each in neighbours)
        if "adjectives" in word.roles:
            named = not after.roles and "is" not in before.roles and states > ("is" not in word.roles)
        elif "parts" in word.roles:
            named = not before.roles and after is not nothing
        elif "reading" in word.roles:
            numbered = "numbered" in before.roles and word.text[0].isdigit() and word.text[-1] != "%"
            named = numbered or bool(_ORDINAL.fullmatch(word.text) and after.roles <= {"numbered"})
        else:
            named = word.text == "a" and word.capitals and before.roles <= NAMING
        if named:
            word.roles = _NONE
    return words


_NOT_AFTER_A_NAME = ("failed", "of", "out", "errors", "failures")
_STATUS_CODES = frozenset(map(str, (200, 201, 204, 301, 302, 400, 401, 403, 404, 408, 429, 500, 502, 503, 504)))


def _is_of_a_date(word: Word) -> bool:
    return bool(word.roles & {"reading", "calendar"}) or word.text.isdigit()


def _listed(text: str) -> list[str]:
    return [" ".join(word.casefold().split()) for word in re.split("[,，]", text) if word.strip()]


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each word of a file with its table and its list's name."""
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for table in ("roles", "about", "ends_only"):
            for name, text in tables.get(table, {}).items():
                yield from ((table, name, word) for word in _listed(text))
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise SettingsError("%(path)s is not a word list: %(cause)s", path=path, cause=error) from None


@lru_cache(maxsize=4)
def _read(files: tuple[tuple[Path, float], ...]) -> Words:
    return Words([path for path, _ in files])


def words_in(folders: Sequence[Path]) -> Words:
    """Return the word lists in the folders of locales. They are read again only if a file has changed."""
    files = [path for folder in folders for path in sorted(folder.glob("words/[!.]*.toml"))]
    return _read(tuple((path, path.stat().st_mtime) for path in files))
