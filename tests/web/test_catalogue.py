"""The pages' words and their Chinese catalogue stay in step."""

from importlib.resources import files

from babel.messages.pofile import read_po
from jinja2 import Environment

from hushbell_app.web import links, silences


def catalogue(path):
    with path.open(encoding="utf-8") as file:
        return {each.id[0] if each.pluralizable else each.id: each.string for each in read_po(file) if each.id}


def test_every_text_is_translated_once_and_none_is_left_over():
    used = {*links._LABELS.values(), silences.SAY_WHAT}
    environment = Environment(extensions=["jinja2.ext.i18n"])
    for template in files("hushbell_app.web").joinpath("templates").iterdir():
        found = environment.extract_translations(template.read_text(encoding="utf-8"))
        used |= {text if isinstance(text, str) else text[0] for _, _, text in found}
    catalogues = {path.name: catalogue(path) for path in (files("hushbell_locales") / "translations/zh-CN").iterdir()}
    own = catalogues.pop("pages.po")
    assert used - own.keys() - catalogues["notifications.po"].keys() == set()
    assert own.keys() - used == set()
    # Catalogues are merged, so another wording here would change notifications.
    assert [text for other in catalogues.values() for text in other if own.get(text, other[text]) != other[text]] == []
