"""SIGKILL under load, during waits of pace, rings, edits and escalation steps. `KILLS` says how many times."""

import os
import random
import time
from collections import Counter
from contextlib import suppress

import pytest

from faults.readers import Phone, Room, Trap
from support import eventually, ledger

pytestmark = pytest.mark.slow

MOMENTS = ("a wait of pace", "a ring", "an edit", "a step", "between steps", "any time")
SETTINGS = """
server.admin_token = "{token}"
plugins.disabled = ["channels.token_bucket"]  # Discord's bucket would make each kill wait
processors.cooldown.enabled = false
processors.similar.enabled = false
people = {{ ana.channels = ["ana-phone"], bo.channels = ["bo-phone"], cy.channels = ["cy-phone"] }}

[channels]
hook = {{ type = "webhook", url = "{hook}" }}
room = {{ type = "discord", url = "{room[url]}", api_url = "{room[api_url]}" }}
ana-phone = {{ type = "webhook", url = "{ana.url}" }}
bo-phone = {{ type = "webhook", url = "{bo.url}" }}
cy-phone = {{ type = "webhook", url = "{cy.url}" }}

[[rules]]
match = {{ source = "hushbell" }}
channels = []

[[rules]]
match = {{ source = "jobs" }}
channels = ["room", "ana"]
processors.pace.within = {{ error = "0.2s" }}
processors.escalation.steps = [{{ after = "0.1s", to = ["bo"] }}, {{ after = "0.3s", to = ["cy"] }}]

[[rules]]
channels = ["hook"]
processors.escalation.enabled = false
"""


class Jobs:
    """A sender of problems. A lasting one goes on until every reader has been rung, so a lost wait or step shows."""

    def __init__(self, server, readers):
        self.server, self.readers = server, readers
        self.truth, self.lasting, self.accepted = {}, [], Counter()

    def report(self, key, state):
        event = {"dedup_key": key, "title": f"{key} failed", "severity": "error", "resolved": state == "resolved"}
        receipt = self.server.send(source="jobs", kind="state", **event)
        self.truth[key] = state
        self.accepted[key] += 1
        return receipt

    def begin(self, key):
        self.lasting.append(key)
        return self.report(key, "firing")

    def toggle(self, key):
        self.report(key, "resolved" if self.truth.get(key) == "firing" else "firing")

    def all_rung(self, key):
        return all(reader.was_rung(key) for reader in self.readers.values())

    def mend(self):
        """Every tenth is never mended."""
        for key in self.lasting:
            if self.truth[key] == "firing" and not key.endswith("9") and self.all_rung(key):
                self.report(key, "resolved")

    def unrung(self):
        return [(name, key) for name, each in self.readers.items() for key in self.lasting if not each.was_rung(key)]

    def misled(self):
        """A reader who has heard nothing of a problem that is over knows the truth."""
        words = {name: reader.last_words for name, reader in self.readers.items()}
        return [
            (name, key) for name in words for key in self.truth if words[name].get(key, "resolved") != self.truth[key]
        ]


@pytest.fixture
def trap():
    return Trap()


@pytest.fixture
def readers(trap):
    made = {"room": Room(trap), **{name: Phone(trap) for name in ("ana", "bo", "cy")}}
    yield made
    trap.released.set()
    for reader in made.values():
        reader.close()


def go_to(moment, key, jobs, trap, rng):
    """Begin a problem, and return when the moment has come."""
    room, bo, arrives = jobs.readers["room"], jobs.readers["bo"], rng.random() < 0.7
    if moment in ("a ring", "a step"):
        trap.set(room if moment == "a ring" else bo, "POST", arrives=arrives)
    receipt = jobs.begin(key)
    if moment == "a wait of pace":
        assert receipt["by"] == "pace" or receipt["verdict"] == "passed"  # it may ride along at once
    elif moment == "between steps":
        eventually(lambda: bo.was_rung(key))
    elif moment == "any time":
        time.sleep(rng.uniform(0, 0.6))
    else:
        if moment == "an edit":
            eventually(lambda: jobs.all_rung(key))
            trap.set(room, "PATCH", arrives=arrives)
            jobs.report(key, "resolved")
        assert trap.sprung.wait(60), f"{moment} never came for {key}"


def test_sigkill_loses_nothing_and_leaves_every_last_word_true(serve, mock, trap, readers):
    hook, kills, rng = mock(), int(os.environ.get("KILLS", len(MOMENTS))), random.Random(1)
    settings = SETTINGS.format(token=ledger.TOKEN, hook=hook.url, **readers | {"room": readers["room"].settings()})
    server = serve(settings)
    jobs = Jobs(server, readers)
    with ledger.Load(server, senders=2, pause=0.1) as load:
        for number in range(kills):
            load.wait_for_more(1)
            jobs.mend()
            for _ in range(rng.randint(0, 3)):
                jobs.toggle(f"flapper{rng.randrange(3)}")
            go_to(MOMENTS[number % len(MOMENTS)], f"job{number}", jobs, trap, rng)
            server.kill()
            trap.released.set()
            server.start()
    with suppress(AssertionError):  # the lists below say what is missing
        eventually(lambda: not jobs.unrung() and not jobs.misled(), timeout=120)
        eventually(lambda: not any(channel["waiting"] for channel in server.items("channels")))

    stored = Counter(event["dedup_key"] for event in server.items("events", source="jobs"))
    lost = [*(jobs.accepted - stored).elements(), *jobs.unrung()]
    phones = {name: reader for name, reader in readers.items() if name != "room"}
    repeated = {name: len(phone.ids) - len(set(phone.ids)) for name, phone in phones.items()}
    posts = len(readers["room"].posts)
    made = [each for each in server.items("notifications", channel="room", status="sent") if each["kind"] != "edit"]
    repeated["room"] = posts - len(made)
    print(
        f"\n{kills} kills. With pace, {posts} posts, {readers['room'].edits} edits and steps: "
        f"{jobs.accepted.total()} accepted, {len(lost)} lost, {sum(repeated.values())} repeated {repeated}, "
        f"{len(jobs.misled())} false last words. The load beside them:"
    )
    load.check(server, hook, kills)
    assert lost == []
    assert jobs.misled() == []
    assert all(0 <= count <= kills for count in repeated.values())
    assert [(name, key) for name in phones for key in jobs.lasting if len(phones[name].rings[key]) > 1] == []
