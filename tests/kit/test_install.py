"""Hushbell and the example as users get them: built, and installed outside the checkout."""

import json
import shutil

import pytest

from support import eventually, program
from support.server import Server
from support.venv import OUTSIDE, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wheel")]


@pytest.fixture(scope="module")
def venv(wheel_installed):
    shutil.copytree(ROOT / "examples", wheel_installed.folder / "example")
    wheel_installed.pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", "./example", "pytest")
    shutil.rmtree(wheel_installed.folder / "example" / "hushbell_example")
    return wheel_installed


def test_the_example_is_listed_beside_the_built_ins(venv):
    assert str(venv.folder) in venv.run("python", "-c", "import hushbell; print(hushbell.__file__)")
    listing = json.loads(venv.run("hushbell", "plugins", "--json"))
    plugins = {item["name"]: item for item in listing["items"]}
    assert [item for item in plugins.values() if item["error"]] == []
    assert plugins["example.deploys"]["origin"] == "hushbell-example 1.0.0"
    assert plugins["example.logbook"]["provides"] == ["channels: logbook"]
    assert listing["chain"].index("deploys") == listing["chain"].index("silence") + 1


def test_the_example_changes_a_delivery(venv, tmp_path):
    settings = (ROOT / "examples" / "hushbell.toml").read_text().replace('"2m"', '"3s"')
    server = Server(tmp_path, f'language = "zh-CN"\n{settings}', env=OUTSIDE, command=[venv.bin / "hushbell"])
    events = [
        {"source": "shop", "type": "deploy", "title": "v2"},
        {"source": "shop", "type": "slow", "severity": "error"},
        {"source": "shop", "type": "slow", "resolved": True},
        {"source": "shop", "type": "down", "severity": "error"},
    ]
    book = tmp_path / "logbook.jsonl"
    try:
        receipts = server.start().http.post("/api/v1/events", json=events).json()["events"]
        eventually(lambda: book.exists() and book.read_text().endswith("\n"))
    finally:
        server.kill()
        server.http.close()
    assert (receipts[-1]["verdict"], receipts[-1]["by"]) == ("held", "deploys")
    [notification] = map(json.loads, book.read_text().splitlines())
    assert (notification["firing"], notification["resolved"]) == (["shop/down/"], [])
    assert "部署 v2 期间" in notification["body"]


def test_the_examples_own_tests_pass(venv):
    assert "8 passed" in venv.run("pytest", "-q", folder="example")


def test_hushbell_installs_from_a_git_url(venv):
    program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    venv.pip("install", "--no-deps", "--force-reinstall", f"git+{ROOT.as_uri()}")
    assert "hushbell @ git+file://" in venv.pip("freeze")
    (venv.folder / "history.jsonl").write_text('{"at": 0, "title": "Disk full", "severity": "error"}\n')
    venv.run("hushbell", "init", "starter.toml")
    assert "Error: Disk full" in venv.run("hushbell", "replay", "history.jsonl", "--config", "starter.toml")
