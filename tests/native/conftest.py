import pytest

from channels.conftest import loopback_only  # noqa: F401
from support.native import Listening
from support.ntfy import NtfyServer
from support.synapse import Synapse


@pytest.fixture(scope="session")
def ntfy(tmp_path_factory):
    server = NtfyServer(tmp_path_factory.mktemp("ntfy"), attachment_file_size_limit="100k")
    yield server
    server.close()


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    server = Synapse(tmp_path_factory.mktemp("synapse"))
    yield server
    server.close()


@pytest.fixture
def closing():
    """Call it with a server, which is closed after the test."""
    servers = []
    yield lambda server: servers.append(server) or server
    for server in reversed(servers):
        server.close()


@pytest.fixture
def listening():
    loop = Listening()
    yield loop
    loop.close()
