"""For the tests of inputs: the docs' snippets, and a Mosquitto on loopback."""

import getpass
import json
import os
import re
import socket
import subprocess
from pathlib import Path

from support import eventually, free_port, program

DOCS = Path(__file__).parents[2] / "docs"


def snippets(page, heading, language):
    """The code blocks under one heading of a docs page."""
    text = (DOCS / page).read_text(encoding="utf-8")
    [section] = [part for part in re.split(r"^#+ ", text, flags=re.MULTILINE) if part.startswith(f"{heading}\n")]
    found = re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} under {heading}"
    return found


def review(step, number, camera, objects=(), audio=(), severity="alert", before=None):
    """A message on `frigate/reviews`."""
    detections = [f"1767600000.{n}-x" for n in range(len(objects))]
    data = {"detections": detections, "objects": objects, "sub_labels": [], "zones": [], "audio": audio}
    after = {"id": number, "camera": camera, "severity": severity, "end_time": None, "data": data}
    return json.dumps({"type": step, "before": after | {"severity": before or severity}, "after": after})


class Mosquitto:
    """It keeps sessions and retained messages across its restarts."""

    def __init__(self, folder, more="allow_anonymous true"):
        self.program = program("mosquitto", os.environ["PATH"] + ":/usr/sbin")
        self.port, self.process, self.settings = free_port(), None, folder / "mosquitto.conf"
        self.log_file = folder / "mosquitto.log"
        self.settings.write_text(
            f"listener {self.port} 127.0.0.1\n{more}\nuser {getpass.getuser()}\n"
            f"persistence true\npersistence_location {folder}/\nlog_type all\nlog_dest stderr\n"
        )

    def start(self):
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen([self.program, "-c", self.settings], stderr=log)
        eventually(self._listens)
        return self

    def _listens(self):
        assert self.process.poll() is None, self.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @property
    def log(self):
        return self.log_file.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def publish(self, topic, *payloads, retain=False, **options):
        from paho.mqtt.publish import multiple

        multiple([(topic, payload, 1, retain) for payload in payloads], "127.0.0.1", self.port, **options)
