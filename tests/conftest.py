import gc
import os
from functools import lru_cache

import pytest

from hushbell._plugins.registry import Registry
from hushbell_app.store.database import Database, sqlite_url
from support import RUNNING
from support.mock import Mock
from support.postgresql import PostgreSQL
from support.server import Server

# Commands speak the machine's language, and the tests expect English unless they ask for another.
os.environ.update(
    {name: "C.UTF-8" for name in ("LC_ALL", "LC_MESSAGES", "LANG") if os.environ.get(name, "").startswith("zh")}
)

gc.set_threshold(20_000, 20, 50)  # as the command line does

_SLOW_FIXTURES = {"postgresql", "chromium", "ntfy", "synapse", "amtool", "broker", "certificate"}


_shared_registry = lru_cache(maxsize=32)(Registry)


@pytest.fixture(autouse=True)
def _plugins_are_found_once(request, monkeypatch):
    """Tests with the same plugins share one registry. Servers and the tests of loading itself get their own."""

    def registry(folder, disabled, extra):
        extra = tuple(extra)
        if folder or not all(isinstance(each, type) for each in extra):
            return Registry(folder, disabled, extra)
        return _shared_registry(None, disabled, extra)

    if "hushbell_server" not in request.fixturenames and request.path.parent.name != "kit":
        monkeypatch.setattr("hushbell._config.config.Registry", registry)


@pytest.fixture
def serve(tmp_path):
    """Call it with the text of a settings file to get a running server."""
    servers = []

    def start(settings="", **options):
        servers.append(Server(tmp_path / f"server-{len(servers)}", settings, **options))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()
        server.http.close()


@pytest.fixture
def mock():
    """Call it to get an HTTP mock."""
    mocks = []

    def start(*respond):
        mocks.append(Mock(*respond))
        return mocks[-1]

    yield start
    for each in mocks:
        each.close()


@pytest.fixture(scope="session")
def postgresql():
    server = PostgreSQL()
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        return sqlite_url(tmp_path / "store.db")
    return request.getfixturevalue("postgresql").new_url()


@pytest.fixture
def database(store_url):
    opened = Database(store_url)
    opened.migrate()
    yield opened
    opened.close()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        # A file's tests share its fixtures, and so a process. The seeds fill the gaps between files.
        if "seed" not in params and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(str(item.path.relative_to(item.config.rootpath).with_suffix(""))))
        if _SLOW_FIXTURES & set(item.fixturenames) or any(
            isinstance(value, str) and value == "postgresql" for value in params.values()
        ):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    RUNNING["slow"] = item.get_closest_marker("slow") is not None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _no_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _no_skips((yield))


def _no_skips(report):
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure here: {report.longrepr}"
    return report


def pytest_collection_finish():
    """Spare the garbage collector the thousands of collected tests, which it would walk through again and again."""
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # pytest ends with ten full collections
