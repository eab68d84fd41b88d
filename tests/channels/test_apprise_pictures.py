"""Pictures as Apprise's attachments."""

import base64
import tempfile

import pytest

from hushbell import Picture, Retry, Sent

PICTURE = Picture("p1", "image/webp", b"RIFF....WEBP the pixels")


def test_a_ring_carries_it_and_leaves_no_file(mock, apprise, note, tmp_path, monkeypatch):
    folder = tmp_path / "a folder?"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    server = mock()
    channel = apprise(f"json://127.0.0.1:{server.port}")
    for fields in ({}, {"quiet": True}, {"plain": True}):
        assert channel.send(note(picture=PICTURE, **fields)) == Sent("HTTP 200 OK")
    file = {"filename": "picture.webp", "mimetype": "image/webp", "base64": base64.b64encode(PICTURE.data).decode()}
    assert [each["attachments"] for each in server.delivered] == [[file], [], []]
    assert list(folder.iterdir()) == []


def test_a_mail_has_it_attached(mailbox, apprise, note):
    box = mailbox()
    apprise(box.url).send(note(picture=PICTURE))
    [[file]] = [list(message.iter_attachments()) for message in box.messages]
    assert (file.get_content_type(), file.get_content()) == ("image/webp", PICTURE.data)


@pytest.mark.parametrize("status", [400, 403, 413, 500])
def test_a_refused_picture_does_not_lose_the_notification(mock, apprise, note, status):
    server = mock(lambda seen: status if seen.body == PICTURE.data else 200)
    assert apprise(f"ntfy://127.0.0.1:{server.port}/ops").send(note(picture=PICTURE)) == Sent(
        "sent without the picture"
    )
    assert [each["message"] for each in server.delivered] == ["No frames"]


def test_nor_does_a_disk_with_no_room_for_it(mock, apprise, note, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert apprise(f"json://127.0.0.1:{mock().port}").send(note(picture=PICTURE)) == Sent("sent without the picture")


def test_after_an_upload_with_no_answer_the_next_attempt_goes_without(mock, apprise, note):
    server = mock(lambda seen: 504 if seen.body == PICTURE.data else 200)
    channel = apprise(f"ntfy://127.0.0.1:{server.port}/ops")
    outcomes = [channel.send(note(picture=PICTURE)) for _ in range(2)]
    assert outcomes == [Retry("HTTP 504 Gateway Timeout", unsure=True), Sent("HTTP 200 OK")]
    assert len(server.requests) == 2


@pytest.mark.parametrize("headers", [{}, {"Retry-After": 7}])
def test_a_server_that_asks_for_a_pause_gets_it(mock, apprise, note, headers):
    server = mock(lambda seen: (429, headers, b""))
    assert type(apprise(f"ntfy://127.0.0.1:{server.port}/ops").send(note(picture=PICTURE))) is Retry
    assert len(server.requests) == 1
