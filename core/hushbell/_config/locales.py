"""Templates and translations, read once from the plugins' folders and the operator's."""

from collections.abc import Callable, MutableMapping, Sequence
from functools import cache, lru_cache, reduce
from io import BytesIO, StringIO
from pathlib import Path
from types import CodeType
from typing import Any

from babel.core import UnknownLocaleError
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po
from babel.support import NullTranslations, Translations
from jinja2 import BytecodeCache, DictLoader, Environment, TemplateSyntaxError
from jinja2.bccache import Bucket
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hushbell._spec.event import Event
from hushbell._spec.reason import Reason, SettingsError, worded
from hushbell._spec.settings import Settings
from hushbell._spec.text import language_key, nearest_language, read_text

_GLOBALS = ("gettext", "ngettext", "pgettext", "npgettext", "namespace", "range", "dict", "joiner", "cycler")


@lru_cache(maxsize=64)
def _compiled(path: Path, text: str) -> Translations:
    try:
        catalog = read_po(StringIO(text), abort_invalid=True)
        catalog.charset = "utf-8"
        for message, errors in catalog.check():
            raise ValueError(f"{message.id!r}: {errors[0]}")
        write_mo(buffer := BytesIO(), catalog)
        return Translations(BytesIO(buffer.getvalue()))
    except (PoFileError, ValueError, UnknownLocaleError) as error:
        raise SettingsError("%(path)s is not a valid catalogue: %(cause)s", path=path, cause=error) from None


class Locales:
    """The templates and catalogues of several folders.

    A folder has `templates/NAME.j2`, `templates/LANGUAGE/NAME.j2` and `translations/LANGUAGE/*.po`. Later wins.
    """

    def __init__(self, folders: Sequence[Path], settings: Settings) -> None:
        self._templates: dict[str, str] = {}
        self._catalogues: dict[str, list[Path]] = {"en": []}
        self._environments: dict[str, Environment] = {}
        self._translations = cache(self._merged)
        self.languages = ["en"]
        self.folders = [*folders, *filter(None, [settings.locales])]
        for folder in folders:
            self._read(folder, check=False)
        if settings.locales is not None:
            if not any((settings.locales / part).is_dir() for part in ("templates", "translations")):
                raise SettingsError(
                    "locales: %(locales)s has neither templates/ nor translations/", locales=settings.locales
                )
            self._read(settings.locales, check=True)
        wanted = {f"channels.{name}.language": channel.language for name, channel in settings.channels.items()}
        for place, language in {"language": settings.language, **wanted}.items():
            if language is not None and self.nearest(language) is None:
                figures = {"place": place, "language": language, "languages": ", ".join(self.languages)}
                raise SettingsError('%(place)s: no translation for "%(language)s"; there are %(languages)s', **figures)
            self.environment(language or settings.language)

    def nearest(self, tag: str) -> str | None:
        """Return the language here that serves a tag."""
        return nearest_language(tag, self.languages)

    def word(self, text: str, tag: str) -> str:
        """A `Reason` in a language."""
        return worded(text, self.translations(tag).gettext) if isinstance(text, Reason) else text

    def spoken(self, event: Event) -> Event:
        """An event that Hushbell wrote, with its `Reason`s as plain text in every language."""
        others = {
            tag: {"title": self.word(event.title, tag), "body": self.word(event.body, tag)}
            for tag in self.languages[1:]
        }
        return event.replace(
            title=str(event.title), body=str(event.body), translations={**others, **event.translations}
        )

    def translations(self, tag: str) -> NullTranslations:
        return self._translations(self.nearest(tag) or "en")

    def _merged(self, language: str) -> Translations:
        merged, parts = Translations(), [_compiled(p, read_text(p)) for p in self._catalogues[language_key(language)]]
        merged.plural = parts[0].plural if parts else merged.plural
        return reduce(Translations.merge, parts, merged)

    def environment(self, tag: str) -> Environment:
        if tag not in self._environments:
            prefix = language_key(self.nearest(tag) or "en")
            parts = ((name.partition("/"), text) for name, text in self._templates.items())
            own = {name: text for (folder, _, name), text in parts if language_key(folder) == prefix}
            environment = self._environments[tag] = _environment(self._templates | own)
            environment.install_gettext_translations(self.translations(tag), newstyle=True)  # type: ignore[attr-defined]
            environment.globals = {name: environment.globals[name] for name in _GLOBALS}
            environment.translate = lru_cache(maxsize=1024, typed=True)(self.translations(tag).gettext)
            environment.globals["_"] = environment.globals["gettext"]
        return self._environments[tag]

    def has(self, template: str) -> bool:
        return template in self._templates

    def _read(self, folder: Path, *, check: bool) -> None:
        for path in sorted((folder / "templates").rglob("[!.]*.j2")):
            text = self._templates[path.relative_to(folder / "templates").as_posix()] = read_text(path)
            try:
                if check:
                    _environment({}).parse(text)
            except TemplateSyntaxError as error:
                raise SettingsError(
                    "%(path)s, line %(lineno)s: %(cause)s", path=path, lineno=error.lineno, cause=error.message
                ) from None
        for path in sorted((folder / "translations").glob("*/[!.]*.po")):
            if language_key(path.parent.name) not in self._catalogues:
                self.languages.append(path.parent.name.replace("_", "-"))
            self._catalogues.setdefault(language_key(path.parent.name), []).append(path)
            if check:
                _compiled(path, read_text(path))


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, with its usual look-ups made direct, since they are most of a notification's cost."""

    translate: Callable[[str], str]

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Read a key before an attribute, so that `tags.items` is the tag of that name."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)

    def call(self, context: Context, obj: Any, /, *arguments: Any, **figures: Any) -> Any:
        if obj is self.globals.get("gettext") and len(arguments) == 1:
            return self.translate(arguments[0]) % figures
        if type(obj) is Macro and not figures:
            return obj(context.eval_ctx, *arguments)
        return super().call(context, obj, *arguments, **figures)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        return {**self.globals, **(d or {})}


class CompiledTemplates(BytecodeCache):
    """Templates compiled in this process, so that a reload or a second replay compiles only what has changed."""

    def __init__(self) -> None:
        self._code: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


_COMPILED = CompiledTemplates()


def _environment(templates: dict[str, str]) -> _Sandbox:
    return _Sandbox(
        loader=DictLoader(templates),
        extensions=["jinja2.ext.i18n"],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        cache_size=-1,
        bytecode_cache=_COMPILED,
    )
