"""Alerts that open together share values in memory. None of them may notice."""

from types import SimpleNamespace

import pytest

from hushbell import Processor, hookimpl
from support.timelines import fire, recover


@pytest.mark.parametrize("restart", [False, True])
def test_a_change_to_one_alert_of_a_storm_leaves_the_others_notes_and_timers(hushbell_router, restart):
    rung = []

    class Reminder(Processor):
        name = "reminder"

        def observe(self, alert, ctx):
            note = ctx.note(alert) or []
            note.append(alert.dedup_count)
            ctx.set_note(alert, note)
            ctx.set_timer("later", ctx.now + 60 * alert.dedup_count, alert)

        def on_timer(self, name, alert, ctx):
            rung.append((alert.dedup_key, ctx.now - alert.opened_at, ctx.note(alert)))

    router = hushbell_router(plugins=[SimpleNamespace(hushbell_processors=hookimpl(lambda: [Reminder]))])
    for key in "abcde":
        router.send(**fire(key))
    if restart:
        router.restart()
    router.send(**fire("b"))
    router.send(**recover("e"))
    router.clock.advance("5m")
    assert rung == [("a", 60, [1]), ("c", 60, [1]), ("d", 60, [1]), ("b", 120, [1, 2])]
