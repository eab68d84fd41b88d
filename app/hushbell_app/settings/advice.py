"""What `hushbell check` and the log point out in settings that are valid."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from hushbell import Reason, Settings
from hushbell._config.config import Config
from hushbell._plugins import order
from hushbell._plugins.guard import answer_or
from hushbell._spec.event import OWN_SOURCE
from hushbell._spec.match import Match
from hushbell._spec.options import found_in, suggest
from hushbell._spec.reason import placed
from hushbell_app.settings.listeners import tokens_in


def advice_on(config: Config) -> list[str]:
    """List what is worth saying, with what channels, processors and directories add."""
    said: list[str] = [
        Reason("%(place)s is a secret: rules can match it, but alerts show only a stand-in", place=place)
        for place in config.hidden_tags
    ]
    for name, texts in config.declared("advice", list | tuple).items():
        said += [placed(f"channels.{name}", text) for text in texts]
    said += _tokens_that_name_files(config)
    said += _unlisted_sources(config.settings, config.registry.named("inputs"))
    for each in config.processors:
        if each.phase is not None and each.phase != order.phase_of(each):
            figures = {"processor": each.name, "phase": each.phase, "hint": suggest(str(each.phase), order.PHASES)}
            said.append(Reason('processor "%(processor)s" has the unknown phase "%(phase)s"%(hint)s', **figures))
        said += answer_or([], each.advice, config.settings, check=list)
    return said + [line for directory in config.directories for line in directory.advice()]


def _tokens_that_name_files(config: Config) -> Iterator[str]:
    """Point out each token that is a file's name, which means that `{ file = ... }` was forgotten."""
    advice = Reason('the token is the name of a file; to read it from there, write { file = "PATH" }')
    for place, token in tokens_in(config):
        with suppress(OSError):  # too long for a name
            if (config.folder / token.get_secret_value()).is_file():
                yield placed(place, advice)


def _unlisted_sources(settings: Settings, inputs: Collection[str]) -> Iterator[str]:
    """Point out the matches that name a source which the settings lack, as after a rename.

    Inputs and other tables, such as a mapping's, give events sources of their own.
    """
    tables = [each for _, part in settings if isinstance(part, dict) for each in part.items()]
    known = {OWN_SOURCE, "default", *inputs, *(n for name, t in tables for n in (name, getattr(t, "source", None)))}
    for place, match in found_in(settings, Match) if settings.sources else ():
        for name in sorted(match.source.names - known) if match.source else ():
            hint = suggest(name, settings.sources)
            yield Reason(
                '%(place)s.source: the settings have no source "%(name)s"%(hint)s', place=place, name=name, hint=hint
            )
