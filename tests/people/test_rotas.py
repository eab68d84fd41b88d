"""Rotas, handovers and covers, on the virtual clock, which starts on Monday 2026-01-05 at 12:00 UTC."""

import random
from contextlib import closing
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from hushbell import NotFound, Refused, SettingsError, format_time, parse_time
from hushbell._config.config import Config
from hushbell_app.settings.advice import advice_on
from hushbell_app.store.database import Database, sqlite_url
from hushbell_plugins.people.rotas._records import Cover, Version
from hushbell_plugins.people.rotas._settings import Rota
from hushbell_plugins.people.rotas._timetable import Timetable
from hushbell_plugins.people.rotas._turns import Turns
from store.test_export import SETTLE, START, live, replayed, words
from support.timelines import act, consoles, fire, told

PEOPLE = ("ana", "bo", "cy")
DB = fire("db", kind="state")


def team(escalation=None, people=PEOPLE, **rota):
    """Ana hands over to Bo at 13:00."""
    return {
        "channels": consoles("room", *(f"{name}-phone" for name in PEOPLE)),
        "groups": {"default": ["room"]},
        "people": {name: {"channels": [f"{name}-phone"]} for name in people},
        "rotas": {"primary": {"people": ["ana", "bo"], "starts": "2026-01-04T13:00", "shift": "1d", **rota}},
        "rules": [{"channels": ["primary"], "processors": {"escalation": escalation or {"after": "never"}}}],
    }


def cover(person="cy", **fields):
    return act("cover", rota="primary", person=person, **fields)


def shifts(start, end, **rota):
    table = Timetable(
        "r", [Version(Turns.of(Rota.model_validate({"people": PEOPLE, **rota}), ZoneInfo("Europe/Berlin")))]
    )
    return [
        (each.person, format_time(each.ends_at)[5:16]) for each in table.between(parse_time(start), parse_time(end))
    ]


@pytest.mark.parametrize(
    ("rota", "start", "end", "expected"),
    [
        pytest.param({"starts": "2026-03-16T09:00"}, "2026-03-15", "2026-03-31", [(None, "03-16T08:00"), ("ana", "03-23T08:00"), ("bo", "03-30T07:00"), ("cy", "04-06T07:00")], id="weekly, into summer"),
        pytest.param({"starts": "2026-10-24T09:00", "shift": "12h"}, "2026-10-24T07:00", "2026-10-25T09:00", [("ana", "10-24T19:00"), ("bo", "10-25T08:00"), ("cy", "10-25T20:00")], id="twice a day, into winter"),
        pytest.param({"starts": "2026-03-28T02:30", "shift": "1d"}, "2026-03-28T12:00", "2026-03-29T12:00", [("ana", "03-29T01:00"), ("bo", "03-30T00:30")], id="a time that is skipped"),
        pytest.param({"starts": "2026-10-24T02:30", "shift": "1d"}, "2026-10-24T12:00", "2026-10-25T12:00", [("ana", "10-25T00:30"), ("bo", "10-26T01:30")], id="a time that comes twice"),
        pytest.param({"starts": "2026-01-05T09:00", "timezone": "Asia/Shanghai"}, "2026-01-06", "2026-01-07", [("ana", "01-12T01:00")], id="its own zone"),
        pytest.param({"starts": "2026-03-23T08:00Z"}, "2026-03-24", "2026-03-25", [("ana", "03-30T07:00")], id="an offset"),
        pytest.param({"starts": "2026-01-05", "daily": "09:00-17:00", "weekdays": ["Mon", "friday"]}, "2026-01-09T09:00", "2026-01-12T09:00", [("ana", "01-09T16:00"), (None, "01-12T08:00"), ("bo", "01-12T16:00")], id="office hours"),
        pytest.param({"starts": "2026-01-05", "daily": "22:00-06:00", "weekdays": ["sun"]}, "2026-01-11T22:00", "2026-01-12T06:00", [("ana", "01-11T23:00"), ("bo", "01-12T05:00"), (None, "01-18T21:00")], id="a night across the week's end"),
        pytest.param({"starts": "2026-01-05", "weekdays": ["sat", "sun"]}, "2026-01-06", "2026-01-11", [(None, "01-09T23:00"), ("ana", "01-11T23:00")], id="whole days"),
    ],
)  # fmt: skip
def test_handovers_keep_their_local_time(rota, start, end, expected):
    assert shifts(start, end, **rota) == expected


@pytest.mark.parametrize("seed", range(40))
def test_shifts_fill_the_time_and_agree_with_the_wall_clock(seed):
    rng = random.Random(seed)
    zone = ZoneInfo(rng.choice(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"]))
    hours, (opens, closes) = rng.choice([1, 8, 24, 168]), rng.sample(range(24), 2)
    days = rng.sample(["mon", "tue", "wed", "thu", "fri", "sat", "sun"], rng.randint(1, 7))
    fields = {"starts": "2026-03-01T02:00", "shift": hours * 3600, "daily": f"{opens}:00-{closes}:00", "weekdays": days}
    start = parse_time("2026-03-25")
    begins = [start + rng.randrange(14 * 86400) for _ in range(3)]
    covers = [Cover(n, "r", f"cover{n}", at, at + rng.randrange(1, 3 * 86400), "") for n, at in enumerate(begins)]
    listed = list(
        Timetable("r", [Version(Turns.of(Rota(people=PEOPLE, **fields), zone))], covers).between(
            start, start + 14 * 86400
        )
    )
    assert all(one.starts_at < one.ends_at == other.starts_at for one, other in pairwise(listed))
    for moment in (start + rng.randrange(14 * 86400) for _ in range(300)):
        wall = datetime.fromtimestamp(moment, zone)
        hour = (wall.toordinal() - datetime(2026, 3, 1, tzinfo=zone).toordinal()) * 24 + wall.hour  # from a Sunday
        day = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][(hour - opens) // 24 % 7]
        inside = day in days and (hour - opens) % 24 < (closes - opens) % 24
        expected = [PEOPLE[(hour - 2) // hours % 3] if inside else None]
        expected += [each.person for each in covers if each.starts_at <= moment < each.ends_at]
        assert wall.fold or [each.person for each in listed if each.starts_at <= moment < each.ends_at] == expected[-1:]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        pytest.param([], ["1h bo-phone +db", "1d1h ana-phone +db"], id="each handover"),
        pytest.param([("5m", act("ack", dedup_key="db"))], [], id="taken"),
        pytest.param([("50m", act("restart", for_="20m"))], ["1h10m bo-phone +db", "1d1h ana-phone +db"], id="downtime"),
        pytest.param([("61m", act("restart"))], ["1h bo-phone +db", "1d1h ana-phone +db"], id="a restart"),
        pytest.param([("50m", act("silence", dedup_key="db", for_="1h"))], ["1h50m bo-phone +db", "1d1h ana-phone +db"], id="silenced"),
        pytest.param([("50m", act("silence", dedup_key="db", for_="25h"))], ["1d1h50m ana-phone +db"], id="silenced through a shift"),
        pytest.param([("10m", cover(for_="10m"))], ["10m cy-phone +db", "20m ana-phone +db", "1h bo-phone +db", "1d1h ana-phone +db"], id="a cover"),
        pytest.param([("10m", cover("ana", for_="2d"))], [], id="the same person stays on"),
        pytest.param([("10m", cover(for_="2d")), ("20m", cover("bo", for_="5m"))], ["10m cy-phone +db", "20m bo-phone +db", "25m cy-phone +db"], id="the latest wins"),
        pytest.param([("10m", cover(starts_at="2026-01-05T12:30", ends_at="2026-01-08T00:00"))], ["30m cy-phone +db"], id="a later cover"),
        pytest.param([("10m", cover(for_="2d")), ("2h", act("end_cover", id="c1"))], ["10m cy-phone +db", "2h bo-phone +db", "1d1h ana-phone +db"], id="ended early"),
        pytest.param([("10m", act("cover", rota="primary", by="cy", for_="2d"))], ["10m cy-phone +db"], id="whoever asks"),
    ],
)  # fmt: skip
def test_whoever_comes_on_call_is_rung_once(later, expected):
    unreminded = team() | {"processors": {"cooldown": {"remind_after": "never"}}}
    assert told([("0s", DB), *later], unreminded, "26h") == ["0s ana-phone +db", *expected]


@pytest.mark.parametrize(("later", "rung"), [([], "1h bo-phone"), ([("30m", cover(for_="1d"))], "30m cy-phone")])
def test_a_handover_rings_serious_problems_together(later, rung):
    alerts = [
        DB,
        fire("web", "critical", kind="state"),
        fire("warm", "warning", kind="state"),
        fire("bell", kind="message"),
    ]
    timeline = [(number * 120, alert) for number, alert in enumerate(alerts)]
    assert told([*timeline, *later], team(), "2h")[4:] == [f"{rung} +db +web"]


def test_with_nobody_on_call_the_default_group_is_told(hushbell_router):
    router = hushbell_router(team(daily="09:00-12:30"))
    router.send(**DB)
    router.clock.advance("40m")
    router.send(**fire("web", kind="state"))
    router.clock.advance("1d")
    assert [(each.channel, sorted(each.firing)) for each in router.channel.sent] == [
        ("ana-phone", ["db"]),
        ("room", ["db"]),
        ("room", ["web"]),
        ("bo-phone", ["db", "web"]),
    ]
    assert "primary: nobody is on call until 2026-01-06T09:00:00Z" in [each["reason"] for each in router.audit]


def test_steps_and_repeats_ring_whoever_is_on_call_by_then():
    settings = team({"steps": [{"after": "70m", "to": ["second"]}], "repeat": "1h"})
    settings["rotas"]["second"] = {"people": ["ana", "cy"], "starts": "2026-01-04T13:10", "shift": "1d"}
    later = ["1h bo-phone +db", "1h10m cy-phone +db !", "2h10m bo-phone +db", "2h10m cy-phone +db"]
    assert told([("0s", DB)], settings, "3h") == ["0s ana-phone +db", *later]


def test_pace_does_not_delay_a_handover():
    paced = team() | {"processors": {"pace": {"within": {"error": "10m"}}}}
    timeline = [("55m", DB), ("56m", fire("bell", "critical", kind="message"))]
    assert told(timeline, paced, "2h") == ["56m ana-phone +bell +db", "1h bo-phone +db"]


@pytest.mark.parametrize("since", [None, START + 3 * 86400])
def test_an_export_replays_covers_even_those_from_before_it(tmp_path, since):
    config, day = Config({"timezone": "UTC", **team()}, Path.cwd()), 86400
    lines = [
        (0, cover("bo", for_="1m")),
        (100.0001, cover(for_="5d")),
        (200, cover("ana", starts_at="2026-01-08T12:30", for_="10m")),
        (3 * day + 60, DB),
        (3 * day + 3000, act("end_cover", id="c2")),
    ]
    with closing(Database(sqlite_url(tmp_path / "store.db"))) as database:
        database.migrate()
        real = live(config, database, [(START + at, dict(line)) for at, line in lines])
        assert [each.channel[:-6] for each in real] == ["cy", "ana", "cy", "bo", "ana"]
        again, summary = replayed(config, database, since, until=START + lines[-1][0] + SETTLE)
    assert (words(again), summary.warnings) == (words(real), [])


def notices(router):
    sent = router.channel.take()
    assert all(each.quiet for each in sent)
    return sorted((each.channel, each.title) for each in sent)


def test_people_are_told_quietly_of_their_shifts(hushbell_router):
    router = hushbell_router(team(announce=True))
    router.clock.advance("1h")
    assert router.channel.sent[0].body == "Your shift lasts until 2026-01-06 13:00."
    assert notices(router) == [("bo-phone", "You are on call: primary")]
    router.restart()
    router.act("cover", rota="primary", person="cy", **{"for": "1h"})
    assert notices(router) == [("bo-phone", "cy covers primary"), ("cy-phone", "You are on call: primary")]
    router.act("cover", rota="primary", person="cy", starts_at="2026-01-06T14:00", **{"for": "1h"})
    assert notices(router) == [("ana-phone", "cy covers primary"), ("cy-phone", "cy covers primary")]
    router.act("end_cover", id="c2")
    assert notices(router) == [(f"{name}-phone", "cy no longer covers primary") for name in ("ana", "cy")]


def on_call(router):
    router.channel.take()
    router.send(**fire(f"probe{len(router.alerts)}", "critical", kind="message"))
    return [each.channel.removesuffix("-phone") for each in router.channel.take()]


def test_a_cover_ends_with_its_person(hushbell_router):
    router = hushbell_router(team())
    router.act("cover", rota="primary", person="cy", **{"for": "1d"})
    router.reload(team())
    assert on_call(router) == ["cy"]
    router.reload(team(people=("ana", "bo")))
    assert on_call(router) == ["ana"]
    router.reload(team())
    assert on_call(router) == ["ana"]


def test_when_the_clock_goes_back_covers_stay_begun_or_ended_and_handovers_keep_their_time(hushbell_router):
    router = hushbell_router(team())
    router.act("cover", rota="primary", person="cy", **{"for": "10m"})
    router.act("clock_step", by="-5m")
    assert on_call(router) == ["cy"]
    router.clock.advance("16m")
    router.act("clock_step", by="-5m")
    assert on_call(router) == ["ana"]
    router.clock.move_to("2026-01-05T12:59:59Z")
    assert on_call(router) == ["ana"]
    router.clock.advance("1s")
    assert on_call(router) == ["bo"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rota": "second", "for": "1h"}, "rota: expected one of primary"),
        ({"person": "di", "for": "1h"}, "person: expected one of ana, bo, cy"),
        ({"person": None, "for": "1h"}, "person: expected one of"),
        ({}, 'give either "for" or ends_at'),
        ({"for": "1h", "ends_at": "2026-02-01T00:00"}, 'give either "for" or ends_at'),
        ({"ends_at": "2026-01-05T11:00"}, "in the past"),
        ({"starts_at": "2026-02-02T00:00", "ends_at": "2026-02-01T00:00"}, "must be later"),
        ({"for": "3000d"}, "within two years"),
        ({"ends_at": "9999-12-31T23:59"}, "between the years"),
        ({"ends_at": "soon"}, "ends_at"),
        ({"starts_at": "05/02/2026 09:00", "for": "1h"}, 'starts_at: .* such as "2026-01-05T09:00"'),
    ],
)
def test_a_bad_cover_is_refused(hushbell_router, fields, message):
    router = hushbell_router(team())
    with pytest.raises(Refused, match=message):
        router.act("cover", {"rota": "primary", "person": "cy", **fields})
    with pytest.raises(NotFound):
        router.act("end_cover", id="c1")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (team(people=["ana"]), 'rotas.primary.people: unknown person "bo"; known: ana'),
        *(
            (team(starts=written), 'starts: expected a date and a time, year first, such as "2026-01-05T09:00"')
            for written in ("monday", "05/01/2026 09:00", "5.1.2026", "2026/01/05 09:00", "5 Jan 2026")
        ),
        (team(shift="0s"), "rotas.primary.shift"),
        (team(daily="9-17"), "expected two different times of day"),
        (team(weekdays=["someday"]), "expected a day"),
        (team() | {"rotas": {"ana": {"people": ["bo"], "starts": "2026-01-01"}}}, "a person has the same name"),
        (team({"steps": [{"after": "5m", "to": ["primry"]}]}), 'did you mean "primary"?'),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(SettingsError) as error:
        Config(settings, Path.cwd())
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("rota", "said"),
    [
        ({}, []),
        ({"weekdays": ["mon", "tue", "wed", "thu", "fri"]}, ["48 hours a week (sat 00:00 - mon 00:00)"]),
        ({"daily": "09:00-17:30", "weekdays": ["mon", "tue"]}, ["151 hours a week (mon 17:30 - tue 09:00, tue 17:30 - mon 09:00)"]),
        ({"shift": "12h", "daily": "22:00-06:00"}, ["112 hours a week", 'never has ana on call, since those turns fall outside its hours; set shift = "1d"']),
        ({"starts": "2999-01-01T00:00Z"}, ["nobody on call before 2999-01-01"]),
    ],
)  # fmt: skip
def test_check_names_the_hours_with_nobody_on_call(rota, said):
    advice = advice_on(Config(team(**{"starts": "2020-01-06T09:00", **rota}), Path.cwd()))
    assert len(advice) == len(said)
    assert all(words in line for words, line in zip(said, advice, strict=True))


@pytest.mark.parametrize(
    ("night", "rules", "notes"),
    [
        ({}, [["day", "night", "room"]], 0),
        ({}, [["day", "night"], ["day"]], 1),
        ({"daily": "21:00-08:00"}, [["day", "night"]], 2),
        ({"timezone": "Asia/Tokyo"}, [["day", "night"]], 2),
        ({}, [], 2),
    ],
)
def test_check_is_content_with_rotas_that_fill_each_others_hours(night, rules, notes):
    rota = {"people": ["ana"], "starts": "2020-01-06T08:00"}
    rotas = {"day": rota | {"daily": "08:00-20:00"}, "night": rota | {"daily": "20:00-08:00"} | night}
    settings = team() | {"timezone": "UTC", "rotas": rotas, "rules": [{"channels": each} for each in rules]}
    assert sum("hours a week" in line for line in advice_on(Config(settings, Path.cwd()))) == notes


def test_no_event_calls_the_plugins_and_a_single_user_stores_nothing_of_them(hushbell_router):
    engine = hushbell_router()._simulation.engine
    called = {
        method
        for method, slots in engine._runner.having.items()
        for s in slots
        if s.name in ("people", "rotas", "pager")
    }
    assert called == {"on_start"}
    assert not [
        space
        for space, kept in engine.world.memory.spaces.items()
        if kept and space.startswith(("rotas", "people", "pager", "_names"))
    ]
