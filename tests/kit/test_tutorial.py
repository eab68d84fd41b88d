import re
import tomllib
from pathlib import Path

from support import eventually

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples"
TUTORIAL = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`([\w./-]+)`:\n\n```\w+\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL))


def test_the_tutorial_shows_the_whole_package_as_it_is():
    package = [path for path in (EXAMPLE / "hushbell_example").rglob("*.*") if path.suffix != ".pyc"]
    assert {"pyproject.toml", *(path.relative_to(EXAMPLE).as_posix() for path in package)} <= FILES.keys()
    for name, text in FILES.items():
        assert text == (EXAMPLE / name).read_text(encoding="utf-8"), name


def test_its_first_step_delivers_from_a_single_file(serve, tmp_path):
    settings = re.search(r"```toml\n(\[plugins\].*?)```", TUTORIAL, re.DOTALL)[1]
    folder = tmp_path / "server-0" / tomllib.loads(settings)["plugins"]["folder"]
    folder.mkdir(parents=True)
    (folder / "logbook.py").write_text(FILES["hushbell_example/logbook.py"])
    server = serve(settings)
    assert server.cli("send", "Disk full").returncode == 0
    book = server.folder / "logbook.jsonl"
    eventually(lambda: book.exists() and "Disk full" in book.read_text())


def test_its_page_speaks_both_languages(hushbell_server):
    server = hushbell_server({"plugins": {"folder": EXAMPLE / "hushbell_example"}})
    server.send(source="shop", type="deploy", title="v2")
    for language, title, line in (("en", "Deploys", "alerts wait until"), ("zh-CN", "部署", "暂缓至")):
        front, page = (server.http.get(path, headers={"Accept-Language": language}).text for path in ("/", "/deploys"))
        assert title in front and line in page and "v2" in page
