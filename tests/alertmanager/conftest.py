import pytest

from support.server import Server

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
