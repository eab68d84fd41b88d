"""How a command changes the settings: through the server if one runs on them, and else in the file."""

import functools
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushbell import Unavailable
from hushbell_app.settings.files import find_settings
from hushbell_app.terminal.client import Client, with_client
from hushbell_app.terminal.nearby import data_dir_of
from hushbell_app.terminal.options import Command

if TYPE_CHECKING:
    from hushbell import Change


class LocalSettings:
    """A settings file on which no server runs."""

    def __init__(self, config_path: Path | None, data_dir: Path | None) -> None:
        self.path = find_settings(config_path) or Path("hushbell.toml")
        self._data_dir = data_dir or (data_dir_of(self.path) if self.path.exists() else Path("hushbell-data"))

    def change(self, change: "Change") -> None:
        """Edit the file, and check it whole."""
        from hushbell_app.editing.file import Editor
        from hushbell_app.settings.loading import load_config

        Editor(self.path, self._data_dir, lambda tables: load_config(self.path, tables=tables)).change(change)

    def test_channel(self, name: str) -> dict[str, Any]:
        """Send a test, and return whether it was `sent`, with the `detail`."""
        import msgspec

        from hushbell import Notification, Sent
        from hushbell_app.offline.simulation import Simulation
        from hushbell_app.runtime.senders import send
        from hushbell_app.settings.loading import load_config

        config = load_config(self.path)
        test = Simulation(config, time.time(), lambda sent: None).act("test_channel", {"name": name})["notification"]
        outcome = send(config.channels[name], msgspec.json.decode(test, type=Notification))
        return {"channel": name, "sent": isinstance(outcome, Sent), "detail": config.redact(outcome.detail)}


def with_server_or_file(command: Command) -> Command:
    """Like `with_client`, but if no server runs on the settings, the first argument is their `LocalSettings`."""

    def answering(client: Client) -> Client:
        client.call("GET", "/api/v1/channels")
        return client

    @functools.wraps(with_client(functools.wraps(command)(lambda *_, **__: None)))
    def chosen(url: str | None, token: str | None, config_path: Path | None, data_dir: Path | None, **rest: Any) -> Any:
        path, target = find_settings(config_path), None
        try:
            if url or path is None or path.exists():
                target = with_client(answering)(url=url, token=token, config_path=path, data_dir=data_dir)
        except Unavailable:
            if url:
                raise
        return command(target or LocalSettings(path, data_dir), **rest)

    return chosen
