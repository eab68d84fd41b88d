"""Storms: what is sent, stored and computed grows no faster than the alerts, and nothing stays once all is over."""

import sys

import pytest

from hushbell import Retry
from posts.chats import Chats, edits_end, spy, together, whims
from support.timelines import act, fire, recover

CHANNELS = {
    "edits": spy(),
    "limited edits": spy(rate_limit="10/1m"),
    "threads": spy("updates", "thread"),
    "one alert": spy("updates", "one_alert"),
    "one limited alert": spy("updates", "one_alert", rate_limit="10/1m"),
}


def keys(count):
    return [f"k{number}" for number in range(count)]


def storm_recovers_one_by_one(chats, count):
    chats.do(together(*map(fire, keys(count))))
    chats.router.clock.advance("2h")
    for key in keys(count):
        chats.do(recover(key))
        chats.router.clock.advance("1s")


def singles_recover_at_once(chats, count):
    for key in keys(count):
        chats.do(fire(key))
        chats.router.clock.advance("6s")
    for key in keys(count):
        chats.do(recover(key))


def calls(work):
    """Python's function calls: a measure of work that a loaded machine does not change."""
    made = 0

    def count_call(frame, event, argument):
        nonlocal made
        made += event == "call"

    sys.setprofile(count_call)
    try:
        work()
    finally:
        sys.setprofile(None)
    return made


def cost(story, channel, count):
    chats = Chats(channel)
    made = calls(lambda: story(chats, count)) + calls(lambda: chats.router.clock.advance("3h"))
    assert {alert.dedup_key for alert in chats["chat"].mentions() if alert.state == "resolved"} == set(keys(count))
    assert chats.stored.keys() <= {"_refs"}
    return made, len(chats.router.audit)


@pytest.mark.parametrize("channel", ["edits", "limited edits", "threads"])
@pytest.mark.parametrize("story", [storm_recovers_one_by_one, singles_recover_at_once])
def test_six_times_the_alerts_cost_about_six_times_as_much(story, channel):
    (work, rows), (more_work, more_rows) = (cost(story, CHANNELS[channel], count) for count in (60, 360))
    assert more_work < 9 * work
    assert more_rows <= 12 * rows


def test_sending_one_alert_costs_no_more_behind_a_longer_queue():
    def a_minute_of_sends(waiting):
        chats = Chats(CHANNELS["one limited alert"])
        chats.do(together(*map(fire, keys(waiting))))
        sent, rows = len(chats.sent), len(chats.router.audit)
        made = calls(lambda: chats.router.clock.advance("1m"))
        assert (len(chats.sent), len(chats.router.audit)) == (sent + 10, rows)
        return made

    assert a_minute_of_sends(2500) < 1.5 * a_minute_of_sends(500)


def test_recoveries_do_not_wait_behind_a_long_line_of_edits():
    chats = Chats(CHANNELS["limited edits"])
    singles_recover_at_once(chats, 100)
    chats.router.clock.advance("30s")
    assert {key for sent in chats.sent for key in sent.resolved} == set(keys(100))
    chats.router.clock.advance("1h")
    assert {versions[-1].mood for versions in chats["chat"].posts} == {"recovered"}


def test_thirty_alerts_leave_one_post_that_stays_true():
    chats = Chats()
    chats.do(together(*map(fire, keys(30))))
    for done, key in enumerate(keys(30), 1):
        chats.do(recover(key))
        [versions] = chats["chat"].posts
        assert (set(versions[-1].resolved), versions[-1].firing) == (set(keys(done)), keys(30)[done:])
        assert bool(versions[-1].buttons) == (done < 30)
    assert versions[-1].mood == "recovered"


def test_an_alert_in_and_n_more_gets_a_quiet_post_and_keeps_the_post_firing():
    chats = Chats()
    chats.do(together(*map(fire, keys(52))))
    [versions] = chats["chat"].posts
    listed = [key for key in keys(52) if f"{key} is broken" in versions[0].body]
    hidden = [key for key in keys(52) if key not in listed]
    for key in [*listed, hidden[0]]:
        chats.do(recover(key))
    assert (versions[-1].mood, bool(versions[-1].buttons)) == ("firing", True)
    for key in hidden[1:]:
        chats.do(recover(key))
    assert (versions[-1].mood, versions[-1].buttons) == ("recovered", ())
    told = [sent.resolved for sent in chats.sent if not sent.edits and sent.quiet]
    assert [key for each in told for key in each if key in hidden] == hidden
    assert chats["chat"].rings == versions[:1]


@pytest.mark.parametrize("channel", CHANNELS.values(), ids=CHANNELS)
@pytest.mark.parametrize("whim", [None, "failed", "unsure, arrived", "deleted"])
def test_no_post_is_kept_once_all_has_recovered(channel, whim):
    chats = Chats(channel)
    steps = [fire("a"), together(fire("b"), fire("c")), fire("a", "critical"), act("ack", dedup_key="a")]
    steps += [act("unack", dedup_key="a"), recover("b"), fire("b"), recover("a"), recover("c"), recover("b")]
    chats.play([(f"{minute}m", whims(whim), step) for minute, step in enumerate(steps)])
    assert chats.stored.keys() <= {"_refs"}
    chats.router.restart("91d")
    assert chats.stored == {}


def test_an_edit_that_never_works_is_given_up():
    chats = Chats()
    chats.play([("0s", fire("a")), ("1m", edits_end(Retry("500")), recover("a"))], until="2d")
    assert chats.stored.keys() <= {"_refs"}
    assert chats.router.alerts == []


def test_posts_that_never_recover_are_forgotten_too():
    chats = Chats(rules=[{"channels": ["chat"], "notify_recovery": "never"}])
    chats.play([("0s", fire("a"), fire("door", "info", kind="message")), ("1m", recover("a"))])
    assert chats.stored["_posts"] == 2
    chats.router.clock.advance("2d")
    chats.router.restart("90d")
    assert chats.stored == {}
