"""The release's scenarios and seeded timelines still give what they gave."""

import re
from difflib import unified_diff

import pytest
from jinja2 import Environment

from release.replays import golden, play


@pytest.fixture(autouse=True, scope="module")
def templates_are_read_once():
    """Each router would compile the same templates anew, which takes as long as all the rest."""

    def remembering(method):
        known = {}

        def call(environment, source, *arguments):
            if (source, arguments) not in known:
                known[source, arguments] = method(environment, source, *arguments)
            return known[source, arguments]

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("parse", "compile"):
            patch.setattr(Environment, name, remembering(getattr(Environment, name)))
        yield


def corrected(text):
    """In the list of what an alert also covers, the release named its own alerts by their untranslated titles.

    And for a missed job it quoted the cron line, instead of saying when the job was due.
    """
    text = re.sub(r'(Last event: .*UTC\.) Expected: cron "0 3 .*', r"It was due at 2026-01-08 03:00 UTC. \1", text)

    def chinese(line):
        down = re.sub(r"Channel (\w+) is down", r"渠道 \1 不可用", line[0])
        return re.sub(r"Channel (\w+): budget exhausted", r"渠道 \1 的每日额度已用完", down)

    budget = re.sub(
        "Also covers.*", lambda line: line[0].replace(": budget exhausted", " has used up its daily budget"), text
    )
    return re.sub("同时涵盖.*", chinese, budget)


def same(aspect, frozen, today):
    lines = list(unified_diff(frozen[aspect], today[aspect], "the release", "today", n=2, lineterm=""))
    if lines:
        pytest.fail("\n".join([f"the {aspect} differ:", *lines[:40]]), pytrace=False)


@pytest.mark.parametrize("replay", golden(), ids=lambda replay: replay["name"])
def test_a_replay_gives_what_the_release_gave(replay):
    frozen, today = replay["record"], play(replay)
    same("notifications", frozen, today)
    same("verdicts", frozen, today)
    same("texts", {"texts": list(map(corrected, frozen["texts"]))}, today)
    same("reasons", frozen, today)
