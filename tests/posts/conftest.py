import pytest
import tomli_w

from native.conftest import closing, ntfy, synapse  # noqa: F401
from support.server import Server


@pytest.fixture
def bell(tmp_path):
    """Call it with channels and other settings to get a running server that tells them all, with signed links."""
    servers = []

    def start(channels, **more):
        server = Server(tmp_path / f"server-{len(servers)}")
        servers.append(server)
        settings = {
            "server": {"public_url": server.url, "admin_token": "an-admin-token"},
            "channels": channels,
            "rules": [{"match": {"source": "hushbell"}, "channels": []}, {"channels": list(channels)}],
        }
        server.write_settings(tomli_w.dumps(settings | more))
        return server.start()

    yield start
    for server in servers:
        server.kill()
        server.http.close()
