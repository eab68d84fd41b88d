"""Freezes two stores that a plugin damaged, and that the release itself cannot start on."""

import multiprocessing

from hushbell import NEVER, Limiter, Pass, Pause, Processor, hookimpl
from release.making.pending import START, dumped, fire, recover
from release.pending import FOLDER

SETTINGS = {
    "timezone": "UTC",
    "channels": {"chat": {"type": "console"}, "slow": {"type": "console", "rate_limit": "1/1h"}},
    "processors": {"escalation": {"enabled": False}},
    "rules": [
        {"name": "slow", "match": {"source": "slow"}, "channels": ["slow"]},
        {"name": "brief", "match": {"source": "brief"}, "channels": ["chat"], "expire_after": "1m"},
        {"name": "rest", "channels": ["chat"]},
    ],
}


class Tagger(Processor):
    name = "tagger"

    def process(self, alert, ctx):
        if alert.dedup_key == "tagged":
            alert.tags["team"] = "db"
        return Pass()

    @staticmethod
    @hookimpl
    def hushbell_processors():
        return [Tagger]


class Stopper(Limiter):
    name = "stopper"

    def check(self, ctx):
        return Pause(until=NEVER, reason="stopped for good") if ctx.now > START else None

    def count(self, ctx, sends):
        pass

    @staticmethod
    @hookimpl
    def hushbell_limiters():
        return [Stopper]


def shared_tags():
    with dumped(FOLDER / "damaged" / "shared_tags.sql", SETTINGS, [Tagger]) as simulation:
        for event in (fire("before"), fire("closed-later"), fire("slow-told", "slow")):
            simulation.submit(event)
        simulation.commit()
        simulation.act("silence", {"dedup_key": "held", "for": "1h"})
        for event in (
            *(fire(key) for key in ("tagged", "told", "closed", "held")),
            fire("own-tags", tags={"team": "web"}),
            fire("queued", "slow"),
            fire("expired", "brief"),
            recover("closed"),
            recover("closed-later"),
            recover("slow-told", "slow"),
        ):
            simulation.submit(event)
            simulation.commit()
        simulation.run_until(START + 120)


def endless_pause():
    with dumped(FOLDER / "damaged" / "endless_pause.sql", SETTINGS, [Stopper]) as simulation:
        simulation.submit(fire("told"))
        simulation.run_until(START + 120)
        simulation.submit(fire("queued"))


def freeze(checkout):
    (FOLDER / "damaged").mkdir(exist_ok=True)
    endless_pause()
    with multiprocessing.Pool(1) as pool:  # the damage outlasts the engine, so it gets a process of its own
        pool.apply(shared_tags)
