"""Chromium, through a reverse proxy that serves Hushbell under /bell/."""

import httpx
import pytest
from playwright.sync_api import expect

from support import eventually
from support.mock import Mock

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script><b id=injected>"


@pytest.fixture(scope="module")
def server(chromium, start):
    def forward(seen):
        if not seen.path.startswith("/bell/") or running.cut_off:
            return 502
        address, headers = running.url + seen.path.removeprefix("/bell"), dict(seen.headers)
        answer = httpx.request(
            seen.method, address, headers=headers, content=seen.body, trust_env=False, verify=False, timeout=60
        )
        kept = {name: value for name, value in answer.headers.items() if name != "content-length"}
        return answer.status_code, kept, answer.content

    hook, proxy = Mock(), Mock(forward)
    running = start(f"""
        server.public_url = "{proxy.url}/bell"
        channels.ops = {{ type = "webhook", url = "{hook.url}" }}
        processors.common_cause.gather = "0.3s"
        processors.dependency.wait = "0s"
    """)
    running.hook, running.public, running.cut_off = hook, f"{proxy.url}/bell/", False
    yield running
    hook.close()
    proxy.close()


@pytest.fixture
def visitor(chromium, server):
    """A phone's browser. The test fails on a script error, a dialog, a breach of the policy or an outside request."""
    context = chromium.new_context(viewport={"width": 360, "height": 740}, locale="en")
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
    page.on("request", lambda request: request.url.startswith(server.public) or trouble.append(request.url))
    yield page
    context.close()
    assert trouble == []


@pytest.fixture
def page(visitor, server):
    visitor.goto(server.public)
    visitor.get_by_label("Admin token").fill(server.token)
    visitor.keyboard.press("Enter")
    expect(visitor.get_by_role("heading", name="Open alerts")).to_be_visible()
    return visitor


def fire(server, title, **fields):
    return server.send(**{"title": title, "dedup_key": title, "severity": "error"} | fields)["alert_id"]


def stored(server, alert):
    return server.http.get(f"/api/v1/alerts/{alert}").json()


def test_an_alert_arrives_and_is_acknowledged_and_silenced(server, page):
    assert [cookie["path"] for cookie in page.context.cookies()] == ["/bell"]
    alert = fire(server, "Pump stopped")
    card = page.locator(f"#{alert}")
    card.get_by_role("button", name="Acknowledge").click()
    expect(card).to_contain_text("Acknowledged")
    expect(page.get_by_role("status")).to_have_text("Acknowledged 1 alert.")
    expect(card.get_by_role("button", name="Silence")).to_be_focused()
    page.keyboard.press("Enter")
    expect(card).to_contain_text("Silenced until")
    assert (stored(server, alert)["acknowledged"], stored(server, alert)["held"]["by"]) == (True, "silence")
    page.get_by_role("link", name="Silences").click()
    page.get_by_role("button", name="End now").click()
    expect(page.get_by_role("status")).to_have_text("The silence has ended.")
    assert stored(server, alert)["held"] is None


def test_a_search_and_a_selection_survive_an_update(server, page):
    chosen = [fire(server, f"Valve {name} stuck") for name in "AB"]
    page.keyboard.press("/")
    page.keyboard.type("valve")
    expect(page).to_have_url(f"{server.public}?q=valve")
    expect(page.locator("article")).to_have_count(2)
    for alert in chosen:
        page.locator(f"#pick-{alert}").check()
    late = fire(server, "Valve C stuck")
    expect(page.locator("#news")).to_have_text("1 new")
    page.locator("#selection").get_by_role("button", name="Resolve").click()
    expect(page.locator("article.gone")).to_have_count(2)
    assert [stored(server, each)["state"] for each in (*chosen, late)] == ["resolved", "resolved", "open"]


def test_a_silence_shows_its_matches_while_it_is_typed(server, page):
    alert = fire(server, "Boiler cold", source="boiler")
    page.get_by_role("link", name="Silences").click()
    page.get_by_label("Source").fill("boil*")
    expect(page.locator("#preview")).to_contain_text("Boiler cold")
    page.get_by_role("button", name="Create the silence").click()
    expect(page.get_by_role("status")).to_have_text("The silence is created.")
    assert stored(server, alert)["held"]["by"] == "silence"


def test_a_signed_link_needs_no_sign_in(server, visitor):
    alert = fire(server, "Freezer warm")
    (sent,) = eventually(lambda: [each for each in server.hook.delivered if each["firing"] == ["Freezer warm"]])
    visitor.goto(sent["links"][0]["url"])
    assert not stored(server, alert)["acknowledged"]
    visitor.get_by_role("button", name="Acknowledge").click()
    expect(visitor.get_by_text("It will not repeat or escalate")).to_be_visible()
    assert stored(server, alert)["acknowledged"]


def test_the_language_is_switched_and_kept(server, page):
    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("历史")
    page.get_by_role("link", name="渠道", exact=True).click()
    page.get_by_role("button", name="发送测试").click()
    expect(page.get_by_role("status")).to_have_text("测试消息已送达 ops。")


def test_a_page_says_when_it_is_out_of_date(server, page):
    server.cut_off = True
    try:
        expect(page.locator("#stale")).to_be_visible()
    finally:
        server.cut_off = False
    expect(page.locator("#stale")).to_be_hidden()


def test_a_wrong_address_is_a_page_and_a_last_slash_stays_under_the_path(server, page):
    page.goto(server.public + "history/?view=audit")
    expect(page).to_have_url(server.public + "history?view=audit")
    for path, status in (("no/such/page", 404), ("silences/end", 405)):
        assert page.goto(server.public + path).status == status
        expect(page.locator("#problem")).to_have_text("There is no page at this address.")
        page.get_by_role("link", name="Back to Hushbell").click()
        expect(page).to_have_url(server.public)
    assert server.http.get("/api/v1/nothing", headers={"Accept": "text/html"}).json() == {"error": "Not Found"}


def test_typed_input_outlasts_a_change_of_language(server, page):
    page.goto(server.public + "rules")
    page.get_by_label("Title").fill("Typed with care")
    page.get_by_label("Severity").select_option("critical")
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_label("标题")).to_have_value("Typed with care")
    expect(page.locator("[name=severity]")).to_have_value("critical")


def test_typed_input_outlasts_an_ended_sign_in(server, page):
    def sign_in_again():
        page.get_by_label("token").fill(server.token)
        page.keyboard.press("Enter")

    page.goto(f"{server.public}alerts/{fire(server, 'Sump full')}")
    page.get_by_label("Note").fill("Half a thought")
    page.context.clear_cookies()
    sign_in_again()
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    page.goto(server.public + "silences")
    page.get_by_label("Comment").fill("Painting")
    page.get_by_text("More options").click()
    page.get_by_label("Announce nothing").check()
    page.context.clear_cookies()
    sign_in_again()
    expect(page.get_by_label("Comment")).to_have_value("Painting")
    expect(page.get_by_label("Announce nothing")).to_be_visible()
    expect(page.get_by_label("Announce nothing")).to_be_checked()


def test_markup_stays_text_and_long_words_stay_on_the_screen(server, page):
    text = MARKUP + "w" * 200
    fields = dict.fromkeys(("source", "type", "source_ref", "body"), text) | {"url": " javaScript:alert(3)"}
    parent = fire(server, text, **fields, tags={text: text})
    fire(server, f"child {text}", source=text, tags={"depends_on": text})
    members = [fire(server, f"{n} {text}", source=text, url="javascript:alert(4)", tags={"zone": text}) for n in "ab"]
    eventually(lambda: stored(server, members[0])["told_at"])
    server.http.post(f"/api/v1/alerts/{members[0]}/resolve", json={"comment": text}).raise_for_status()
    server.http.post(f"/api/v1/alerts/{parent}/silence", json={"comment": text}).raise_for_status()
    paths = ["", f"alerts/{parent}", f"alerts/{members[0]}", "noise", "sources"]
    paths += [f"history?view={view}" for view in ("events", "alerts", "notifications", "audit")]
    paths += [str(httpx.URL(path, params={"source": text, "title": text})) for path in ("", "silences", "rules")]
    for path in paths:
        page.goto(server.public + path)
        assert MARKUP[:20] in page.locator("main").text_content(), path
        assert page.locator("#injected, main img, main script, [href*='javascript:' i]").count() == 0, path
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 360, path
