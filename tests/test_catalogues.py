"""Every reason, error and help text in the source has its Chinese."""

import ast
import re
from pathlib import Path

import click
import pytest
from pydantic_core._pydantic_core import list_all_errors

from hushbell import Reason, Refused, Severity, unknown_name
from hushbell._config.config import Config
from hushbell._spec.reason import pack, unpack
from hushbell_app.cli import hushbell
from hushbell_app.cli.help import CLICK_MESSAGES
from support.wording import WORDED

ROOT = Path(__file__).parents[1]
SOURCES = sorted(path for folder in ("core", "plugins", "channels", "app") for path in (ROOT / folder).rglob("*.py"))
LOCALES = Config({}, ROOT).locales
# Answers in the format of another product.
IN_ENGLISH = ["invalid url format", "invalid uuid format", "not found", "this is Hushbell, which has no ntfy version"]
FOR_PROGRAMMERS = ("TypeError", "AssertionError", "AttributeError", "RuntimeError", "NotImplementedError")
# How many errors of a file stay in English. They are never shown, or only in the account of a plugin's mistake.
PLAIN_ERRORS = {
    "channels/hushbell_channels/apprise/_wire.py": 1,
    "core/hushbell/_alerts/context.py": 2,
    "core/hushbell/_delivery/text.py": 1,
    "core/hushbell/_state/codec.py": 1,
    "plugins/hushbell_plugins/enrich/_calls.py": 1,
    "core/hushbell/_spec/reason.py": 1,
    "core/hushbell/_state/plugin_state.py": 2,
    "core/hushbell/_state/storable_events.py": 2,
    "app/hushbell_app/store/reading.py": 2,
    "app/hushbell_app/kit/router.py": 1,
}
# The kinds of pydantic's mistakes that settings and requests can have.
MISTAKES = """
    missing extra_forbidden model_type model_attributes_type dict_type list_type tuple_type set_type frozen_set_type
    string_type string_unicode string_too_short string_too_long string_pattern_mismatch too_short too_long
    bool_type bool_parsing int_type int_parsing int_parsing_size int_from_float float_type float_parsing finite_number
    greater_than greater_than_equal less_than less_than_equal literal_error enum
    date_type date_parsing date_from_datetime_parsing date_from_datetime_inexact
"""


def takes_a_message(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) in WORDED


def messages(source):
    for node in ast.walk(ast.parse(source)):
        if takes_a_message(node) and node.args:
            assert not isinstance(node.args[0], ast.JoinedStr), f"line {node.lineno}: an f-string cannot be translated"
            if isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def untranslated(texts):
    known = LOCALES.translations("zh-CN")._catalog
    return sorted(text for text in set(texts) if text not in known)


def test_every_reason_has_its_chinese():
    found = [text for path in SOURCES for text in messages(path.read_text(encoding="utf-8"))]
    assert len(found) > 200
    assert untranslated([*found, *map(str, Severity)]) == IN_ENGLISH


def help_texts(command):
    ctx = click.Context(command)
    paragraphs = (command.help or "").split("\n\n")
    options = [each.help for each in command.get_params(ctx) if getattr(each, "help", None)]
    yield from (" ".join(text.split()) for text in (*paragraphs, *options) if text)
    for name in command.list_commands(ctx) if isinstance(command, click.Group) else ():
        yield from help_texts(command.get_command(ctx, name))


def test_every_help_text_has_its_chinese():
    found = [*help_texts(hushbell), "Options", "Commands", "required"]
    assert len(found) > 200
    assert untranslated([*(text.replace("%", "%%") for text in found), *CLICK_MESSAGES]) == []


def is_english(node):
    if takes_a_message(node):
        return False
    if isinstance(node, ast.JoinedStr):
        return is_english(
            ast.Constant("".join(each.value if isinstance(each, ast.Constant) else "0" for each in node.values))
        )
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and bool(re.search(r"[A-Za-z]{2}[:;,]? \S|\S [a-z]{2}", node.value))
    return any(map(is_english, ast.iter_child_nodes(node)))


def plain_errors(source):
    """The errors that are raised with English that is not a `Reason`."""
    for node in ast.walk(ast.parse(source)):
        error = node.exc if isinstance(node, ast.Raise) else None
        if isinstance(error, ast.Call) and is_english(error) and not ast.unparse(error.func).endswith(FOR_PROGRAMMERS):
            yield ast.unparse(error)


def test_every_error_is_raised_with_a_reason():
    found = {
        path.relative_to(ROOT).as_posix(): errors
        for path in SOURCES
        if (errors := list(plain_errors(path.read_text(encoding="utf-8"))))
    }
    assert {path: errors for path, errors in found.items() if len(errors) != PLAIN_ERRORS.get(path)} == {}
    assert PLAIN_ERRORS.keys() <= found.keys()


def test_the_states_that_commands_show_have_their_chinese():
    of_sources = ["ok", "quiet", "never", "unwatched", "failing", "calendar out of date"]
    assert untranslated(["active", "pending", "ended", *of_sources, "gap", "backfilled", "unrecoverable"]) == []


def test_pydantics_messages_have_their_chinese():
    templates = {each["type"]: each["message_template_python"] for each in list_all_errors()}
    assert untranslated(re.sub(r"{(\w+)}", r"%(\1)s", templates[kind]) for kind in MISTAKES.split()) == []


def test_every_text_of_a_notification_has_its_chinese():
    environment = LOCALES.environment("en")
    sources = [environment.loader.get_source(environment, name)[0] for name in environment.list_templates()]
    found = [message for source in sources for *_, message in environment.extract_translations(source)]
    fixed = filter(None, (each[0] if isinstance(each, tuple) else each for each in found))
    assert untranslated(fixed) == []


def test_a_translation_keeps_the_figures():
    for message, text in LOCALES.translations("zh-CN")._catalog.items():
        if message and isinstance(message, str):
            assert set(re.findall(r"%\((\w+)\)", text)) <= set(re.findall(r"%\((\w+)\)", message)), message


def test_the_check_finds_what_is_missing():
    assert untranslated(messages('Reason("no channel"); Refused("nobody wrote this")')) == ["nobody wrote this"]
    assert untranslated(help_texts(click.Command("x", help="Nobody\n  wrote this."))) == ["Nobody wrote this."]
    source = 'raise ValueError(f"no {x}"); raise Refused("no such thing"); raise TypeError("not a list")'
    assert list(plain_errors(source)) == ["ValueError(f'no {x}')"]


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


@pytest.mark.parametrize(
    ("error", "english", "chinese"),
    [
        (Refused("alert %(id)s is not held", id="a%1"), "alert a%1 is not held", None),
        (Refused("100% of %(this)s"), "100% of %(this)s", "100% of %(this)s"),
        (Refused(""), "", ""),
        (Refused("no", 2), "('no', 2)", "('no', 2)"),
        (
            Refused(unknown_name(Reason("channel"), "phon", ["mail", "phone"], "to")),
            'to: unknown channel "phon"; did you mean "phone"?',
            None,
        ),
    ],
)
def test_an_error_takes_plain_text_or_a_message_with_figures(error, english, chinese):
    worded = LOCALES.word(unpack(pack(error.reason)), "zh-CN")
    assert str(error) == error.reason == english
    assert worded == chinese if chinese is not None else not worded.isascii()
