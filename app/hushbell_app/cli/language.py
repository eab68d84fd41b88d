"""The language of the running command, and the API's fixed words as texts that it can translate."""

from collections.abc import Iterable, Sequence

import click

from hushbell import Reason, printable
from hushbell._config.speech import usual_speech
from hushbell.cli import Speech, print_table, with_speech

__all__ = ["Speech", "echo", "echo_table", "speech", "term", "with_speech"]

_NOTHING = Reason("Nothing to show.")

_WORDS = {
    each.message: each
    for each in (
        *(Reason("passed"), Reason("held"), Reason("merged"), Reason("dropped"), Reason("recorded"), Reason("refused")),
        *(Reason("info"), Reason("warning"), Reason("error"), Reason("critical"), Reason("recovery")),
        *(Reason("sending"), Reason("retrying"), Reason("sent"), Reason("replaced"), Reason("retry"), Reason("broken")),
        *(Reason("rejected"), Reason("resolved"), Reason("expired"), Reason("acknowledged"), Reason("escalated")),
        *(Reason("announced"), Reason("released"), Reason("waiting"), Reason("skipped"), Reason("fallback")),
        *(Reason("asked"), Reason("answered"), Reason("summaries"), Reason("marked"), Reason("note")),
        *(Reason("unacknowledged"), Reason("enriched"), Reason("open")),
        *(Reason("ok"), Reason("down"), Reason("limited")),
    )
}


def term(word: str) -> str:
    """One of the API's fixed words, such as a verdict, as a `Reason` if it is a known one."""
    return _WORDS.get(word, word)


def speech() -> Speech:
    """For a command that has no `--language`."""
    context = click.get_current_context(silent=True)
    return usual_speech(context.params.get("config_path") if context else None)


def echo(text: str, *, err: bool = False) -> None:
    click.echo(printable(speech()(text)), err=err)


def echo_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = _NOTHING) -> None:
    say = speech()
    worded = ([say(cell) if isinstance(cell, Reason) else cell for cell in row] for row in rows)
    print_table(say.each(*columns), worded, empty=say(empty))
