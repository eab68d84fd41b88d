"""How commands find a server on the same machine."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from hushbell._spec.reason import SettingsError
from hushbell_app.settings.files import find_settings, read_toml

DEFAULT_URL = "http://127.0.0.1:9080"


def _pointers() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser()) / "hushbell" / "servers"


def _pointer(data_dir: Path) -> Path:
    return _pointers() / hashlib.sha256(bytes(data_dir.absolute())).hexdigest()[:16]


def announce(data_dir: Path, url: str, token_file: Path) -> None:
    """Failing here, as with no home folder or a full disk, only means that commands need flags."""
    with suppress(OSError, RuntimeError):
        found = {"url": url, "token_file": token_file.name, "pid": os.getpid()}
        (data_dir / "server.json").write_text(json.dumps(found), encoding="utf-8")
        _pointers().mkdir(parents=True, exist_ok=True)
        _pointer(data_dir).write_text(str(data_dir.absolute()), encoding="utf-8")


def withdraw(data_dir: Path) -> None:
    with suppress(OSError, RuntimeError):
        (data_dir / "server.json").unlink()
        _pointer(data_dir).unlink()


def data_dir_of(config_path: Path | None) -> Path:
    """Reads no more of the settings than this, because their secrets may not be set in this shell."""
    path = find_settings(config_path)
    storage = read_toml(path).get("storage") if path else None
    named = os.environ.get("HUSHBELL_STORAGE__DATA_DIR") or (isinstance(storage, dict) and storage.get("data_dir"))
    return (path.parent if path else Path()) / Path(named if isinstance(named, str) else "hushbell-data").expanduser()


def find_server(config_path: Path | None, data_dir: Path | None) -> tuple[str, str | None]:
    """The address and the token of the server that is named or runs here, or else of this user's latest."""
    try:
        places = [data_dir or data_dir_of(config_path)]
    except SettingsError:  # a server in the usual place still runs on the file as it was, and can say what is wrong
        places = [(find_settings(config_path) or Path()).parent / "hushbell-data"]
        if not (places[0] / "server.json").exists():
            raise
    with suppress(OSError, RuntimeError):
        if not (data_dir or config_path or os.environ.get("HUSHBELL_CONFIG")):
            newest_first = sorted(_pointers().iterdir(), key=lambda pointer: -pointer.stat().st_mtime)
            places += [Path(pointer.read_text(encoding="utf-8")) for pointer in newest_first]
    for place in places:
        with suppress(OSError, ValueError, KeyError):
            found = json.loads((place / "server.json").read_text(encoding="utf-8"))
            if place is not places[0]:
                os.kill(found["pid"], 0)  # sends nothing, and raises if the process is gone
            return found["url"], (place / found["token_file"]).read_text(encoding="utf-8-sig").strip()
    return DEFAULT_URL, None
