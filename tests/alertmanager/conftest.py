import subprocess

import pytest

from support import program
from support.server import Server, environment

SETTINGS = """
[channels.ops]
type = "console"

[channels.dba]
type = "console"

[groups]
default = ["ops"]

[[rules]]
match = { tags = { team = "db" } }
channels = ["dba"]

[sources.edge]
token = "edge-token"
"""


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for all these tests, each of which uses alert names of its own."""
    running = Server(tmp_path_factory.mktemp("alertmanager") / "server", SETTINGS)
    try:
        yield running.start()
    finally:
        running.kill()
        running.http.close()


@pytest.fixture
def daemon(tmp_path):
    """Call it with a command to run until the test ends."""
    started = []

    def start(*command):
        with (tmp_path / f"daemon-{len(started)}.log").open("wb") as log:
            arguments = [str(each) for each in command]
            started.append(subprocess.Popen(arguments, cwd=tmp_path, env=environment(tmp_path), stdout=log, stderr=log))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def amtool(tmp_path):
    """Call it with a server's address and arguments. It returns what amtool printed."""

    def call(url, *arguments, stdin=None, fails=False):
        command = [program("amtool"), *([f"--alertmanager.url={url}"] if url else []), *map(str, arguments)]
        env = environment(tmp_path, {"HOME": str(tmp_path)})
        done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, timeout=60)
        assert (done.returncode != 0) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return call
