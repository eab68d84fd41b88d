"""A fresh virtual environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

from support.server import environment

ROOT = Path(__file__).parents[2]
OUTSIDE = {"PYTHONPATH": "", "PYTEST_ADDOPTS": ""}


def succeed(*command, cwd, env):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Venv:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv" / "bin"
        succeed(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder, env=None)

    def pip(self, *arguments):
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python"]
        return succeed(*pip, *arguments, cwd=self.folder, env=os.environ | OUTSIDE)

    def run(self, name, *arguments, folder="."):
        return succeed(self.bin / name, *arguments, cwd=self.folder / folder, env=environment(self.folder, OUTSIDE))

    def install_the_wheel(self, *others):
        self.pip("wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
        [wheel] = (self.folder / "dist").glob("hushbell-*.whl")
        self.pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel, *others)
