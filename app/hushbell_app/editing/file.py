"""The settings file on disk: one change at a time, checked whole, with its secrets beside it and a way back."""

import errno
import fcntl
import hashlib
import json
import os
import re
import stat
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import reduce
from itertools import count
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from hushbell._config.config import Config
from hushbell._spec.reason import Packed, Reason, Refused, SettingsError, pack, unpack
from hushbell_app.editing.text import GONE, Place, Tables, as_lines, differences, rewritten
from hushbell_app.editing.variables import refuse_overridden
from hushbell_app.settings.files import read_toml
from hushbell_app.spec.settings_file import Change, Unwritable

_BOM = "\ufeff"
_UNDO = ".undo"
_CANNOT_RENAME = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS)


class Editor:
    """`check` builds the settings from tables, or raises. Secrets go to `data_dir` if the file's folder is closed."""

    def __init__(self, path: Path, data_dir: Path, check: Callable[[Tables], Config]) -> None:
        self.path, self._check = path.absolute(), check
        beside = self.path.parent / f"{path.stem}-secrets"
        open_to_us = os.access(beside if beside.exists() else beside.parent, os.W_OK)
        self._secrets = beside if open_to_us else data_dir.absolute() / beside.name

    def change(self, change: Change) -> Config:
        """Make a change, and return the new settings."""
        with self._locked():
            while True:  # again, if someone saves the file meanwhile
                before = self._read()
                start = before.removeprefix(_BOM) if before and before.strip() else change.start
                old = tomllib.loads(start)
                new = edited(old, change)
                refuse_overridden(old, new)
                made: list[Path] = []
                try:
                    tables = _each_secret(new, lambda place, secret: self._keep(place, secret, made))  # noqa: B023
                    text = rewritten(start, tables)
                    if text is None:
                        raise unwritable(old, new, Reason("%(path)s is laid out in an unusual way", path=self.path))
                    config = self._check(tomllib.loads(text))
                    if self._write(before, _BOM * (before or "").startswith(_BOM) + text, change.what):
                        made.clear()
                        return config
                except OSError as error:
                    cause = Reason("cannot write %(path)s: %(cause)s", path=self.path, cause=error.strerror)
                    raise unwritable(old, new, cause) from None
                finally:
                    for path in made:
                        path.unlink()

    @property
    def last(self) -> tuple[str, str] | None:
        """The last change's id and description, if the file is as that left it."""
        with suppress(OSError, ValueError, SettingsError):
            kept = json.loads((self._secrets / _UNDO).read_bytes())
            if kept["id"] == _digest(self._read()):
                return kept["id"], unpack(kept["what"])
        return None

    def undo(self, id: str) -> tuple[str, Config]:
        """Put back the text from before a change, if that is the last. Return what it was, and the settings."""
        with self._locked():
            if not (last := self.last) or last[0] != id:
                raise Refused("The settings have changed since, so this cannot be undone.")
            before = json.loads((self._secrets / _UNDO).read_bytes())["before"]
            config = self._check(tomllib.loads(before.removeprefix(_BOM)))
            undone = self._read() or ""
            _replace(self.path.resolve(), before)
            self._forget(undone, before)
            (self._secrets / _UNDO).unlink()
            return last[1], config

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep out other changes, also those of other processes."""
        try:
            folder = os.open(self.path.resolve().parent, os.O_RDONLY)
        except OSError as error:
            raise Refused("cannot write %(path)s: %(cause)s", path=self.path, cause=error.strerror) from None
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def _read(self) -> str | None:
        if not self.path.exists():
            return None
        read_toml(self.path)  # for its messages about a file that cannot be used
        return self.path.read_bytes().decode()

    def _keep(self, place: Place, secret: SecretStr, made: list[Path]) -> Tables:
        """Write a secret to a new file, so that the old one is there for an undo. Return the reference to it."""
        self._make_folder()
        stem = re.sub(r"[^\w-]", "_", "-".join(map(str, place)))[:120]
        paths = (self._secrets / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))
        made.append(path := next(each for each in paths if not each.exists()))
        _create(path, secret.get_secret_value() + "\n", like=self._secrets, mode=0o600)
        return {"file": str(path.relative_to(self.path.parent) if path.is_relative_to(self.path.parent) else path)}

    def _forget(self, gone: str, kept: str) -> None:
        """Delete the secrets that only a text names which not even an undo can bring back."""
        for path in self._secrets.iterdir():
            named = re.compile(rf"{re.escape(path.parent.name)}/{re.escape(path.name)}(?![\w-])")
            if named.search(gone) and not named.search(kept):
                path.unlink()

    def _make_folder(self) -> None:
        if not self._secrets.exists():
            self._secrets.mkdir(0o700, parents=True)
            with suppress(OSError):  # after sudo, the server must still be able to read it
                os.chown(self._secrets, self.path.stat().st_uid, self.path.stat().st_gid)

    def _write(self, before: str | None, after: str, what: str) -> bool:
        """Write the file, unless it is no longer as it was read."""
        if before is not None and not os.access(self.path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        self._make_folder()
        if self._read() != before:
            return False
        if after != before:
            undo, earlier = self._secrets / _UNDO, ""
            with suppress(OSError, ValueError):
                earlier = json.loads(undo.read_bytes())["before"]
            kept: dict[str, Packed] = {"id": _digest(after), "what": pack(what), "before": before or ""}
            _replace(undo, json.dumps(kept))
            _replace(self.path.resolve(), after)
            self._forget(earlier, f"{before}\n{after}")
        return True


def edited(tables: Tables, change: Change) -> Tables:
    change.edit(new := deepcopy(tables))
    return new


def unwritable(old: Tables, new: Tables, cause: str) -> Unwritable:
    """Return the error that gives the lines to write by hand. In them, each secret is a variable."""
    named = _each_secret(new, lambda place, _: {"env": re.sub(r"\W", "_", "_".join(map(str, place[1:]))).upper()})
    changes = [_whole(named, place, value) for place, value in differences(old, named)]
    gone = [".".join(map(str, place)) for place, value in changes if value is GONE]
    return Unwritable(cause, "\n".join(as_lines(*each) for each in changes if each[1] is not GONE), gone)


def _whole(tables: Any, place: Place, value: Any) -> tuple[Place, Any]:
    """Widen a change of one name in a list to that list."""
    if isinstance(place[-1], int) and not (value is GONE or isinstance(value, dict)):
        return place[:-1], reduce(getitem, place[:-1], tables)
    return place, value


def _each_secret(value: Any, replace: Callable[[Place, SecretStr], Tables], place: Place = ()) -> Any:
    if isinstance(value, dict):
        return {key: _each_secret(each, replace, (*place, key)) for key, each in value.items()}
    return replace(place, value) if isinstance(value, SecretStr) else value


def _digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()[:16]


def _create(path: Path, text: str, *, like: Path, mode: int) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        os.fchmod(file.fileno(), mode)
        with suppress(OSError):
            os.fchown(file.fileno(), like.stat().st_uid, like.stat().st_gid)
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def _replace(path: Path, text: str) -> None:
    """Replace a file in one step. One that is mounted alone into a container can only be written in place."""
    draft, like = path.with_name(f".{path.name}.new"), path if path.exists() else path.parent
    try:
        _create(draft, text, like=like, mode=stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        if error.errno not in _CANNOT_RENAME:
            raise
        with path.open("r+b") as file:
            file.write(text.encode())
            file.truncate()
            os.fsync(file.fileno())
