"""`hushbell test`."""

import sys
import textwrap
from pathlib import Path

import click

from hushbell import HushbellError, Reason, printable
from hushbell.cli import echo, speech
from hushbell_app.offline.scenario import run_scenario


def _files(path: Path) -> list[Path]:
    found = sorted(p for p in path.rglob("*") if p.suffix.lower() == ".toml") if path.is_dir() else [path]
    if not found:
        raise HushbellError("%(path)s holds no .toml file", path=path)
    return found


def _is_settings(path: Path, others: list[Path]) -> bool:
    """A settings file that scenarios in the same folder name is not a scenario itself."""
    texts = {other: other.read_bytes() for other in others if other.is_file()}
    return b"timeline" not in texts.get(path, b"") and any(path.name.encode() in text for text in texts.values())


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE_OR_DIR...")
def test(paths: tuple[Path, ...]) -> None:
    """Run scenarios on a virtual clock. A failure prints both timelines and the verdicts."""
    files = [file for path in paths for file in _files(path)]
    passed = failed = invalid = 0
    say = speech()
    for file in files:
        try:
            result = run_scenario(file)
        except HushbellError as error:
            if file in paths or not _is_settings(file, files):
                invalid += 1
                echo(Reason("Error: %(cause)s", cause=error), err=True)
            continue
        if result.passed:
            passed += 1
            click.echo(f"{click.style(say(Reason('PASS')), fg='green')} {file}")
        else:
            failed += 1
            click.echo(f"{click.style(say(Reason('FAIL')), fg='red')} {file}: {printable(result.scenario.about)}")
            click.echo(textwrap.indent(result.report(say), "  "))
    counts = {"passed": passed, "failed": failed}
    if invalid:
        echo(Reason("%(passed)s passed, %(failed)s failed, %(invalid)s not valid", **counts, invalid=invalid))
    else:
        echo(Reason("%(passed)s passed, %(failed)s failed", **counts))
    sys.exit(2 if invalid else 1 if failed else 0)
