"""`hushbell init`, which writes the settings that we recommend."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import click

from hushbell import HushbellError, Reason, Refused, format_duration, parse_duration
from hushbell.cli import echo, speech

USUAL, SHORTEST, LONGEST = 600, 10, 86400


def starter_settings(within: float = USUAL, say: Callable[[str], str] = str) -> str:
    """Return the commented file, for a deadline in seconds. `say` words its comments."""
    text = files(__package__).joinpath("starter.toml").read_text(encoding="utf-8")
    lines = text.replace(f'within = "{format_duration(USUAL)}"', f'within = "{format_duration(within)}"').splitlines()
    return "".join(f"{_worded(line, say)}\n" for line in lines)


def _worded(line: str, say: Callable[[str], str]) -> str:
    """What follows a line's last `# ` is looked up in the catalogue, which has no entry for an example setting."""
    start, mark, comment = line.rpartition("# ")
    return start + mark + say(Reason.of(comment)) if mark and comment else line


def _deadline(context: click.Context, option: click.Parameter, text: str) -> float:
    try:
        seconds = parse_duration(text)
    except Refused as error:
        raise click.BadParameter(error.reason) from None
    if not SHORTEST <= seconds <= LONGEST:
        raise click.BadParameter(Reason('expected a deadline from "10s" to "1d", such as "10m"'))
    return int(seconds)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), envvar="HUSHBELL_CONFIG", help="The same as FILE."
)
@click.option(
    "--within",
    metavar="DURATION",
    default=format_duration(USUAL),
    show_default=True,
    callback=_deadline,
    help="Ring as seldom as possible, but tell every problem below critical within this time, such as 10m.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def init(file: Path | None, config_path: Path | None, within: float, force: bool) -> None:
    """Write commented settings to FILE (hushbell.toml, or - to print them)."""
    path, text = file or config_path or Path("hushbell.toml"), starter_settings(within, speech())
    if str(path) == "-":
        click.echo(text, nl=False)
        return
    if path.exists() and not force:
        raise HushbellError("%(path)s exists; give --force to replace it", path=path)
    try:
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise HushbellError("cannot write %(path)s: %(cause)s", path=path, cause=error.strerror) from None
    echo(Reason("Wrote %(path)s. Next: `hushbell add channel`, `hushbell add source` and `hushbell serve`.", path=path))
