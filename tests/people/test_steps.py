"""Steps and repeats, on the virtual clock. They need no people: channels do."""

from pathlib import Path

import pytest

from hushbell import Merge, Pass, Processor, SettingsError, hookimpl
from hushbell._config.config import Config
from hushbell_app.settings.advice import advice_on
from support.timelines import act, consoles, fire, recover, told

STEPS = [{"after": "5m", "to": ["b"]}, {"after": "20m", "to": ["c", "sms"]}]
CHANNELS = consoles("a", "b", "c", sms={"paid": True, "daily_budget": 99})
DB = fire("db", kind="state")


def settings(rule=None, **escalation):
    return {
        "channels": CHANNELS,
        "groups": {"default": ["a"], "empty": []},
        "rules": [{"name": "ops", "processors": {"escalation": {"steps": STEPS, **escalation}}, **(rule or {})}],
    }


def stepped(first, second):
    return [f"{first} b +db !", f"{second} c +db !", f"{second} sms +db !"]


def about(action, **fields):
    return act(action, dedup_key="db", **fields)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        pytest.param([], stepped("5m", "20m"), id="untouched"),
        pytest.param([("4m", DB), ("6m", DB)], stepped("5m", "20m"), id="resends"),
        pytest.param([("4m", about("ack"))], [], id="acknowledged"),
        pytest.param([("6m", recover("db"))], ["5m b +db !", "6m a -db", "6m b -db"], id="recovered"),
        pytest.param([("2m", about("ack")), ("12m", about("unack"))], ["12m a +db", *stepped("15m", "30m")], id="taken back"),
        pytest.param([("2m", about("silence", for_="10m"))], stepped("15m", "30m"), id="silenced"),
        pytest.param([("2m", about("silence", for_="1m"))], stepped("6m", "21m"), id="briefly silenced"),
        pytest.param([("2m", about("silence", for_="10m")), ("3m", about("ack", for_="20m"))], ["23m a +db", *stepped("26m", "41m")], id="both"),
        pytest.param([("2m", DB | {"severity": "warning"}), ("9m", DB)], stepped("12m", "27m"), id="a dip"),
        pytest.param([("2m", DB | {"severity": "warning"})], [], id="eased"),
        pytest.param([("2m", about("ack")), ("7m", DB | {"severity": "critical"})], ["7m a +db", *stepped("10m", "25m")], id="worse"),
        pytest.param([("2m", act("restart")), ("10m", act("restart", for_="1m"))], stepped("5m", "20m"), id="restarts"),
        pytest.param([("2m", act("restart", for_="28m"))], stepped("30m", "30m"), id="downtime"),
    ],
)  # fmt: skip
def test_the_clock_of_steps(later, expected):
    assert told([("0s", DB), *later], settings(), "1h") == ["0s a +db", *expected]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (fire("db", "critical"), stepped("5m", "20m")),
        (fire("db", kind="message"), stepped("5m", "20m")),
        (fire("db", "warning", kind="state"), []),
    ],
)
def test_which_alerts_take_steps(event, expected):
    assert told([("0s", event)], settings(), "1h") == ["0s a +db", *expected]


@pytest.mark.parametrize(
    ("silence", "expected"),
    [
        ({"daily": "12:02-12:12"}, stepped("15m", "30m")),
        ({"daily": "12:06-12:08", "discard": True}, stepped("5m", "22m")),
        ({"starts_at": "2026-01-05T12:01", "ends_at": "2026-01-05T12:03"}, stepped("7m", "22m")),
        ({"daily": "12:02-12:12", "weekdays": ["tue"]}, stepped("5m", "20m")),
        ({"daily": "12:02-12:12", "match": {"dedup_key": "web"}}, stepped("5m", "20m")),
        ({"daily": "12:02-12:12", "channels": ["b"]}, stepped("12m", "20m")),
    ],
)
@pytest.mark.parametrize("in_settings", [True, False])
def test_the_clock_stands_still_under_a_scheduled_silence(silence, expected, in_settings):
    made = [] if in_settings else [("10s", act("silence", **{"match": {}, **silence}))]
    timeline = [("0s", DB), *made, ("30s", act("restart"))]
    assert told(timeline, settings() | {"silences": [silence] * in_settings}, "1h") == ["0s a +db", *expected]


def test_a_daily_silence_stops_the_clock_each_day():
    silenced = settings(steps=[{"after": "30h", "to": ["b"]}]) | {"silences": [{"daily": "13:00-14:00"}]}
    assert told([("0s", DB)], silenced, "2d") == ["0s a +db", "1d a +db", "1d8h b +db !"]


def test_the_plan_counts_from_the_first_telling_at_error():
    timeline = [("0s", DB | {"severity": "warning"}), ("10m", DB)]
    assert told(timeline, settings(), "1h") == ["0s a +db", "10m a +db", *stepped("15m", "30m")]


def test_steps_replace_the_hop_and_leave_the_alert_as_it_is(hushbell_router):
    router = hushbell_router(settings({"escalate_to": ["c"]}, after="0s", steps=STEPS[:1]))
    router.send(**DB)
    router.clock.advance("1h")
    assert [(n.channel, str(n.severity)) for n in router.channel.sent] == [("a", "error"), ("b", "critical")]
    assert [(str(alert.severity), alert.escalated) for alert in router.alerts] == [("error", False)]


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        (["empty", "b", "c"], ["5m b +db !", "15m c +db !"]),
        (["empty", "empty", "c"], ["5m c +db !"]),
        (["b", "c", "empty"], ["5m b +db !", "10m c +db !", "15m a +db !"]),
        (["b", "b", "a"], ["5m b +db !", "10m b +db !", "15m a +db !"]),
    ],
)
def test_no_step_ends_in_nobody(to, expected):
    steps = [{"after": 300 * number, "to": name} for number, name in enumerate(to, 1)]
    assert told([("0s", DB)], settings(steps=steps), "1h") == ["0s a +db", *expected]


def test_repeats_follow_the_steps_skip_paid_channels_and_end():
    repeats = [f"{at} {channel} +db" for at in ("30m", "40m") for channel in "abc"]
    lines = told([("0s", DB)], settings(repeat="10m", repeat_for="45m"), "2h")
    assert lines == ["0s a +db", *stepped("5m", "20m"), *repeats]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([], ["10m", "20m", "30m"]),
        ([("4m", DB | {"severity": "critical"})], ["4m", "14m", "24m"]),
        ([("4m", about("ack", for_="10m"))], ["14m", "24m"]),
        ([("4m", about("silence", for_="10m"))], ["20m", "30m"]),
    ],
)
def test_a_repeat_counts_from_the_latest_ring(later, expected):
    lines = told([("0s", DB), *later], settings(steps=[], after="never", repeat="10m"), "30m")
    assert lines == [f"{at} a +db" for at in ["0s", *expected]]


def test_repeats_go_on_around_the_one_hop():
    lines = told([("0s", DB)], settings({"escalate_to": ["b", "sms"]}, steps=[], repeat="10m"), "30m")
    assert lines == ["0s a +db", "10m a +db", "15m a +db !", "15m b +db !", "15m sms +db !", "25m a +db", "25m b +db"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [({}, []), ({"escalate_to": ["a"]}, []), ({"escalate_to": ["b"]}, ["15m a +db !", "15m b +db !"])],
)
def test_a_hop_with_only_new_needs_someone_new(rule, expected):
    assert told([("0s", DB)], settings(rule, steps=[], only_new=True), "1h") == ["0s a +db", *expected]


def rung(router):
    return [each.channel for each in router.channel.take()]


@pytest.mark.parametrize("changed", [{"steps": [{"after": "1m", "to": ["a"]}]}, {"steps": [], "after": "0s"}])
def test_a_plan_survives_a_reload(hushbell_router, changed):
    router = hushbell_router(settings())
    router.send(**DB)
    router.reload(settings(**changed))
    router.clock.advance("1h")
    assert rung(router) == ["a", "b", "c", "sms"]


def test_a_hop_under_way_stays_a_hop(hushbell_router):
    router = hushbell_router(settings({"escalate_to": ["c"]}, steps=[]))
    router.send(**DB)
    router.reload(settings({"escalate_to": ["c"]}))
    router.act("ack", dedup_key="db", **{"for": "1m"})
    router.clock.advance("1h")
    assert rung(router) == ["a", "a", "a", "c"]


def test_a_step_whose_channel_was_removed_passes_on(hushbell_router):
    router = hushbell_router(settings())
    router.send(**DB)
    router.reload(settings(steps=[]) | {"channels": {name: CHANNELS[name] for name in ("a", "c")}})
    router.clock.advance("5m")
    assert rung(router) == ["a", "c"]


@pytest.mark.parametrize("step", ["-1m", "-10m", "-2d"])
def test_each_wait_keeps_its_length_when_the_clock_goes_back(hushbell_router, step):
    router = hushbell_router(settings())
    router.send(**DB)
    router.clock.advance("2m")
    router.send(**DB)  # the core measures a step from the last change that it stored
    router.act("clock_step", by=step)
    seen = []
    for wait in ("179s", "1s", "899s", "1s"):
        router.clock.advance(wait)
        seen.append(rung(router))
    assert seen == [["a"], ["b"], [], ["c", "sms"]]


def plugin(processor):
    return type("Plugin", (), {"hushbell_processors": hookimpl(lambda self: [processor])})()


def test_an_alert_that_takes_over_a_post_goes_on_with_its_steps():
    paced = settings() | {"processors": {"pace": {"within": {"error": "2m"}}, "cooldown": {"enabled": False}}}
    timeline = [("0s", DB), ("8m", about("ack")), ("9m", recover("db")), ("10m", DB)]
    assert told(timeline, paced, "1h") == ["2m a +db", "7m b +db !", "24m c +db !", "24m sms +db !"]


def test_a_latecomer_to_a_zone_event_takes_its_steps_with_it():
    class Gathers(Processor):
        name, phase = "gathers", "group"

        def process(self, alert, ctx):
            if not alert.gathering:
                ctx.gather([alert], id="zone", name="zone")
            return Pass()

    timeline = [("0s", DB), ("2m", fire("web", kind="state"))]
    lines = told(timeline, settings(steps=STEPS[:1]), "1h", plugins=[plugin(Gathers)])
    assert lines == ["0s a +db", "2m a +web", "5m b +db +web !"]


def test_a_step_is_not_lost_to_a_gate_that_stops_one_rerun():
    class StopsOnce(Processor):
        name = "stops_once"

        def process(self, alert, ctx):
            if ctx.event or ctx.note(alert):
                return Pass()
            ctx.set_note(alert, True)
            return Merge("not now")

    assert told([("0s", DB)], settings(), "1h", plugins=[plugin(StopsOnce)]) == ["0s a +db", *stepped("6m", "20m")]


@pytest.mark.parametrize(
    ("escalation", "message"),
    [
        ({"steps": STEPS[::-1]}, "none can be less than the one before"),
        ({"steps": [{"after": "5m", "to": []}]}, "steps[0].to"),
        ({"steps": [{"to": ["b"]}]}, "steps[0].after"),
        ({"repeat": "0s"}, "escalation.repeat"),
    ],
)
def test_mistakes_are_named(escalation, message):
    with pytest.raises(SettingsError) as error:
        Config(settings(**escalation), Path.cwd())
    assert message in str(error.value)


def rule(name, proceed=True, match=None, **escalation):
    return {"name": name, "continue": proceed, "match": match or {}, "processors": {"escalation": escalation}}


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ([rule("one", after="5m"), rule("two", after="20m")], ['"two", whose escalation.after = 20m is ignored']),
        ([rule("one"), rule("two", steps=STEPS)], ['give "one" all the steps']),
        ([rule("one", steps=STEPS) | {"escalate_to": ["b"]}], ["its escalate_to and escalation.after are not used"]),
        ([rule("one", after="5m"), rule("two", after="300s")], []),
        ([rule("one", after="5m"), rule("two")], []),
        ([rule("one", False, after="5m"), rule("two", after="20m")], []),
        ([rule("one", after="5m"), rule("stop", False), rule("two", after="20m")], []),
        ([rule("one", match={"source": "x"}, after="5m"), rule("two", match={"source": "y"}, after="20m")], []),
    ],
)
def test_check_names_escalation_settings_that_are_not_used(rules, said):
    advice = advice_on(Config({"channels": CHANNELS, "rules": rules}, Path.cwd()))
    assert len(advice) == len(said)
    assert all(words in line for words, line in zip(said, advice, strict=True))
