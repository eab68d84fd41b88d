"""Services that keep something between sends, against stand-ins that keep their side of it."""

import gc
import json
from urllib.parse import unquote

import pytest

from hushbell import Broken, Picture, Rejected, Retry, Sent

TOKEN, PASSWORD = "matrix://HOST/!room:hs?token=s3cret", "matrix://bell:s3cret@HOST/!room:hs"


class Homeserver:
    """As Matrix specifies, a repeated transaction id of a session gets the first answer, and posts nothing."""

    def __init__(self):
        self.sessions, self.logins, self.joined, self.events = {"s3cret"}, 0, {"!room:hs"}, {}
        self.trouble = None

    def __call__(self, seen):
        status, answer = self.answer(seen, unquote(seen.path).partition("/v3/")[2].partition("?")[0].split("/"))
        return status, {}, json.dumps(answer).encode()

    def answer(self, seen, path):
        token = seen.headers.get("Authorization", "").removeprefix("Bearer ")
        match path:
            case ["login"] if seen.json()["password"] == "s3cret":
                self.logins += 1
                self.sessions.add(token := f"session-{self.logins}")
                return 200, {"access_token": token, "user_id": "@bell:hs", "device_id": token}
            case ["login"]:
                return 403, {"errcode": "M_FORBIDDEN"}
            case ["register"]:
                return 400, {"errcode": "M_USER_IN_USE"}
            case _ if token not in self.sessions:
                return 401, {"errcode": "M_UNKNOWN_TOKEN"}
            case ["logout"]:
                self.sessions.remove(token)
            case ["join", room]:
                self.joined.add(room)
                return 200, {"room_id": room}
            case ["rooms", room, "send", *_] if room not in self.joined:
                return 403, {"errcode": "M_FORBIDDEN"}
            case ["rooms", room, "send", _, transaction]:
                self.events.setdefault((token, room, transaction), seen.json())
                return self.trouble or (200, {"event_id": "$1"})
        return 200, {"user_id": "@bell:hs", "joined_rooms": sorted(self.joined), "content_uri": "mxc://hs/1"}

    @property
    def types(self):
        return [event["msgtype"] for event in self.events.values()]


@pytest.fixture
def matrix(mock, apprise):
    def start(url):
        server = Homeserver()
        return server, apprise(url.replace("HOST", f"127.0.0.1:{mock(server).port}"))

    return start


@pytest.mark.parametrize(("url", "logins"), [(TOKEN, 0), (PASSWORD, 1)])
def test_matrix_shows_every_notification_and_its_picture(matrix, note, url, logins):
    server, channel = matrix(url)
    picture = Picture("p1", "image/png", b"\x89PNG")
    for sent in (note(id="n1"), note(id="n2", picture=picture), note("resolved", id="n3", quiet=True), note(id="n4")):
        assert channel.send(sent) == Sent("HTTP 200 OK")
    assert (server.types, server.logins) == (["m.text", "m.image", "m.text", "m.notice", "m.text"], logins)


@pytest.mark.parametrize(("url", "logins"), [(TOKEN, 0), (PASSWORD, 1)])
def test_a_retry_on_matrix_is_shown_once_and_needs_no_login(matrix, note, url, logins):
    server, channel = matrix(url)
    server.trouble = (504, {})
    assert channel.send(note()) == Retry("HTTP 504 Gateway Timeout", unsure=True)
    server.trouble = None
    assert (channel.send(note()), server.types, server.logins) == (Sent("HTTP 200 OK"), ["m.text"], logins)


@pytest.mark.parametrize(("lost", "logins"), [("sessions", 2), ("joined", 1)])
def test_matrix_gets_back_in_within_the_same_send(matrix, note, lost, logins):
    server, channel = matrix(PASSWORD)
    channel.send(note())
    getattr(server, lost).clear()
    assert (channel.send(note(id="n2")), len(server.events), server.logins) == (Sent("HTTP 200 OK"), 2, logins)


@pytest.mark.parametrize(("url", "during"), [(TOKEN, {"s3cret"}), (PASSWORD, {"s3cret", "session-1"})])
def test_a_session_of_our_own_ends_when_the_channel_closes_and_not_when_it_is_collected(matrix, note, url, during):
    (closed, channel), (dropped, other) = matrix(url), matrix(url)
    channel.send(note())
    other.send(note())
    channel.close()
    del other
    gc.collect()
    assert (closed.sessions, dropped.sessions) == ({"s3cret"}, during)


def test_without_a_room_matrix_tells_those_joined_since(matrix, note):
    server, channel = matrix("matrix://bell:s3cret@HOST")
    channel.send(note())
    server.joined.add("!second:hs")
    channel.send(note(id="n2"))
    assert [room for _, room, _ in server.events] == ["!room:hs", "!room:hs", "!second:hs"]


@pytest.mark.parametrize(
    ("url", "trouble", "outcome"),
    [
        (TOKEN.replace("s3cret", "wrong"), None, Broken("HTTP 401 Unauthorized")),
        (
            PASSWORD.replace("s3cret", "wrong"),
            None,
            Broken("HTTP 400 Bad Request: Matrix refused the login or the room"),
        ),
        (TOKEN, (400, {"errcode": "M_BAD_JSON"}), Rejected("HTTP 400 Bad Request")),
        (TOKEN, (429, {"retry_after_ms": 2500}), Retry("HTTP 429 Too Many Requests", 2.5)),
    ],
)
def test_what_matrix_means(matrix, note, url, trouble, outcome):
    server, channel = matrix(url)
    server.trouble = trouble
    assert [channel.send(note()), channel.send(note())] == [outcome, outcome]


def test_any_service_whose_session_has_ended_starts_a_new_one(mock, apprise, note):
    """Emby is one of those that log in once and never again."""
    sessions, shown = [], []

    def emby(seen):
        if seen.path == "/Users/AuthenticateByName":
            sessions.append(f"session-{len(sessions)}")
            return 200, {}, json.dumps({"AccessToken": sessions[-1], "Id": "u1"}).encode()
        if seen.headers["X-MediaBrowser-Token"] != sessions[-1]:
            return 401
        shown.extend([seen.json()["Text"]] if seen.path.endswith("/Message") else [])
        return 200, {}, b'[{"Id": "tv"}]'

    channel = apprise(f"emby://bell:s3cret@127.0.0.1:{mock(emby).port}")
    for number in range(4):
        if number == 2:
            sessions.append("all earlier ones have ended")
        assert channel.send(note(id=f"n{number}", body=str(number))) == Sent("HTTP 200 OK")
    assert (shown, len(sessions)) == (["0", "1", "2", "3"], 3)
