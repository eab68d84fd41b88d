"""The command. It writes settings to standard output, and never a secret."""

import os
from pathlib import Path

import click

from hushbell import HushbellError, Reason, hookimpl
from hushbell.cli import Speech, with_speech
from hushbell_plugins.inputs.alertmanager.importer.draft import Secret, variable


@click.group("import")
def import_() -> None:
    """Turn another tool's settings into Hushbell's."""


@import_.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--secrets",
    "folder",
    type=click.Path(path_type=Path),
    default="hushbell-secrets",
    show_default=True,
    help="The folder that gets the channels' addresses and keys, one file each.",
)
@click.option("--env", is_flag=True, help="Refer to environment variables instead, and write no file.")
@with_speech
def alertmanager(file: Path, folder: Path, env: bool, say: Speech) -> None:
    """Print settings that route as the alertmanager.yml FILE does, and list what was not carried over."""
    from hushbell_plugins.inputs.alertmanager.importer import convert

    draft, folder = convert.convert(file), folder.absolute()
    remarks = convert.notes(draft, say)
    if draft.secrets and env:
        names = ", ".join(variable(each.name) for each in draft.secrets)
        remarks.append(say(Reason("Set these variables: %(names)s", names=names)))
    elif draft.secrets:
        _keep(draft.secrets, folder)
        remarks.append(say(Reason("The channels' addresses and keys are in %(folder)s", folder=str(folder))))

    def refer(secret: Secret) -> dict[str, str]:
        return {"env": variable(secret.name)} if env else {"file": str(folder / secret.name)}

    click.echo(convert.as_toml(draft, refer, say))
    click.echo("\n".join(remarks), err=True)


def _keep(secrets: list[Secret], folder: Path) -> None:
    """A file that holds something else is never replaced: running settings may refer to it."""
    contents = {folder / each.name: f"{each.value}\n".encode() for each in secrets}
    try:
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise HushbellError(
                    "%(path)s holds something else; remove it, or give another folder with --secrets", path=path
                )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, content in contents.items():
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as out:
                out.write(content)
    except OSError as error:
        raise HushbellError(
            "cannot write %(path)s: %(cause)s", path=error.filename or folder, cause=error.strerror
        ) from None


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [import_]
