"""The plugin guide, followed from top to bottom in an empty folder and a fresh environment."""

import os
import re
from contextlib import ExitStack

import pytest

from support import eventually
from support.server import Server, environment
from support.venv import OUTSIDE, ROOT, succeed

EXAMPLE = ROOT / "examples"
TUTORIAL = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^(?:`([\w./-]+)`:\n\n)?```(\w+)\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


def run(line, folder, env):
    """A line whose comment is `shows TEXT` must print that text."""
    command, _, shown = line.partition("# shows ")
    if command.startswith("cat "):  # a reader is slower than the channel
        file = folder / command.split()[1]
        eventually(lambda: file.exists() and file.read_text().endswith("\n"))
    output = succeed("sh", "-c", command, cwd=folder, env=env)
    assert shown in output, line


def follow(venv, folder):
    """`hushbell serve` gets a free port, and runs until the next file is saved. Returns its page of deploys."""
    path = {"PATH": f"{venv.bin}{os.pathsep}{os.environ['PATH']}", "PIP_CONSTRAINT": str(ROOT / "constraints.txt")}
    env, page = environment(folder, OUTSIDE | path), None
    env |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}  # for pip
    with ExitStack() as running:
        for name, language, text in BLOCKS:
            if name:
                running.close()
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text, encoding="utf-8")
                continue
            assert language == "sh", f"neither a named file nor commands: {text}"
            for line in text.splitlines():
                if line == "hushbell serve":
                    server = Server(folder, (folder / "hushbell.toml").read_text(), OUTSIDE, [venv.bin / "hushbell"])
                    running.callback(server.http.close)
                    running.callback(server.stop)
                    server.start()
                else:
                    run(line, folder, env)
                if line == "hushbell people link":
                    page = server.http.get("/deploys").raise_for_status().text
    return page


@pytest.mark.slow
@pytest.mark.xdist_group("wheel")
def test_a_newcomer_can_follow_it(wheel_installed, tmp_path):
    page = follow(wheel_installed, tmp_path / "empty")
    assert "v2" in page and "Its new alerts wait until" in page


def test_it_shows_the_whole_package_as_it_is():
    files = {name: text for name, _, text in BLOCKS if name}
    package = [path for path in (EXAMPLE / "hushbell_example").rglob("*.*") if path.suffix != ".pyc"]
    assert {"pyproject.toml", *(path.relative_to(EXAMPLE).as_posix() for path in package)} <= files.keys()
    for name, text in files.items():
        assert text == (EXAMPLE / name).read_text(encoding="utf-8"), name


def test_its_page_speaks_both_languages(hushbell_server):
    server = hushbell_server({"plugins": {"folder": EXAMPLE / "hushbell_example"}})
    server.send(source="shop", type="deploy", title="v2")
    for language, title, line in (("en", "Deploys", "alerts wait until"), ("zh-CN", "部署", "暂缓至")):
        front, page = (server.http.get(path, headers={"Accept-Language": language}).text for path in ("/", "/deploys"))
        assert title in front and line in page and "v2" in page
