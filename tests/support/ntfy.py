"""The real ntfy server, on loopback."""

import json
import os
import secrets
import subprocess

from support import free_port
from support.installed import Daemon, installed


class NtfyServer(Daemon):
    """`settings` are those of its `server.yml`, with underscores; `None` leaves one out."""

    def __init__(self, folder, **settings):
        self._program, self.host = installed("ntfy-2.21.0", "ntfy"), f"127.0.0.1:{free_port()}"
        usual = {
            "listen_http": self.host,
            "base_url": f"http://{self.host}",
            "cache_file": str(folder / "cache.db"),
            "attachment_cache_dir": str(folder / "files"),
            "visitor_request_limit_burst": 100_000,
        }
        self._config = folder / "server.yml"
        chosen = {name.replace("_", "-"): value for name, value in (usual | settings).items() if value is not None}
        self._config.write_text(json.dumps(chosen))
        super().__init__([self._program, "serve", "--config", self._config], folder, usual["base_url"], "/v1/health")

    def topic(self):
        return Topic(self, f"t{secrets.token_hex(6)}")

    def add_user(self, name, password):
        """An administrator, on a server with an `auth_file`. Returns a token of theirs."""
        command = [self._program, "user", "--config", self._config, "add", "--role=admin", name]
        subprocess.run(command, env=os.environ | {"NTFY_PASSWORD": password}, check=True, capture_output=True)
        return self.http.post("/v1/account/token", auth=(name, password)).json()["token"]


class Topic:
    """`url` is for a channel's settings."""

    def __init__(self, server, name):
        self.server, self.name, self.url = server, name, f"ntfy://{server.host}/{name}"

    @property
    def messages(self):
        """All that was published, edits included."""
        answer = self.server.http.get(f"/{self.name}/json", params={"poll": 1}).raise_for_status()
        return [json.loads(line) for line in answer.content.splitlines()]

    @property
    def posts(self):
        """What a phone shows: the last message of each sequence."""
        return list({message.get("sequence_id", message["id"]): message for message in self.messages}.values())

    @property
    def rings(self):
        """The messages whose priority makes a sound."""
        return [message for message in self.messages if message.get("priority", 3) >= 3]
