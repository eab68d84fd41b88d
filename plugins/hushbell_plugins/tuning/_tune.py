"""`hushbell tune`."""

import gzip
import sys
import tempfile
import zlib
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import click

from hushbell import Reason, Refused, parse_duration, printable
from hushbell.cli import Client, Speech, json_option, print_json, with_client, with_speech
from hushbell_plugins.tuning._report import print_findings, sentence, warnings
from hushbell_plugins.tuning._study import present_tables, study
from hushbell_plugins.tuning._times import moment
from hushbell_plugins.tuning._workers import in_parallel

if TYPE_CHECKING:
    from hushbell.replay import HistoryLine

MOST_LINES = 1_000_000
_SHORTEST, _LONGEST = 10, 3600


def read_history(stream: IO[bytes]) -> list["HistoryLine"]:
    from hushbell.replay import read_lines

    lines = list(islice(read_lines(stream), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise Refused("over the limit of %(count)s lines; take a shorter period", count=f"{MOST_LINES:,}")
    return lines


def _from_file(path: Path) -> list["HistoryLine"]:
    if str(path) == "-":
        return read_history(sys.stdin.buffer)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return read_history(cast(IO[bytes], file))
    except (OSError, EOFError, zlib.error) as error:
        raise Refused(
            "cannot read %(path)s: %(cause)s", path=path, cause=getattr(error, "strerror", None) or error
        ) from None


@with_client
def _from_server(client: Client, since: str) -> list["HistoryLine"]:
    with tempfile.TemporaryFile() as file:
        file.writelines(client.stream("/api/v1/export", since=moment("--since", since)))
        file.seek(0)
        return read_history(file)


def _deadline(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    try:
        seconds = None if text is None else int(parse_duration(text))
    except Refused as error:
        raise click.BadParameter(error.reason) from None
    if seconds is not None and not _SHORTEST <= seconds <= _LONGEST:
        raise click.BadParameter(Reason('expected a deadline from "10s" to "1h"'))
    return seconds


@click.command()
@click.argument("history", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option("--since", help="Of the server's history: from this time, or this long ago.  [default: 30d]")
@click.option("--within", metavar="DURATION", callback=_deadline, help="Give the settings for this deadline.")
@json_option
@with_speech
def tune(
    say: Speech, history: Path | None, since: str | None, within: int | None, as_json: bool, **server: Any
) -> None:
    """Replay your history at five deadlines, and propose settings that ring less. It changes nothing.

    HISTORY is an export or other JSON Lines, perhaps as .gz, or - for standard input. Without it, the server's is used.
    """
    if history and since:
        raise click.UsageError(Reason("--since is for the server's history; a file is replayed whole"))
    tables = present_tables(server["config_path"])
    lines = _from_file(history) if history else _from_server(since=since or "30d", **server)
    with in_parallel(lines, server["config_path"], say) as run:
        findings = study(run, tables, within=within)
    if not tables:
        findings["warnings"].append(
            Reason("no settings were found, so the defaults count as the present ones; see --config")
        )
    for warning in warnings(findings):
        click.echo(printable(say(warning)), err=True)
    if as_json:
        print_json(findings | {"sentence": say(sentence(findings))})
    else:
        print_findings(findings, say)


# The options that find a server, which is looked for only if no file is given.
tune.params += reversed(vars(_from_server)["__click_params__"])
