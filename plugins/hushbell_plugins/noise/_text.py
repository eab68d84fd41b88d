"""How alike two texts are. Every step takes time in proportion to their length."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

Words = tuple[str, ...]

REPLACED = 0.8  # the most that two texts can score if a word was replaced or moved, known to us or not

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"  # Chinese and Japanese, compared by character
_ENGLISH = """
    no not non never none nothing cannot without unable t true false yes on off up down
    ok okay success successful successfully unsuccessful unsuccessfully succeeded complete completed incomplete done
    finished passed partial partially fail fails failed failing failure failures error errors exception fatal critical
    warning warnings abort aborted cancelled canceled skipped delayed interrupted crashed killed panic timeout timed
    start started stop stopped paused resumed restarted open opened closed locked unlocked enabled disabled
    online offline connected disconnected reachable unreachable available unavailable healthy unhealthy degraded
    valid invalid accepted allowed granted denied refused rejected blocked lost missing found expired corrupt corrupted
    restored recovered resolved cleared full empty high low above below
"""
_CHINESE = """
    不 未 无 無 没 沒 非 否 成功 失败 失敗 完成 部分 错误 錯誤 异常 異常 正常 故障 严重 警告 中止 终止 中断 取消
    跳过 延迟 超时 崩溃 启动 开始 停止 暂停 重启 打开 开启 关闭 启用 禁用 在线 上线 离线 掉线 断开 允许 通过 拒绝
    丢失 过期 损坏 恢复 解除 已满 过高 过低
"""
_OUTCOMES = frozenset([*_ENGLISH.split(), *_CHINESE.split(), "=0", "=1xx", "=2xx", "=3xx", "=4xx", "=5xx"])

_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s?day|nesday|rsday|urday)?"
_UNIT = rf"[kmgt]i?b|bytes?|b|[mnμu]?s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|[ap]m|st|nd|rd|th|{_MONTH}"
_NUMERAL = "[零〇一二两三四五六七八九十百千万]"
_END = rf"(?![^\W_{_UNSPACED}])"
_TOKEN = re.compile(
    rf"""
      (?:(?<![a-z])(?:status(?:[ _]?code)?|http(?:/[\d.]{{1,3}})?)|状态码)[ :="]{{0,3}}(?P<status>[1-5])\d\d(?![\da-z])
    | (?P<zero>(?:(?<![a-z])(?:code|status|exit|rc|errors|failures)|退出码|返回码|错误码)[ :=]{{0,3}}
      (?=0(?![\da-z]|[.:]\d)))
    | (?P<range>[1-5]xx{_END})
    | (?P<none>0(?=[ ](?:errors|failures)\b))
    | [\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}} | [\da-f]{{2}}(?::[\da-f]{{2}}){{5}}
    | (?:{_DAY},?[ ])?(?:{_MONTH}[ ]{{1,2}})?\d++(?:[ ]?(?:(?:{_UNIT}){_END}|毫秒|分钟|小时|[年月日时点分秒天])|{_END})
    | \x1b\[[\d;]*+m
    | 第{_NUMERAL}*+ | [上下]午 | (?:星期|周)[一二三四五六日天]
    | (?P<word>{"|".join(_CHINESE.split())} | [^\W_{_UNSPACED}]++ | [^\x00-\x7f\s] | [<>] | !=)
    """,
    re.VERBOSE,
)
_HEX = re.compile(r"(?:0x)?[\da-f]+")
_LETTERS = re.compile(r"\D+")
_DIGITS = re.compile(r"\d+")


@lru_cache(maxsize=256)
def words(text: str) -> Words:
    """What a text says, without its numbers, ids, times, punctuation and letter case."""
    return tuple(_read(unicodedata.normalize("NFKC", text).casefold()))


def _read(text: str) -> Iterator[str]:
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "word":
            yield from _without_id(token[0])
        elif token.lastgroup == "status":
            yield f"={token['status']}xx"
        elif token.lastgroup == "range":
            yield f"={token[0]}"
        elif token.lastgroup:
            yield "=0"
            yield from _LETTERS.findall(token[0].strip(" :="))


def _without_id(word: str) -> list[str]:
    if word.isalpha():
        return [] if len(word) >= 8 and _HEX.fullmatch(word) else [word]
    if not word.isalnum():
        return [] if word != "!=" and unicodedata.category(word[0])[0] in "PC" else [word]
    if _HEX.fullmatch(word):
        return []
    letters = _LETTERS.findall(word)
    if len(letters) == 1 and (word.startswith(letters[0]) or (len(letters[0]) > 2 and word.endswith(letters[0]))):
        return letters  # sda1 is not sdb1, nor 3cats 3dogs
    is_name = len(_DIGITS.findall(word)) == 1  # s3bucket is not ec2instance
    return [each for each in letters if (is_name and len(each) > 5) or (len(each) > 3 and each in _OUTCOMES)]


def likeness(one: Words, other: Words) -> float:
    """The share of the longer text's words that both have; 0 if their outcome words differ."""
    if one == other:
        return 1.0
    if _outcomes(one) != _outcomes(other):
        return 0.0
    shorter, longer = sorted((one, other), key=len)
    rest = iter(longer)
    if all(word in rest for word in shorter):
        return len(shorter) / len(longer)
    return REPLACED * (Counter(one) & Counter(other)).total() / len(longer)


def _outcomes(text: Words) -> list[str]:
    return [word for word in text if word in _OUTCOMES]
