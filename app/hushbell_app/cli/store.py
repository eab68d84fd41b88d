"""`hushbell backup` and `hushbell restore`."""

from contextlib import closing
from pathlib import Path

import click

from hushbell import HushbellError, Reason, Unavailable
from hushbell.cli import config_option, echo
from hushbell_app.cli.setup import load
from hushbell_app.settings.loading import data_dir_of

data_dir_option = click.option("--data-dir", type=click.Path(path_type=Path), help="The server's data directory.")


def _copied(counts: dict[str, int]) -> str:
    figures = {name: counts[name] for name in ("alerts", "events", "notifications")}
    return Reason("%(alerts)s alerts, %(events)s events and %(notifications)s notifications", **figures)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@config_option
@data_dir_option
def backup(file: Path, config_path: Path | None, data_dir: Path | None) -> None:
    """Copy the store to FILE while the server runs. FILE is a SQLite database, whichever store it is from."""
    from hushbell_app.store.copy import write_file
    from hushbell_app.store.database import open_database

    config = load(config_path)
    if file.exists():
        raise HushbellError("%(path)s exists; a backup replaces nothing", path=file)
    with closing(open_database(config, data_dir or data_dir_of(config))) as source:
        if source.path and not source.path.exists():
            raise HushbellError("there is no store at %(path)s", path=source.path)
        try:
            counts = write_file(source, file)
        except Unavailable as error:
            raise HushbellError("cannot write %(path)s: %(cause)s", path=file, cause=error) from None
        except OSError as error:
            raise HushbellError("cannot write %(path)s: %(cause)s", path=file, cause=error.strerror) from None
    echo(Reason("Wrote %(path)s: %(contents)s.", path=file, contents=_copied(counts)))


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False, exists=True))
@config_option
@data_dir_option
@click.option("--replace", is_flag=True, help="Discard what the store holds.")
def restore(file: Path, config_path: Path | None, data_dir: Path | None, replace: bool) -> None:
    """Fill the store that the settings name from a backup. Stop every server first.

    To move from SQLite to PostgreSQL: back up, set storage.url, and restore.
    """
    from hushbell_app.store.copy import restore_file
    from hushbell_app.store.database import open_database

    config = load(config_path)
    data_dir = data_dir or data_dir_of(config)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(open_database(config, data_dir)) as target:
            counts = restore_file(file, target, data_dir, replace=replace)
    except OSError as error:
        raise HushbellError(
            "cannot use %(path)s: %(cause)s", path=error.filename or data_dir, cause=error.strerror
        ) from None
    echo(Reason("Restored %(contents)s.", contents=_copied(counts)))
    echo(Reason("Every browser is signed out. Earlier sign-in links and calendar addresses no longer work."), err=True)
