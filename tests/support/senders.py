"""For the tests of inputs: a sender with a source of its own, on a server that the tests share."""

import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import httpx

from support import eventually, program
from support.server import environment

FORMATS = ("ntfy", "gotify", "apprise", "pagerduty", "uptime-kuma", "mapping", "slack", "discord", "opsgenie")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
NUMBERS = count()


class Sender:
    """A source that no other test uses."""

    def __init__(self, server):
        self.server, self.name = server, f"s{next(NUMBERS)}"
        self.token = f"token-of-{self.name}"

    def post(self, path, method="POST", headers=None, **request):
        signed = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        return self.server.http.request(method, path, headers=signed, **request)

    def alerts(self, **filters):
        return self.server.items("alerts", source=self.name, order="oldest", **filters)

    def events(self):
        return self.server.items("events", source=self.name, order="oldest")

    def told(self, number):
        """Its first notifications."""

        def enough():
            mine = [each for each in self.server.channel.delivered if each["alerts"][0]["source"] == self.name]
            return len(mine) >= number and mine

        return eventually(enough)

    def localise(self, snippet):
        text = snippet.replace("bell.example:9081", f"127.0.0.1:{self.server.ports['ntfy']}")
        text = text.replace("bell.example:2525", f"127.0.0.1:{self.server.ports['mail']}")
        text = text.replace("bell.example:9080", f"127.0.0.1:{self.server.port}").replace("TOKEN", self.token)
        assert "example" not in text and ("ntfy://" not in text or "mode=private" in text)
        return text

    def shell(self, snippet):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        program(snippet.split()[0], path)
        env = environment(self.server.folder, {"PATH": path, "HOME": str(self.server.folder)})
        (self.server.folder / "snap.png").write_bytes(PNG)
        return subprocess.run(
            ["sh", "-c", self.localise(snippet)],
            cwd=self.server.folder,
            env=env,
            capture_output=True,
            text=True,
            timeout=90,
        )


def picked(alert, expected):
    return {name: alert[name] for name in expected}


def anonymous(server, method, path, **request):
    return httpx.request(method, path if "://" in path else server.url + path, trust_env=False, verify=False, **request)
