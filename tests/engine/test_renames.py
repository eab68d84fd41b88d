"""What names a channel or a source goes on meaning it after a rename."""

from pathlib import Path

import pytest

from hushbell._config.config import Config
from hushbell.testing import Router
from hushbell_app.runtime.jobs import Job
from hushbell_app.settings.advice import advice_on
from hushbell_app.store.inbox import Submission
from support.receivers import Spy
from support.timelines import act, fire, lines, played, recover


def settings(lead="lead", source="nas", **more):
    return {
        "channels": {"ops": {"type": "spy", "url": "one"}, lead: {"type": "spy", "url": "two"}},
        "sources": {source: {"token": "the-token", **more.pop("table", {})}},
        "processors": {"escalation": {"enabled": False}},
        "groups": {"default": ["ops"]},
        **more,
    }


def renaming(timeline, before, after, until="3h"):
    return lines(played([*timeline, ("2m", act("reload", settings=after))], before, until, plugins=[Spy]))


def state(source="nas", **fields):
    return {"source": source, "type": "disk", "kind": "state", "severity": "error", "title": "Full", **fields}


def test_an_open_alerts_step_rings_the_renamed_channel():
    def stepped(name):
        return settings(name, processors={"escalation": {"steps": [{"after": "5m", "to": name}]}})

    assert renaming([(0, fire("k"))], stepped("lead"), stepped("boss")) == ["0s ops +k", "5m boss +k !"]


def test_a_groups_repeat_rings_it_too():
    def grouped(name):
        processors = {"grouping": {"enabled": True, "repeat_interval": "2h"}, "escalation": {"enabled": False}}
        return settings(name, processors=processors, rules=[{"channels": [name]}])

    told = renaming([(0, fire("k", kind="state"))], grouped("lead"), grouped("boss"))
    assert told == ["30s lead +k", "2h5m30s boss +k"]


def test_a_silence_of_a_channel_goes_on():
    timeline = [(0, act("silence", match={}, channels=["lead"], for_="1h")), ("5m", fire("k"))]
    before, after = (settings(name, rules=[{"channels": [name]}]) for name in ("lead", "boss"))
    assert renaming(timeline, before, after) == ["1h boss +k"]


@pytest.mark.parametrize(
    "match", [{"source": "nas"}, {"source": ["x", "nas"]}, {"source": "nas", "dedup_key": "nas/disk/"}]
)
def test_a_silence_of_a_source_goes_on(match):
    timeline = [(0, act("silence", match=match, for_="1h")), ("5m", state("files"))]
    assert renaming(timeline, settings(), settings(source="files")) == ["1h ops +files/disk/"]


def test_the_settings_own_matches_go_on_and_check_points_them_out():
    kept = {
        "rules": [{"match": {"source": "nas"}, "channels": ["lead"]}],
        "silences": [{"match": {"source": {"not": "nas"}}, "daily": "12:00-14:00"}],
    }
    after = settings(source="files", **kept)
    assert renaming([("5m", state("files"))], settings(**kept), after) == ["5m lead +files/disk/"]
    assert [line.partition(";")[0] for line in advice_on(Config(after, Path.cwd(), plugins=[Spy]))] == [
        'rules[0].match.source: the settings have no source "nas"',
        'silences[0].match.source: the settings have no source "nas"',
    ]
    assert advice_on(Config(settings(**kept), Path.cwd(), plugins=[Spy])) == []


def test_a_refire_under_the_new_name_is_the_same_problem():
    before, after = (settings(source=n, processors={"pace": {"within": {"error": "1m"}}, "escalation": {"enabled": False}}) for n in ("nas", "files"))  # fmt: skip
    timeline = [(0, state(dedup_key="k")), (110, recover("k", source="nas")), (130, state("files", dedup_key="k"))]
    assert renaming(timeline, before, after) == ["1m ops +k"]


def test_a_quiet_source_does_not_recover_by_being_renamed():
    table = {"expect": {"every": "1m"}}
    timeline = [("1h", act("ping", source="files")), ("3610s", act("ping", source="files"))]
    told = renaming(timeline, settings(table=table), settings(source="files", table=table), "61m")
    assert told == ["1m6s ops +hushbell/source_quiet/nas", "1h ops -hushbell/source_quiet/nas"]


def test_a_running_job_is_still_timed():
    told = renaming([(0, act("ping", source="nas", signal="start"))], settings(), settings(source="files"))
    assert told == ["1h ops +hushbell/job_stuck/files"]


@pytest.mark.parametrize(("writers", "followers"), [("nas", "files"), ("files", "nas")])
def test_the_writer_knows_a_source_that_a_follower_calls_otherwise(writers, followers):
    router = Router(settings(source=writers), plugins=[Spy])
    router.send(**state(writers))
    follower = Config(settings(source=followers), Path.cwd(), plugins=[Spy])
    letter = Submission(
        [follower.settings.event(state(followers, resolved=True))], marks=follower.fingerprints["sources"]
    )
    [receipt] = Job(letter).run(router._simulation.engine)
    assert (receipt.alert_id, receipt.verdict) == ("a1", "passed")
