"""The Slack type, with Slack's own Socket Mode client, against a stand-in."""

import json
import logging
import re

import pytest

from hushbell import Broken, Post, Rejected, Retry
from hushbell_channels.native.slack import Slack
from support import eventually
from support.native import (
    BIG_PICTURE,
    BUTTONS,
    HOSTILE,
    LINKS,
    PICTURE,
    REFERENCES,
    FakeLine,
    longest,
    recovered,
    ring,
    taken,
)
from support.slack import SlackStandIn


@pytest.fixture
def slack(closing):
    return closing(SlackStandIn())


def channel(slack, place="#ops", **settings):
    return Slack(Slack.Settings(**slack.settings(place) | settings))


@pytest.mark.parametrize("place", ["#ops", "OPS", "+C000000001", "C000000001"])
def test_fire_acknowledge_and_recover_leave_one_message(slack, place):
    sent = channel(slack, place).send(ring(buttons=BUTTONS, links=LINKS, references=REFERENCES))
    [post] = slack.posts
    assert (post["text"], post["shown"]) == ("Camera offline\nNo frames", "Camera offline\nNo frames\nSource · Runbook")
    assert (post["links"], len(post["buttons"])) == ([link.url for link in REFERENCES], 3)
    assert channel(slack, place).send(taken(sent)) == sent
    assert post["shown"] == "Camera offline\nAcknowledged by ana"
    assert channel(slack, place).send(recovered(sent, plain=True)) == sent
    assert (post["shown"], post["buttons"], slack.posts) == ("Recovered\nRecovered after 14 min", [], [post])


def test_a_ring_in_a_thread_shows_in_the_channel_and_a_quiet_post_does_not(slack):
    first = Post("n1", channel(slack).send(ring()).ref)
    channel(slack).send(ring("n2", thread=first))
    channel(slack).send(recovered(thread=first))
    assert [post["thread_ts"] for post in slack.posts[1:]] == [slack.posts[0]["ts"]] * 2
    assert slack.rings == slack.posts[:2]


def test_an_edit_of_a_post_that_is_gone_is_rejected(slack):
    sent = channel(slack).send(ring())
    slack.messages.clear()
    assert channel(slack).send(recovered(sent)) == Rejected("the post is gone, or can no longer be edited")


@pytest.mark.parametrize("plain", [False, True])
def test_senders_text_stays_text(slack, plain):
    channel(slack).send(ring(title=HOSTILE, body=HOSTILE, plain=plain))
    [post] = slack.posts
    assert not re.search(r"[<>]|@\w|&lt; ", post["text"])
    assert (post["mrkdwn"], post["parse"], post["links"]) == (False, "none", [])
    assert post["blocks"] == [] if plain else post["shown"] == f"{HOSTILE}\n{HOSTILE}"


@pytest.mark.parametrize("piece", ["&", "🔴", "@", '"'])
def test_the_longest_text_arrives_whole_also_in_an_edit(slack, piece):
    sent = channel(slack).send(longest(channel(slack), piece))
    assert channel(slack).send(longest(channel(slack), piece, sent)) == sent
    assert slack.posts[0]["shown"].count("END") == 2 and slack.posts[0]["links"]


def test_pictures(slack):
    channel(slack).send(ring(picture=PICTURE))
    channel(slack).send(ring("n2", image="https://nvr.example/snap.jpg"))
    assert list(slack.files.values()) == [
        {"data": PICTURE.data, "channel": "C000000001", "thread_ts": slack.posts[0]["ts"]}
    ]
    assert slack.posts[1]["image"] == "https://nvr.example/snap.jpg"


@pytest.mark.parametrize("fields", [{"picture": BIG_PICTURE}, {"image": "http://nvr/snap.jpg"}])
def test_a_refused_picture_leaves_the_text(slack, fields):
    assert channel(slack).send(ring(**fields)).detail == "sent without the picture"
    assert [post["shown"] for post in slack.posts] == ["Camera offline\nNo frames"]


def test_without_an_app_token_the_links_serve(slack):
    sender = channel(slack, app_token=None)
    sender.send(ring(buttons=BUTTONS, links=LINKS))
    assert (sender.abilities.buttons, slack.posts[0]["buttons"]) == (False, [])
    assert slack.posts[0]["links"] == [link.url for link in LINKS]


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("not_in_channel", Broken("Slack error not_in_channel")),
        ("token_revoked", Broken("Slack error token_revoked")),
        ("msg_too_long", Rejected("Slack error msg_too_long")),
        ("ratelimited", Retry("Slack error ratelimited", after=1)),
        ("fatal_error", Retry("Slack error fatal_error", unsure=True)),
    ],
)
def test_errors(slack, error, outcome):
    slack.scripted.append((200, {"ok": False, "error": error}))
    assert channel(slack).send(ring()) == outcome


def test_a_press_is_made_acknowledged_and_answered(slack, listening, caplog):
    caplog.set_level(logging.DEBUG, "slack_sdk")
    sender = channel(slack)
    sender.send(ring(buttons=BUTTONS))
    line = listening.start(sender, FakeLine())
    eventually(lambda: line.working)
    elsewhere = slack.press(slack.posts[0], "Resolve", channel="C000000002")
    here = slack.press(slack.posts[0], "Acknowledge")
    assert eventually(lambda: slack.answers) == [("C000000001", "U0ANA", "Done: ack")]
    assert line.presses == [
        {"post": "n1", "action": "ack", "id": f"U0ANA {here[1:]}.1", "account": "U0ANA", "name": "ana"}
    ]
    eventually(lambda: slack.acknowledged == [elsewhere, here])
    listening.stop(sender)
    eventually(lambda: not slack.connections)
    assert not [record for record in caplog.records if record.name.startswith("slack")]


def test_a_press_that_was_not_stored_is_not_acknowledged(slack, listening):
    channel(slack).send(ring(buttons=BUTTONS))
    line = listening.start(channel(slack), FakeLine())
    eventually(lambda: line.working)
    line.outages, old = 1, slack.connections[0]
    slack.press(slack.posts[0], "Acknowledge")
    eventually(lambda: slack.connections and old not in slack.connections)
    again = slack.press(slack.posts[0], "Acknowledge")
    assert eventually(lambda: slack.acknowledged) == [again]


def test_channels_share_an_app_even_a_private_one_known_by_name(slack, listening):
    senders = [channel(slack), channel(slack, "#private")]
    refs = [sender.send(ring(f"n{number}", buttons=BUTTONS)).ref for number, sender in enumerate(senders)]
    lines = [listening.start(sender, FakeLine({ref: "known"})) for sender, ref in zip(senders, refs, strict=True)]
    eventually(lambda: all(line.working for line in lines))
    for post in slack.posts:
        slack.press(post, "Acknowledge")
    eventually(lambda: len(slack.answers) == 2)
    assert ([[press["post"] for press in line.presses] for line in lines], len(slack.connections)) == (
        [["n0"], ["n1"]],
        1,
    )


@pytest.mark.parametrize("asked", [True, False])
def test_listening_goes_on_after_the_connection_ends(slack, listening, asked):
    channel(slack).send(ring(buttons=BUTTONS))
    line = listening.start(channel(slack), FakeLine())
    eventually(lambda: line.working)
    [old] = slack.connections
    old.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"})) if asked else old.close()
    eventually(lambda: slack.connections and old not in slack.connections, timeout=90)
    slack.press(slack.posts[0], "Acknowledge")
    eventually(lambda: line.presses and line.working)
    assert ("no Socket Mode connection to Slack" in line.reports) != asked


def test_a_wrong_app_token_is_reported(slack, listening):
    line = listening.start(channel(slack, app_token="xapp-wrong"), FakeLine())
    assert eventually(lambda: line.reports) == ["Slack error invalid_auth"]
