import json
from datetime import time
from types import SimpleNamespace

import pytest

from hushbell import Hold, Pass, Processor, SettingsError, format_time, hookimpl
from support.timelines import consoles, fire, recover, tuned

RECORDED = {"rules": [{"channels": []}]}


def morning(**table):
    return {"summaries": {"morning": {"at": "07:00", **table}}}


def summaries(router):
    return [sent for sent in router.channel.sent if not sent.alerts]


def times(router):
    return [format_time(sent.at)[5:16] for sent in summaries(router)]


def blip(router, key, length="1m", **fields):
    router.send(**fire(key, kind="state", **fields))
    router.clock.advance(length)
    router.send(**recover(key))


def test_it_lists_what_is_open_and_what_was_untold_in_each_channels_language(hushbell_router):
    router = hushbell_router(RECORDED | morning() | {"channels": consoles("en", zh={"language": "zh_cn"})})
    chinese = {"zh-CN": {"title": "外网中断"}}
    for length in ("2m", "3m"):
        blip(router, "wan", length, translations=chinese)
    router.send(**fire("gone", "critical"))
    router.send(**recover("gone", unreported=True))
    for name in ("pg", "loki"):
        router.send(**fire(name, title="Volume\nfull", tags={"volume": name, "site": "home"}))
    router.act("ack", dedup_key="pg", by="ana")
    router.clock.advance("1d")
    english, other = router.channel.sent
    assert (english.quiet, english.alerts, english.title) == (True, (), "📋 Summary: 2 open, 3 came and went")
    assert english.body.split("\n") == [
        "Still open:",
        "🔴 Volume full · volume=pg · open for 18 h 55 min · ana has it",
        "🔴 Volume full · volume=loki · open for 18 h 55 min",
        "",
        "Came and went without a ring:",
        "❓ gone is broken · 0 s · 2026-01-05 12:05 · No longer reported",
        "• wan is broken · 2 times, 5 min in all · the latest at 2026-01-05 12:02",
        "",
        "Covers the time since 2026-01-05 12:00",
    ]
    assert "• 外网中断 · 2 次，共 5 分钟" in other.body


@pytest.mark.parametrize(("always", "titles"), [(False, []), (True, ["📋 Summary: nothing is open"])])
def test_with_nothing_to_say_it_is_sent_only_if_always(hushbell_router, always, titles):
    router = hushbell_router(morning(always=always, match={"tags": {"site": "home"}}))
    blip(router, "told", tags={"site": "home"})
    router.send(title="A message that was told", tags={"site": "home"})
    router.send(**fire("elsewhere"))
    router.clock.advance("1d")
    assert [sent.title for sent in summaries(router)] == titles


def test_it_tells_nothing_in_the_gates_sense(hushbell_router):
    router = hushbell_router(morning() | {"silences": [{"daily": "11:00-08:00"}]})
    router.send(**fire("held"))
    router.send(**fire("brief"))
    router.clock.advance("19h30m")
    router.send(**recover("brief"))
    router.clock.advance("31m")
    assert [(sent.firing, sent.resolved) for sent in router.channel.sent] == [([], []), (["held"], [])]


def test_each_event_of_an_untold_message_is_listed_once(hushbell_router):
    router = hushbell_router(RECORDED | morning())
    for count in (3, 2, 0, 0):
        for _ in range(count):
            router.send(title="Motion", dedup_key="yard")
        router.clock.advance("20h")
    assert [sent.body.split("\n")[1].partition(" · ")[0] for sent in summaries(router)] == [
        "• Motion ×3",
        "• Motion ×2",
    ]


def test_what_only_another_channel_heard_is_untold_on_this_one(hushbell_router):
    class HoldsThePhone(Processor):
        name = "holds_the_phone"

        def process(self, alert, ctx):
            return (
                Hold(until=ctx.now + 600, reason="later", channels=["phone"]) if alert.dedup_key == "held" else Pass()
            )

    tables = {name: {"at": "07:00", "channels": [name]} for name in ("phone", "mail")}
    rules = [{"match": {"dedup_key": "mail-only"}, "channels": ["mail"]}]
    plugin = SimpleNamespace(hushbell_processors=hookimpl(lambda: [HoldsThePhone]))
    router = hushbell_router({"channels": consoles(*tables), "summaries": tables, "rules": rules}, plugins=[plugin])
    blip(router, "held")
    blip(router, "mail-only")
    router.clock.advance("1d")
    (sent,) = summaries(router)
    assert (sent.channel, sent.title, "held is broken" in sent.body) == (
        "phone",
        "📋 Summary: nothing open, 1 came and went",
        True,
    )


def test_state_and_text_are_bounded_and_a_late_critical_is_still_named(hushbell_router):
    router = hushbell_router(RECORDED | morning())

    def stored():
        memory = router._simulation.engine.world.memory
        return len(json.dumps([memory.items(s) for s in memory.spaces if s.startswith("summaries")]))

    sizes = []
    for number in range(400):
        blip(router, f"blip-{number}", 0, severity="warning", title="长" * 500)
        router.send(**fire(f"open-{number}"))
        sizes.append(stored() if number in (99, 399) else 0)
    blip(router, "late", severity="critical")
    router.clock.advance("1d")
    (sent,) = summaries(router)
    assert sizes[399] - sizes[99] < 5 < sizes[99]
    assert stored() < 300
    assert sent.title == "📋 Summary: 400 open, 401 came and went"
    assert len(sent.body) < 3000
    assert all(part in sent.body for part in ("and 390 more", "ring:\n• late is broken", "and 391 more"))


@pytest.mark.parametrize(
    ("start", "table", "expected"),
    [
        ("03-27T12:00", {"at": "07:00"}, ["03-28T06:00", "03-29T05:00", "03-30T05:00"]),
        ("03-27T12:00", {"at": "2:30"}, ["03-28T01:30", "03-29T01:30", "03-30T00:30"]),
        ("10-23T12:00", {"at": time(2, 30)}, ["10-24T00:30", "10-25T00:30", "10-26T01:30"]),
        ("10-23T12:00", {"weekdays": ["Sat", "MONDAY"]}, ["10-24T05:00", "10-26T06:00"]),
    ],
)
def test_it_keeps_to_the_wall_clock_through_daylight_saving(hushbell_router, hushbell_clock, start, table, expected):
    hushbell_clock.move_to(f"2026-{start}")
    router = hushbell_router(morning(always=True, **table) | {"timezone": "Europe/Berlin"})
    router.clock.advance("3d")
    assert times(router) == expected


@pytest.mark.parametrize(
    ("moment", "step", "expected"),
    [
        ("06:50", "-30m", ["01-06T07:00", "01-07T07:00"]),
        ("07:05", "-30m", ["01-06T07:00", "01-07T07:00"]),
        ("06:50", "30m", ["01-06T07:20", "01-07T07:00"]),
        ("07:05", "-2d", ["01-06T07:00", "01-05T07:00", "01-06T07:00", "01-07T07:00"]),
    ],
)
def test_a_step_of_the_clock_neither_repeats_nor_loses_one(hushbell_router, moment, step, expected):
    router = hushbell_router(morning(always=True))
    router.clock.move_to(f"2026-01-06T{moment}")
    router.act("clock_step", by=step)
    router.clock.move_to("2026-01-07T12:00")
    assert times(router) == expected


def test_a_reload_moves_the_time_and_keeps_the_tally(hushbell_router):
    router = hushbell_router(RECORDED | morning())
    blip(router, "wan")
    router.reload(RECORDED | morning(at="09:00"))
    router.clock.advance("1d")
    assert times(router) == ["01-06T09:00"]
    assert "wan is broken" in router.channel.sent[0].body


def test_a_removed_summary_is_forgotten(hushbell_router):
    router = hushbell_router(RECORDED | morning())
    blip(router, "wan")
    router.reload(RECORDED)
    router.clock.advance("1d")
    router.reload(RECORDED | morning())
    router.clock.advance("2d")
    assert router.channel.sent == []


def test_a_weekly_one_has_the_figures_of_its_own_week(hushbell_router):
    router = hushbell_router(morning(weekdays=["mon"], always=True) | tuned(escalation={"enabled": False}))
    router.send(**fire("lasting", kind="state"))
    for wait in ("4m", "1m"):
        router.clock.advance(wait)
        router.act("ack", dedup_key="lasting", **{"for": "30d"})
    blip(router, "day", "10m")
    router.restart()
    router.clock.advance("14h")
    blip(router, "night", "20m")
    router.clock.advance("14d")
    assert [sent.body.partition("\n\n")[0].split("\n") for sent in summaries(router)] == [
        ["Alerts: 3 · Rings: 3, 1 of them at night", "Mean time to acknowledge: 4 min", "Mean time to recover: 15 min"],
        ["Alerts: 0 · Rings: 0, 0 of them at night"],
    ]


def test_it_goes_to_groups_and_people(hushbell_router):
    names = {"channels": consoles("a", "b", "c"), "groups": {"some": ["a"]}, "people": {"ana": {"channels": ["b"]}}}
    router = hushbell_router(names | morning(channels=["some", "ana", "a"], always=True))
    router.clock.advance("1d")
    assert [sent.channel for sent in router.channel.sent] == ["a", "b"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"at": "25:00"}, "summaries.morning.at: .*time of day"),
        ({"at": 7}, "time of day"),
        ({"weekdays": ["mo"]}, "expected a day"),
        ({"weekdays": []}, "weekdays"),
        ({"channels": []}, "channels"),
        ({"channels": ["phnoe"]}, 'unknown channel or group "phnoe"'),
        ({"channels": ["morning"]}, "unknown channel"),
        ({"channels": ["sms"]}, '"sms" is paid'),
    ],
)
def test_wrong_settings_stop_the_start(hushbell_router, table, cause):
    with pytest.raises(SettingsError, match=cause):
        hushbell_router(morning(**table) | {"channels": consoles("phone", sms={"paid": True, "daily_budget": 5})})
