"""`hushbell init`, which writes the settings that we recommend."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from hushbell import HushbellError, Reason, Refused, hookimpl, parse_duration
from hushbell_plugins._deadline import Processors, settings_paced, settings_within
from hushbell_plugins._speech import echo, speech, term

USUAL_PACE = {"info": 1800.0, "warning": 900.0, "error": 120.0}
QUIET = 600.0
SHORTEST, LONGEST = 10, 86400

_ABOUT = {
    "pace": "How soon you must know. What recovers sooner rings nobody, and what waits goes along with the next ring.\n"
    "Critical alerts, and messages such as a doorbell's, do not wait here.",
    "similar": "The other gates are fitted to that deadline; `hushbell init - --within 5m` prints them for another.",
    "cooldown": "Repeats come ever more rarely. A critical alert that keeps coming back gives one notice of flapping.",
    "common_cause": "Alerts that open together with one `zone` tag are told as one.",
    "dependency": "An alert with a `depends_on` tag waits this long for a report of its parent.",
    "escalation": "An error that nobody takes up escalates only if there is somebody new to tell, as in `escalate_to`.",
    "persist": "A blip is waited out by the pace, so one sample is enough.",
}


def starter_settings(within: float | None = None, say: Callable[[str], str] = str) -> str:
    """The commented file, for a deadline in seconds or with the usual pace. `say` words its comments."""
    processors: Processors = settings_paced(USUAL_PACE) if within is None else settings_within(within)
    lines = files(__package__).joinpath("starter.toml").read_text(encoding="utf-8").splitlines()
    for name, table in processors.items():
        lines += ["", *(f"# {line}" for line in _ABOUT[name].splitlines()), f"[processors.{name}]"]
        lines += _pairs(table)
    return "".join(f"{_worded(line, say)}\n" for line in lines)


def _worded(line: str, say: Callable[[str], str]) -> str:
    """What follows a line's last `# ` is looked up in the catalogue, which has no entry for an example setting."""
    start, mark, comment = line.rpartition("# ")
    return start + mark + say(term(comment)) if mark and comment else line


def _pairs(table: dict[str, Any]) -> list[str]:
    return [
        f"{key} = {{ {', '.join(_pairs(value))} }}" if isinstance(value, dict) else f"{key} = {json.dumps(value)}"
        for key, value in table.items()
    ]


def _deadline(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    try:
        seconds = None if text is None else parse_duration(text)
    except Refused as error:
        raise click.BadParameter(error.reason) from None
    if seconds is not None and not SHORTEST <= seconds <= LONGEST:
        raise click.BadParameter(Reason('expected a deadline from "10s" to "1d", such as "10m"'))
    return seconds and int(seconds)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), envvar="HUSHBELL_CONFIG", help="The same as FILE."
)
@click.option(
    "--within",
    metavar="DURATION",
    callback=_deadline,
    help="Ring as seldom as possible, but tell every problem below critical within this time, such as 10m.",
)
@click.option("--quiet", is_flag=True, help="The same as --within 10m.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def init(file: Path | None, config_path: Path | None, within: float | None, quiet: bool, force: bool) -> None:
    """Write commented settings to FILE (hushbell.toml, or - to print them)."""
    if quiet and within not in (None, QUIET):
        raise click.UsageError(Reason("--quiet means --within 10m; give only one of them"))
    path, text = file or config_path or Path("hushbell.toml"), starter_settings(QUIET if quiet else within, speech())
    if str(path) == "-":
        click.echo(text, nl=False)
        return
    if path.exists() and not force:
        raise HushbellError(Reason("%(path)s exists; give --force to replace it", path=path))
    try:
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise HushbellError(Reason("cannot write %(path)s: %(cause)s", path=path, cause=error.strerror)) from None
    echo(Reason("Wrote %(path)s. Add a channel to it, then run `hushbell check` and `hushbell serve`.", path=path))


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [init]
