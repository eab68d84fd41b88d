"""Absences, repeated covers, and edits of the settings. The clock starts on Monday 2026-01-05 at 12:00 UTC."""

from contextlib import closing
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from hushbell import Refused, parse_time
from hushbell._config.config import Config
from hushbell_app.settings.advice import advice_on
from hushbell_app.store.database import Database, sqlite_url
from hushbell_plugins.people.rotas._settings import Rota
from hushbell_plugins.people.rotas._timetable import Book
from hushbell_plugins.people.rotas._turns import Turns
from hushbell_plugins.people.rotas.planning import next_shifts, with_people
from people.test_rotas import notices, on_call
from store.test_export import SETTLE, START, live, replayed, words
from support.timelines import act, consoles, fire, init, told

FOUR = ("ana", "bo", "cy", "di")
UTC = ZoneInfo("UTC")
ROTA = {"people": ["ana", "bo", "cy"], "starts": "2026-01-01T13:00", "shift": "1d"}


def team(names=FOUR, rota="primary", **table):
    """It is Ana's second turn, and she hands over to Bo at 13:00. A name such as `ana:anna` is a renamed person."""
    people = {each.split(":")[-1]: {"channels": [each.split(":")[0] + "-phone"]} for each in names}
    return {
        "channels": consoles("room", *(f"{name}-phone" for name in FOUR)),
        "groups": {"default": ["room"]},
        "people": people,
        "rotas": {rota: ROTA | table},
        "processors": {"escalation": {"after": "never"}},
        "rules": [{"channels": [rota]}],
    }


def turns(**edit):
    return Turns.of(Rota.model_validate(ROTA | edit), UTC)


def away(router, person, length="1d", **more):
    return router.act("away", person=person, **{"for": length}, **more)


def cover(router, person, length="1d", **more):
    return router.act("cover", rota="primary", person=person, **{"for": length}, **more)


@pytest.mark.parametrize(
    ("absences", "expected"),
    [
        ([("bo", None)], "ana"),
        ([("ana", None)], "bo"),
        ([("ana", "di")], "di"),
        ([("ana", "di"), ("di", None)], "bo"),
        ([("ana", None), ("bo", "di")], "cy"),
        ([("ana", None), ("bo", None), ("cy", None)], "room"),
        ([("ana", "di"), ("ana", "cy")], "cy"),
    ],
)
def test_who_takes_an_absent_persons_turn(hushbell_router, absences, expected):
    router = hushbell_router(team())
    for person, stand_in in absences:
        away(router, person, cover=stand_in)
    router.restart()
    assert on_call(router) == [expected]


def test_an_absent_persons_cover_passes_on_and_the_answer_warns(hushbell_router):
    router = hushbell_router(team())
    away(router, "di")
    assert "di is away in that time" in cover(router, "di")["warnings"][0]
    assert on_call(router) == ["ana"]
    away(router, "di", cover="cy")
    assert on_call(router) == ["cy"]
    router.act("end_away", id="w2")
    assert on_call(router) == ["di"]


def test_a_rule_that_names_an_absent_person_tells_the_default_group():
    settings = team() | {"rotas": {}, "rules": [{"channels": ["ana"]}]}
    timeline = [("0s", fire("db", kind="state")), ("1m", act("away", person="ana", for_="5m")), ("2m", act("restart"))]
    later = [("3m", fire("web", kind="state"))]
    assert told(timeline + later, settings) == ["0s ana-phone +db", "1m room +db", "3m room +web", "6m ana-phone +web"]


def test_with_announce_an_absence_is_told_to_those_whose_shifts_it_changes(hushbell_router):
    router = hushbell_router(team(announce=True))
    away(router, "bo", "2d")
    assert notices(router) == [(f"{name}-phone", "Your shifts have changed: primary") for name in ("bo", "cy")]


def test_a_swap_takes_the_next_turn_and_not_the_rest_of_a_covered_one(hushbell_router):
    router = hushbell_router(team())
    cover(router, "di", "10m")
    made = router.act("swap", {"rota": "primary", "person": "ana", "with": "bo"})["items"]
    assert [(each["person"], each["starts_at"]) for each in made] == [
        ("bo", "2026-01-07T13:00:00Z"),
        ("ana", "2026-01-05T13:00:00Z"),
    ]


def test_a_second_tap_makes_no_second_cover(hushbell_router):
    router = hushbell_router(team(announce=True))
    first = cover(router, "di", "10m", by="bo")
    router.channel.take()
    router.clock.advance("2s")
    assert (cover(router, "di", "10m"), router.channel.sent) == (first, [])
    assert [each["by"] for each in router.audit if each["kind"] == "cover"] == ["bo"]
    assert cover(router, "di", "30m")["id"] == first["id"]
    router.clock.advance("20m")
    assert on_call(router) == ["di"]
    router.act("end_cover", id=first["id"])
    assert on_call(router) == ["ana"]


def test_ending_a_cover_ends_its_double(hushbell_router):
    router = hushbell_router(team())
    for id in ("c1", "c2"):
        cover(router, "di", id=id)
    router.act("end_cover", id="c2")
    assert on_call(router) == ["ana"]


@pytest.mark.parametrize(
    "edit",
    [
        {"people": FOUR},
        {"people": ["ana", "bo"]},
        {"people": ["cy", "bo", "ana"]},
        {"starts": "2026-01-02T10:00"},
        {"shift": "7d", "starts": "2025-12-24T13:00"},
        {"timezone": "Asia/Shanghai"},
    ],
    ids=str,
)
def test_an_edit_leaves_the_running_shift_and_applies_from_the_handover(hushbell_router, edit):
    router = hushbell_router(team())
    router.reload(team(**edit))
    router.restart()
    router.clock.advance("59m")
    assert on_call(router) == ["ana"]
    router.clock.advance("1m")
    assert on_call(router) == [turns(**edit).order(turns(**edit).turn_at(router.clock.now))[0]]


def test_an_edit_leaves_a_stand_in_on_call(hushbell_router):
    router = hushbell_router(team())
    away(router, "ana")
    for people in (["ana", "di", "bo", "cy"], ["di", "cy", "bo"]):
        router.reload(team(people=people))
        assert on_call(router) == ["bo"]


def test_only_those_whose_shifts_change_are_told(hushbell_router):
    router = hushbell_router(team())
    router.reload(team(announce=True))
    router.reload(team())
    assert notices(router) == []
    router.reload(team(people=["ana", "bo", "di"]))
    said = {each.channel: each.body for each in router.channel.sent}
    assert notices(router) == [(f"{name}-phone", "Your shifts have changed: primary") for name in ("cy", "di")]
    assert said["cy-phone"] == "You have no coming shifts there."
    assert said["di-phone"].startswith("From 2026-01-06 13:00 until 2026-01-07 13:00.\nFrom 2026-01-09 13:00")


@pytest.mark.parametrize(
    "renamed",
    [
        team(rota="main"),
        team(("ana", "bo", "cy", "di:dina")),
        team(("ana:anna", "bo", "cy", "di:dina"), "main", people=["anna", "bo", "cy"]),
    ],
)
def test_a_rename_keeps_covers_absences_and_acknowledgements_and_tells_nobody(hushbell_router, renamed):
    router = hushbell_router(team())
    cover(router, "di", "10m")
    away(router, "ana", "20m", cover="cy")
    router.send(**fire("db", kind="state"))
    router.act("ack", dedup_key="db", by="di")
    router.channel.take()
    router.reload(renamed)
    router.clock.advance("1s")
    assert (router.channel.sent, router.alerts[0].acknowledged) == ([], True)
    assert any("is now called" in each["reason"] for each in router.audit)
    for expected in ("di", "cy", "ana"):
        assert on_call(router) == [expected]
        router.clock.advance("10m")


def test_a_newcomer_on_a_shared_channel_is_no_rename(hushbell_router):
    router = hushbell_router(team(("ana", "bo", "cy", "cy:di")))
    cover(router, "di")
    router.reload(team(("ana", "bo", "cy", "cy:ed")))
    assert on_call(router) == ["ana"]


@pytest.mark.parametrize("renamed_first", [False, True])
def test_a_removed_persons_covers_and_acknowledgements_end_aloud(hushbell_router, renamed_first):
    router = hushbell_router(team())
    cover(router, "di", "10m")
    cover(router, "di", "1h", starts_at="2026-01-05T15:00")
    router.send(**fire("db", kind="state"))
    router.act("ack", dedup_key="db", by="di")
    if renamed_first:
        router.reload(team(("ana", "bo", "cy", "di:dina")))
    router.channel.take()
    router.reload(team(FOUR[:3]))
    router.clock.advance("1s")
    assert not router.alerts[0].acknowledged
    assert [(each.channel, *each.firing) for each in router.channel.sent if not each.quiet] == [("ana-phone", "db")]
    assert {each.channel for each in router.channel.sent if "shifts have changed" in each.title} == {
        "ana-phone",
        "bo-phone",
    }
    assert sum(each["kind"] == "cover_ended" for each in router.audit) == 2


@pytest.mark.parametrize(
    ("people", "expected"),
    [
        (FOUR, ["ana", "bo", "cy", "di", "ana"]),
        (["di", "cy", "ana"], ["ana", "di", "cy", "ana", "di"]),
        (["cy", "bo"], ["bo", "cy", "bo", "cy", "bo"]),
        (["di"], ["di"] * 5),
    ],
)
def test_other_people_go_on_from_the_present_holder(people, expected):
    shifts = next_shifts("primary", with_people(turns(), people, START), Book({}, [], []), START, 5)
    assert ([each.person for each in shifts], shifts[0].ends_at) == (expected, parse_time("2026-01-05T13:00Z"))


def test_check_names_those_whose_days_are_always_the_weekend():
    seven = [f"p{number}" for number in range(7)]
    rota = {
        "people": seven,
        "starts": "2020-01-06T00:00",
        "shift": "1d",
        "weekdays": ["mon", "tue", "wed", "thu", "fri"],
    }

    def advice(**more):
        settings = {"people": {name: {"channels": "console"} for name in seven}, "rotas": {"r": rota | more}}
        return "".join(advice_on(Config(settings, Path.cwd())))

    assert 'never has p5, p6 on call, since those turns fall outside its hours; set shift = "7d"' in advice()
    assert "never" not in advice(shift="7d") + advice(people=seven[1:])


def page(to, text="Come quickly", **more):
    return act("page", to=to, text=text, dedup_key=to, **more)


def test_a_page_for_a_rota_follows_its_handover_and_goes_on_after_a_lapse():
    timeline = [("52m", page("primary")), ("63m", act("ack", dedup_key="primary", for_="10m"))]
    rings = told(timeline, team(), "80m")
    assert rings[:3] == ["52m ana-phone +primary", "57m ana-phone +primary", "1h2m bo-phone +primary"]
    assert rings[-1] == "1h18m bo-phone +primary"


def test_only_a_pages_first_repeat_reaches_the_persons_further_channels():
    settings = team()
    settings["people"]["cy"]["escalate_to"] = ["room"]
    assert told([("0s", page("cy"))], settings) == [
        "0s cy-phone +cy",
        "5m room +cy !",
        "5m cy-phone +cy",
        "10m cy-phone +cy",
    ]


@pytest.mark.parametrize(
    ("to", "renamed", "phone"),
    [("di", team(("ana", "bo", "cy", "di:dee")), "di-phone"), ("primary", team(rota="first"), "ana-phone")],
)
def test_a_page_goes_on_ringing_whoever_was_renamed(to, renamed, phone):
    room = {"rules": [{"channels": ["room"]}]}
    timeline = [("0s", page(to)), ("1m", act("reload", settings=renamed | room))]
    assert told(timeline, team() | room, "6m") == [f"0s {phone} +{to}", f"5m {phone} +{to}"]


@pytest.mark.parametrize(
    ("rule", "to", "then", "rung"),
    [
        (["room"], "di", act("note", dedup_key="db", text="Looking"), ["di-phone", "room"]),
        (["room"], "di", act("away", person="di", for_="1d"), ["room"]),
        (["room"], "di", act("reload", settings=team(FOUR[:3]) | {"rules": [{"channels": ["room"]}]}), ["room"]),
        (["room"], "di", act("assign", dedup_key="db", to="cy"), ["cy-phone", "room"]),
        (["room"], "primary", act("cover", rota="primary", person="cy", for_="1d"), ["cy-phone", "room"]),
        (["room", "di"], "di", act("assign", dedup_key="db", to="cy"), ["cy-phone", "di-phone", "room"]),
        ([], "di", act("away", person="di", for_="1d"), ["di-phone"]),
    ],
)
def test_an_alert_that_was_handed_over_rings_whoever_has_it_now(rule, to, then, rung):
    timeline = [
        ("0s", fire("db", kind="state")),
        ("1m", act("assign", dedup_key="db", to=to)),
        ("2m", then),
        ("10m", fire("db", "critical", kind="state")),
    ]
    rings = told(timeline, team() | {"rules": [{"channels": rule}]})
    assert sorted(line.split()[1] for line in rings if line.startswith("10m")) == rung


def test_pages_ring_at_once_under_the_starters_settings():
    settings = init(**{key: value for key, value in team().items() if key != "processors"})
    timeline = [("0s", page("cy")), ("10s", page("di")), ("20s", act("page", to="cy", text="Come quickly"))]
    assert told(timeline, settings, "4m") == ["0s cy-phone +cy", "10s di-phone +di", "20s cy-phone +page-3"]


def test_an_event_cannot_pass_for_a_page_and_an_absent_person_is_not_paged(hushbell_router):
    router = hushbell_router(team())
    router.send(source="page", dedup_key="page-1", title="Come", severity="critical", tags={"to": "di"})
    assert [each.channel for each in router.channel.take()] == ["ana-phone"]
    away(router, "di")
    for action, fields in (("page", {"text": "Come"}), ("assign", {"dedup_key": "page-1"})):
        with pytest.raises(Refused, match="di cannot be rung now"):
            router.act(action, to="di", **fields)


def test_an_export_replays_absences_swaps_pages_and_hand_overs(tmp_path):
    config = Config({"timezone": "UTC", **team()}, Path.cwd())
    lines = [
        (0, act("swap", rota="primary", person="bo", with_="cy")),
        (10, act("away", person="ana", for_="9m")),
        (20, fire("db", kind="state")),
        (30, act("end_away", id="w1")),
        (40, act("page", to="di", text="Come")),
        (50, act("ack", dedup_key="page-1")),
        (60, act("assign", dedup_key="db", to="di")),
        (4000, act("ack", dedup_key="db")),
    ]
    with closing(Database(sqlite_url(tmp_path / "store.db"))) as database:
        database.migrate()
        real = live(config, database, [(START + at, dict(line)) for at, line in lines])
        assert [each.channel[:-6] for each in real if not each.quiet] == ["bo", "ana", "di", "di", "cy"]
        again, summary = replayed(config, database, None, until=START + lines[-1][0] + SETTLE)
    assert (words(again), summary.warnings) == (words(real), [])
