"""The test kit's fixture `hushbell_server`. pytest imports this file in every run, so the server is imported on use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from hushbell.testing import RecordingChannel
    from hushbell_app.local_server import LocalServer

_FAILURES = (
    "pipeline_degraded",
    "template_failed",
    "plugin_mistake",
    "a plugin failed",
    "a plugin's task failed and starts again",
    "enricher failed to start",
)


@pytest.fixture
def hushbell_server(
    tmp_path_factory: pytest.TempPathFactory, hushbell_channel: RecordingChannel
) -> Iterator[Callable[..., LocalServer]]:
    """Call it with settings, and optionally `plugins`, `real_channels` and `strict`, to get a running `LocalServer`.

    A plugin that does not load raises `SettingsError`; one that raises fails the test, unless `strict` is false.
    """
    from structlog.testing import capture_logs

    from hushbell_app.local_server import LocalServer

    servers: list[LocalServer] = []
    with capture_logs() as log, ExitStack() as running:

        def start(settings: Mapping[str, Any] | None = None, **options: Any) -> LocalServer:
            folder: Path = tmp_path_factory.mktemp("hushbell")
            servers.append(LocalServer(settings, folder=folder, channel=hushbell_channel, log=log, **options))
            running.callback(servers[-1].stop)
            return servers[-1]

        yield start
    failures = [f"{e['event']}: {e.get('reason') or e.get('cause')}" for e in log if e["event"] in _FAILURES]
    if failures and all(server.strict for server in servers):
        pytest.fail("\n".join(failures), pytrace=False)
