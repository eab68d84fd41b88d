"""Plugins that were written for the release still load, stand where they stood, and work."""

import json
import shutil
from pathlib import Path

import pytest

from release.chain import chain
from release.example import deploys, logbook
from release.surface import frozen
from support import eventually

EXAMPLE = Path(__file__).with_name("example")


def test_the_chain_keeps_its_order(tmp_path):
    release = frozen("chain")
    assert [name for name in chain(tmp_path, frozen("processors")) if name in release] == release


@pytest.mark.parametrize(("language", "line"), [("en", "while v2 was being deployed"), ("zh-CN", "部署 v2 期间")])
def test_the_example_gate_tells_only_what_outlasts_a_deploy(hushbell_router, language, line):
    router = hushbell_router({"language": language}, plugins=[deploys, logbook])
    assert router.send(source="shop", type="deploy", title="v2").verdict == "merged"
    router.restart()
    receipts = [router.send(source="shop", type=type_, severity="error") for type_ in ("slow", "down")]
    assert [(each.verdict, each.by) for each in receipts] == [("held", "deploys")] * 2
    assert receipts[0].reason == "v2 is being deployed (deploys.grace)"
    router.send(source="shop", type="slow", resolved=True)
    router.clock.advance("4m59s")
    assert router.channel.sent == []
    router.clock.advance("1s")
    [told] = router.channel.sent
    assert told.firing == ["shop/down/"]
    assert line in told.body


def test_the_example_runs_in_a_server_with_its_own_settings(serve, tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "example")
    settings = (EXAMPLE / "hushbell.toml").read_text()
    server = serve(f"plugins.folder = {json.dumps(str(tmp_path / 'example'))}\n{settings}")
    for source in ("shop", "payments"):
        server.send(source=source, type="deploy", title="v2")
    assert server.send(source="shop", type="down", severity="error")["by"] == "deploys"
    assert server.send(source="payments", type="down", severity="error")["verdict"] == "passed"
    book = server.folder / "logbook.jsonl"
    eventually(lambda: book.exists() and book.read_text().endswith("\n"))
    assert json.loads(book.read_text())["firing"] == ["payments/down/"]
