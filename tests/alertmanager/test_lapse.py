import pytest


@pytest.fixture
def router(hushbell_router):
    return hushbell_router()


def fire(router, lasts=240, **fields):
    ends_at = lasts and router.clock.now + lasts
    router.send(**{"kind": "state", "type": "Down", "ends_at": ends_at, **fields})


def closes_after(router, seconds):
    router.clock.advance(seconds - 1)
    was_open = bool(router.alerts)
    router.clock.advance(1)
    return was_open and not router.alerts


@pytest.mark.parametrize(("language", "words"), [("en", "source went quiet"), ("zh-CN", "来源已无消息")])
def test_an_alert_closes_a_grace_after_its_last_end(hushbell_router, language, words):
    router = hushbell_router({"language": language})
    for _ in range(20):
        router.clock.advance(75)
        fire(router)
    assert closes_after(router, 240 + 60)
    firing, recovery = router.channel.sent
    assert recovery.resolved == firing.firing
    assert words in recovery.body


def test_a_resend_within_the_grace_keeps_it_open(router):
    fire(router)
    router.clock.advance(299)
    fire(router)
    assert closes_after(router, 300)
    assert len(router.channel.sent) == 2


def test_an_end_that_moves_closer_counts(router):
    fire(router, 3600)
    fire(router, 10)
    assert closes_after(router, 70)


def test_an_event_without_an_end_takes_the_end_back_and_stops_the_timers(router):
    fire(router)
    fire(router, None)
    router.clock.advance("1h")
    assert router.alerts
    assert router._simulation.engine.next_due() > router.clock.now + 3600
    fire(router)
    assert closes_after(router, 300)


def test_a_rule_sets_the_grace_or_switches_it_off(hushbell_router):
    rules = [
        {"match": {"type": "Down"}, "processors": {"lapse": {"grace": "5s"}}},
        {"match": {"type": "Kept"}, "processors": {"lapse": {"enabled": False}}},
    ]
    router = hushbell_router({"rules": rules})
    fire(router)
    assert closes_after(router, 245)
    fire(router, type="Kept")
    router.clock.advance("1h")
    assert router.alerts


@pytest.mark.parametrize("at", [1, 100, 240, 290])
def test_a_restart_that_takes_no_time_changes_nothing(router, at):
    fire(router)
    router.clock.advance(at)
    router.restart()
    assert closes_after(router, 300 - at)


@pytest.mark.parametrize(("at", "down"), [(1, 20), (10, 280), (100, 3600), (270, 20), (298, 4)])
def test_after_downtime_the_sender_gets_all_its_time_again(router, at, down):
    fire(router)
    router.clock.advance(at)
    router.restart(down)
    assert closes_after(router, 300)


REPEATING = {"sources": {"default": {"repeat_interval": "4h"}}}


def test_a_source_with_a_repeat_interval_lapses_after_three_missed_repeats(hushbell_router):
    router = hushbell_router(REPEATING)
    for _ in range(2):
        fire(router, None)
        router.clock.advance("8h10m")
    fire(router, None)
    assert closes_after(router, 12 * 3600 + 60)
    assert "went quiet" in router.channel.sent[-1].body


def test_a_repeat_interval_leaves_messages_and_other_sources_alone(hushbell_router):
    router = hushbell_router(REPEATING)
    fire(router, None, kind="message")
    fire(router, None, source="other")
    router.clock.advance("13h")
    assert len(router.alerts) == 2


def test_a_new_repeat_interval_reaches_open_alerts_and_gives_them_all_their_time(router):
    fire(router, None)
    router.clock.advance("3d")
    router.reload(REPEATING)
    assert closes_after(router, 12 * 3600 + 60)


def test_repeats_missed_while_hushbell_was_away_do_not_count(hushbell_router):
    router = hushbell_router(REPEATING)
    fire(router, None)
    router.restart("1d")
    assert closes_after(router, 12 * 3600 + 60)


@pytest.mark.parametrize("step", ["-10m", "-2d", "10m", "2d"])
def test_a_step_of_the_clock_ends_no_alert_that_is_resent_and_delays_no_lapse(router, step):
    fire(router)
    router.act("clock_step", by=step)
    for _ in range(12):
        router.clock.advance(75)
        assert router.alerts
        fire(router)
    assert closes_after(router, 300)
    [ended] = [each for each in router.channel.sent if each.resolved]
    assert [alert.unreported for alert in ended.alerts] == [True]
