"""Every reason in the source has its Chinese."""

import ast
import re
from pathlib import Path

import pytest

from hushbell import Reason, Severity
from hushbell._config.config import Config
from hushbell._spec.reason import pack, unpack

ROOT = Path(__file__).parents[1]
SOURCES = sorted(path for folder in ("core", "plugins", "channels", "app") for path in (ROOT / folder).rglob("*.py"))
LOCALES = Config({}, ROOT).locales


def messages(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Reason" and node.args:
            assert not isinstance(node.args[0], ast.JoinedStr), f"line {node.lineno}: an f-string cannot be translated"
            if isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def untranslated(texts):
    known = LOCALES.translations("zh-CN")._catalog
    return sorted(text for text in set(texts) if text not in known)


def test_every_reason_has_its_chinese():
    found = [text for path in SOURCES for text in messages(path.read_text(encoding="utf-8"))]
    assert len(found) > 200
    assert untranslated([*found, *map(str, Severity)]) == []


def test_every_text_of_a_notification_has_its_chinese():
    environment = LOCALES.environment("en")
    sources = [environment.loader.get_source(environment, name)[0] for name in environment.list_templates()]
    found = [message for source in sources for *_, message in environment.extract_translations(source)]
    assert untranslated(each if isinstance(each, str) else each[0] for each in found) == []


def test_a_translation_keeps_the_figures():
    for message, text in LOCALES.translations("zh-CN")._catalog.items():
        if message and isinstance(message, str):
            assert set(re.findall(r"%\((\w+)\)", text)) <= set(re.findall(r"%\((\w+)\)", message)), message


def test_the_check_finds_what_is_missing():
    assert untranslated(messages('Reason("no channel"); Reason("nobody wrote this")')) == ["nobody wrote this"]


@pytest.mark.parametrize(
    ("reason", "english", "chinese"),
    [
        (
            Reason("its severity has risen to %(severity)s", severity=Severity.ERROR),
            "its severity has risen to error",
            "级别已升至错误",
        ),
        (Reason("rejected: %(detail)s", detail="100% %(x)s"), "rejected: 100% %(x)s", "被拒收：100% %(x)s"),
        ("a plain reason", "a plain reason", "a plain reason"),
    ],
)
def test_a_reason_is_english_text_that_can_be_stored_and_worded(reason, english, chinese):
    assert reason == english
    assert LOCALES.word(unpack(pack(reason)), "zh-CN") == chinese
