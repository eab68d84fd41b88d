import html
import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from support import program
from support.server import Server


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))


class Pages(httpx.Client):
    """A browser without a script."""

    def __init__(self, server, **options):
        options.setdefault("verify", False)  # there is no TLS here, and loading the certificates is slow
        super().__init__(base_url=server.url, trust_env=False, timeout=60, follow_redirects=True, **options)
        self.server = server

    def sign_in(self):
        page = self.post("/sign-in", data={"token": self.server.token}).raise_for_status()
        self.csrf = re.search(r'name="csrf" value="(\w+)"', page.text)[1]
        return self

    def use(self, link):
        """Open a sign-in link, and press its button if it shows one."""
        page = self.get("/sign-in?" + link.partition("?")[2])
        if 'name="key"' in page.text:
            page = self.post("/sign-in", data=hidden_fields(page))
        self.csrf = hidden_fields(page).get("csrf")
        return page

    def submit(self, path, **fields):
        return self.post(path, data={"csrf": self.csrf, **fields})

    def words(self, path, **query):
        """A page's text, without its markup."""
        page = self.get(path, params=query or None).raise_for_status()
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())

    def cards(self, path="/", **query):
        return re.findall(r'<article class="alert [^>]*id="(a\d+)"', self.get(path, params=query or None).text)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Call it with settings to get a server that lasts for the module."""
    servers = []

    def start_one(settings):
        servers.append(Server(tmp_path_factory.mktemp("server"), settings))
        return servers[-1].start()

    yield start_one
    for server in servers:
        server.kill()
        server.http.close()


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium-headless-shell") or program("chromium")  # the shell is lighter
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def stranger(server):
    with Pages(server) as client:
        yield client


@pytest.fixture
def pages(server):
    with Pages(server) as client:
        yield client.sign_in()


@pytest.fixture
def phone(chromium, server):
    """A signed-in browser at 375 px. The test fails on a script error."""
    screen = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
    context = chromium.new_context(base_url=server.url, locale="en", **screen)
    context.request.post("/sign-in", form={"token": server.token})
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    yield page
    context.close()
    assert trouble == []
