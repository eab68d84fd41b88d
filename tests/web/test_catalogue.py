"""The pages' words and their Chinese catalogue stay in step."""

import ast
from importlib.resources import files
from pathlib import Path

from babel.messages.pofile import read_po
from jinja2 import Environment

from support.wording import WORDED

PACKAGES = [Path(str(files(name))) for name in ("hushbell_app", "hushbell_plugins", "hushbell_locales")]
OWN = ("pages.po", "commands.po", "silences.po")


def catalogue(path):
    with path.open(encoding="utf-8") as file:
        return {each.id[0] if each.pluralizable else each.id: each.string for each in read_po(file) if each.id}


def in_templates():
    environment = Environment(extensions=["jinja2.ext.i18n"])
    for template in (path for package in PACKAGES for path in package.rglob("*.html")):
        for _, _, text in environment.extract_translations(template.read_text(encoding="utf-8")):
            yield text if isinstance(text, str) else text[0]


def in_reasons(*folders):
    for module in (path for folder in folders for path in folder.rglob("*.py")):
        for node in ast.walk(ast.parse(module.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in WORDED:
                yield from (each.value for each in node.args[:1] if isinstance(each, ast.Constant))


def test_every_text_is_translated_once_and_none_is_left_over():
    catalogues = {path.name: catalogue(path) for path in (PACKAGES[2] / "translations/zh-CN").iterdir()}
    needed = {*in_templates(), *in_reasons(PACKAGES[0], PACKAGES[1] / "gates/silence")}
    assert needed - {text for each in catalogues.values() for text in each} == set()
    used = {*needed, *in_reasons(*PACKAGES)}
    for name in OWN:
        own = catalogues[name]
        assert own.keys() - used == set()
        # Catalogues are merged, so another wording here would change notifications.
        assert [t for other in catalogues.values() for t in other if own.get(t, other[t]) != other[t]] == []
