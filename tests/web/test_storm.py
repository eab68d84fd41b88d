"""Chromium on the pages, with 300 alerts open and more arriving at the top of the list all the time."""

import re
import threading
from itertools import count

import httpx
import pytest
from playwright.sync_api import expect

from support import eventually

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True},
}
on_both = pytest.mark.parametrize("screen", SCREENS)
NUMBERS = count()


def event(source="storm", **fields):
    name = f"unit-{next(NUMBERS)}"
    return {"source": source, "title": f"{name} down", "source_ref": name, "type": "down", "severity": "error"} | fields


def fire(server, *events):
    return [each["alert_id"] for each in server.http.post("/api/v1/events", json=events).json()["events"]]


@pytest.fixture(scope="module")
def server(chromium, start):
    running = start("""
        channels.ops = { type = "console" }
        processors.similar.enabled = false
        processors.burst.enabled = false
        processors.common_cause.gather = "0.3s"
    """)
    fire(running, *(event() for _ in range(300)))
    stop = threading.Event()

    def rain():
        with httpx.Client(base_url=running.url, headers=running.http.headers, trust_env=False, timeout=60) as client:
            while not stop.wait(0.5):
                client.post("/api/v1/events", json=event()).raise_for_status()

    sender = threading.Thread(target=rain)
    sender.start()
    yield running
    stop.set()
    sender.join()


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def page(chromium, server, screen):
    context = chromium.new_context(base_url=server.url, locale="en", **SCREENS[screen])
    context.request.post("/sign-in", form={"token": server.token})
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
    page.goto("/")
    yield page
    context.close()
    assert trouble == []


def stored(server, alert):
    return server.http.get(f"/api/v1/alerts/{alert}").json()


def having(server, **filters):
    return {each["id"] for each in server.items("alerts", limit=1000, **filters)}


def ticked(page):
    return page.locator(".pick :checked").evaluate_all("boxes => boxes.map(box => box.value)")


def tick(page, *places):
    page.keyboard.press("Shift")
    for place in places:
        page.locator(".pick input").nth(place).check()
    return ticked(page)


def layout(page):
    """Where every card's buttons are on the screen."""
    return page.locator("article .actions button").evaluate_all(
        "all => all.map(each => [each.id, ...['x', 'y'].map(side => Math.round(each.getBoundingClientRect()[side]))])"
    )


def after_an_update(page):
    """It may be the answer to a request that was already on its way, so wait for two."""
    for _ in range(2):
        page.evaluate("new Promise(done => document.addEventListener('drawn', () => done(), {once: true}))")
        page.keyboard.press("Shift")


def press(page, name):
    page.locator("#selection").get_by_role("button", name=name, exact=True).click()


@on_both
def test_ticks_outlast_a_flood_and_the_action_takes_just_those(server, page):
    before, chosen = having(server, held_by="silence"), tick(page, 0, 3, 27, 28, 29)
    fire(server, *(event() for _ in range(40)))
    expect(page.locator("#news")).to_have_text(re.compile(r"^([4-9]\d|\d{3}) new$"))
    page.locator("#news button").click()
    expect(page.locator("article")).to_have_count(35)
    assert ticked(page) == chosen
    press(page, "Silence")
    expect(page.get_by_role("status")).to_have_text("Silenced 5 alerts for 1 h.")
    assert having(server, held_by="silence") - before == set(chosen)


def test_back_finds_the_ticks_on_the_same_alerts(server, page):
    chosen = tick(page, 0, 1, 2)
    page.locator("article h2 a").nth(5).click()
    expect(page.locator("#story")).to_be_visible()
    fire(server, *(event() for _ in range(35)))
    page.go_back()
    expect(page.locator("#selected")).to_have_text("3 / 30")
    assert ticked(page) == chosen


def test_a_ticked_alert_that_joins_a_zone_event_is_still_one_alert(server, page):
    silence = server.http.post("/api/v1/silences", json={"source": "hall", "for": "1h"}).json()["id"]
    (first,) = fire(server, event("hall", severity="critical", tags={"zone": "hall"}))
    page.reload()
    page.locator(f"#pick-{first}").check()
    others = fire(server, *(event("hall", tags={"zone": "hall"}) for _ in range(3)))
    server.http.delete(f"/api/v1/silences/{silence}").raise_for_status()
    eventually(lambda: stored(server, first)["gathering"])
    after_an_update(page)
    page.locator("#news button").click()
    expect(page.get_by_text("Zone event: hall")).to_be_visible()
    press(page, "Resolve")
    expect(page.get_by_role("status")).to_have_text("Resolved 1 alert.")
    assert [stored(server, each)["state"] for each in (first, *others)] == ["resolved", "open", "open", "open"]


@on_both
def test_nothing_moves_while_someone_aims_though_the_cards_stay_true(server, page):
    page.locator("article").nth(12).get_by_role("button", name="Resolve").hover()
    after_an_update(page)
    before, ids = layout(page), page.locator("article").evaluate_all("cards => cards.map(card => card.id)")
    server.http.post(f"/api/v1/alerts/{ids[4]}/resolve").raise_for_status()
    for action in ("ack", "silence"):
        server.http.post(f"/api/v1/alerts/{ids[12]}/{action}").raise_for_status()
    fire(server, event(severity="warning", tags={"depends_on": stored(server, ids[11])["source_ref"]}))
    after_an_update(page)
    expect(page.locator(f"#{ids[4]}")).to_contain_text("Resolved")
    expect(page.locator(f"#{ids[12]}")).to_contain_text("Silenced until")
    assert layout(page) == before


def test_a_list_that_nobody_is_at_follows_by_itself(server, page):
    (alert,) = fire(server, event(severity="critical"))
    expect(page.locator("article").first).to_have_id(alert)
    server.http.post(f"/api/v1/alerts/{alert}/resolve").raise_for_status()
    expect(page.locator(f"#{alert}")).to_have_count(0)


@on_both
@pytest.mark.parametrize("second", [1, 2])
def test_a_second_click_on_resolve_resolves_nothing_more(server, page, second):
    """With 2 the browser calls it a double click. It comes after the answer, when the next card could have moved up."""
    before, button = having(server, state="resolved"), page.locator("article [value=resolve]").nth(2)
    button.hover()
    after_an_update(page)
    alert = button.get_attribute("id").removeprefix("resolve-")
    button.click()
    expect(page.get_by_role("status")).to_have_text("Resolved 1 alert.")
    page.mouse.down(click_count=second)
    page.mouse.up(click_count=second)
    after_an_update(page)
    assert having(server, state="resolved") - before == {alert}


def test_a_click_on_what_has_just_slid_under_a_resting_pointer_is_ignored(server, page):
    before = having(server, state="resolved")
    page.goto("/?source=storm&status=new&severity=error")
    page.locator("article [value=resolve]").nth(4).hover()
    clicked = page.evaluate("""() => new Promise(done => {
        const under = () => document.elementFromPoint(hand.x, hand.y).closest("button"), aimed = under();
        hand.at -= AIMING_FOR;
        document.addEventListener("drawn", () => setTimeout(() => {
            if (!under() || under() === aimed) return;
            done(under().dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1})));
        }));
    })""")
    assert not clicked
    assert having(server, state="resolved") == before


def test_a_failed_request_keeps_the_ticks(server, page):
    chosen = tick(page, 5, 6)
    for failure in (lambda route: route.abort(), lambda route: route.fulfill(status=502, body="Bad Gateway")):
        page.route("**/alerts", failure, times=1)
        with page.expect_request("**/alerts"):
            press(page, "Resolve")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect(page.get_by_role("status")).to_contain_text("does not answer")
        assert ticked(page) == chosen
    press(page, "Resolve")
    expect(page.get_by_role("status")).to_have_text("Resolved 2 alerts.")


def test_all_that_fit_means_those_that_were_counted(server, page):
    counted = fire(server, *(event("many") for _ in range(70)))
    page.goto("/?source=many")
    tick(page, 0)
    page.get_by_label("All 70, on every page").check()
    fire(server, event("many"))
    expect(page.locator("#news")).to_have_text("1 new")
    press(page, "Acknowledge")
    expect(page.get_by_role("status")).to_have_text("Acknowledged 70 alerts.")
    assert taken(server) == set(counted)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_have_text("70 alerts need attention again.")
    assert taken(server) == set()


def taken(server):
    return {each["id"] for each in server.items("alerts", source="many", limit=1000) if each["acknowledged"]}


def test_a_zone_card_counts_mixed_marks_and_undo_puts_each_back(server, page):
    members = fire(server, *(event(severity="critical", tags={"zone": "yard"}) for _ in range(3)))
    eventually(lambda: stored(server, members[0])["gathering"])
    server.http.post(f"/api/v1/alerts/{members[2]}/feedback", json={"label": "real"}).raise_for_status()
    page.reload()
    card = page.locator("article", has_text="Zone event: yard")
    expect(card.locator(".badges")).to_contain_text("Real 1/3")
    card.get_by_role("button", name="False alarm").click()
    expect(page.get_by_role("status")).to_have_text("Marked 3 alerts as false alarms.")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_have_text("3 marks are taken back.")
    assert [stored(server, each)["feedback"] for each in members] == [None, None, "real"]
    card.get_by_role("button", name="Take the mark back").click()
    expect(card.locator(".badges")).not_to_contain_text("Real")
    card.get_by_role("button", name="Resolve").click()
    expect(page.get_by_role("status")).to_have_text("Resolved 3 alerts.")


@on_both
def test_a_story_takes_a_timed_acknowledgement_and_a_note(server, page):
    (alert,) = fire(server, sent := event())
    page.goto(f"/alerts/{alert}")
    page.get_by_label("Note").fill("Fuse replaced,\nwatching it")
    fire(server, sent | {"body": "It sparks"})
    expect(page.locator(".lead")).to_contain_text("It sparks")
    page.get_by_role("button", name="Add a note").click()
    expect(page.locator(".timeline")).to_contain_text("Fuse replaced, watching it")
    expect(page.get_by_label("Note")).to_have_value("")
    page.get_by_label("For how long to acknowledge").select_option("4h")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".lead")).to_contain_text("Acknowledged until")
    expect(page.locator(".timeline")).to_contain_text("The acknowledgement ends")
    page.get_by_role("button", name="Take it back").click()
    expect(page.get_by_role("status")).to_have_text("It needs attention again.")
    assert not stored(server, alert)["acknowledged"]


def test_a_silence_is_made_once_and_can_be_skipped_ended_and_restored(server, page):
    (alert,) = fire(server, event("nightly"))
    page.goto("/silences?source=nightly&when=daily")
    page.get_by_role("button", name="Create the silence").dblclick()
    expect(page.get_by_role("status")).to_have_text("The silence is created.")
    card = page.locator("article", has_text="nightly")
    expect(card).to_have_count(1)
    for button, state in (("Skip this one", "Scheduled"), ("Restore", "In force"), ("End for good", "Ended")):
        card.get_by_role("button", name=button).dblclick()
        expect(card.locator(".badge")).to_have_text(state)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert bool(stored(server, alert)["held"]) == (state == "In force")
    page.get_by_role("button", name="Undo").click()
    expect(card.locator(".badge")).to_have_text("In force")
    server.http.post("/api/v1/silences", json={"source": "elsewhere", "for": "1h"}).raise_for_status()
    expect(page.locator("#list")).to_contain_text("elsewhere")
