import hashlib
import hmac
import itertools
import time

import pytest

from hushbell import Abilities, Broken, Rejected, Retry, Sent, SettingsError
from hushbell_channels.webhook import Webhook
from support import free_port


def webhook(url, **settings):
    return Webhook(Webhook.Settings(url=url, **settings))


def test_it_posts_the_signed_notification(mock, note):
    server, sent = mock(), note(title="摄像头离线")
    headers = {"authorization": "Bearer abc", "user-agent": "mine"}
    assert webhook(f"{server.url}/hook?a=1", secret="钥匙", headers=headers).send(sent) == Sent("HTTP 200 OK")
    [seen] = server.requests
    assert (seen.method, seen.path, seen.json()) == ("POST", "/hook?a=1", sent.to_json())
    signature = hmac.new("钥匙".encode(), seen.body, hashlib.sha256).hexdigest()
    assert seen.headers["X-Hushbell-Signature"] == f"sha256={signature}"
    assert seen.headers["X-Hushbell-Id"] == "n1"
    assert seen.headers["Content-Type"] == "application/json"
    assert seen.headers["Authorization"] == "Bearer abc"
    assert seen.headers.get_all("User-Agent") == ["mine"]


def test_a_password_in_the_url_is_basic_authentication(mock, note):
    server = mock()
    webhook(f"http://me:pw@127.0.0.1:{server.port}").send(note())
    assert server.requests[0].headers["Authorization"] == "Basic bWU6cHc="
    assert "X-Hushbell-Signature" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("kind", "statuses"),
    [
        (Sent, [200, 202, 204]),
        (Retry, [408, 425, 429, 500, 502, 503, 504, 599]),
        (Rejected, [400, 413, 415, 422]),
        (Broken, [301, 302, 307, 401, 403, 404, 405, 410]),
    ],
)
def test_the_status_decides_and_nothing_of_the_answer_is_quoted(mock, note, kind, statuses):
    elsewhere = mock()
    server = mock(lambda seen: (status, {"Location": f"{elsewhere.url}/s3cret"}, b"" if status == 204 else b"s3cret"))
    channel = webhook(f"{server.url}/s3cret")
    for status in statuses:
        outcome = channel.send(note())
        assert type(outcome) is kind
        assert outcome.detail.startswith(f"HTTP {status}")
        assert "s3cret" not in outcome.detail
        assert getattr(outcome, "unsure", False) == (status == 504)
    assert (len(server.requests), elsewhere.requests) == (len(statuses), [])


@pytest.mark.parametrize(
    ("header", "after"),
    [
        ("120", 120),
        ("1.5", 1.5),
        ("Mon, 05 Jan 2026 12:01:30 GMT", 90),
        ("Mon Jan  5 12:01:30 2026", 90),
        ("Mon, 05 Jan 2026 11:00:00 GMT", 0),
        ("-5", None),
        ("nan", None),
        ("soon", None),
    ],
)
def test_retry_after(mock, note, header, after):
    server = mock(lambda seen: (429, {"Retry-After": header}, b""))
    date = {"date_time_string": lambda self: "Mon, 05 Jan 2026 12:00:00 GMT"}
    server.RequestHandlerClass = type("Dated", (server.RequestHandlerClass,), date)
    assert webhook(server.url).send(note()) == Retry("HTTP 429 Too Many Requests", after)


def test_a_refused_connection_surely_did_not_arrive(note):
    assert webhook(f"http://127.0.0.1:{free_port()}/s3cret").send(note()) == Retry("cannot connect: connection refused")


def test_no_answer_may_have_arrived(mock, note):
    assert webhook(mock(lambda seen: None).url, timeout=1).send(note()) == Retry("no answer: timed out", unsure=True)


def test_dripping_headers_meet_the_deadline(dripping, note):
    outcome = webhook(f"http://127.0.0.1:{dripping(b'HTTP/1.1 200 OK')}", timeout=1).send(note())
    assert outcome == Retry("no answer: timed out", unsure=True)


def test_an_endless_body_is_not_waited_for(mock, note):
    server = mock(lambda seen: (200, {}, (time.sleep(0.01) or b"x" for _ in itertools.count())))
    assert webhook(server.url).send(note()) == Sent("HTTP 200 OK")


def test_only_other_machines_are_reached_through_a_proxy(mock, note, monkeypatch):
    proxy, server = mock(), mock()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    for url in (server.url, f"http://localhost:{server.port}", "http://receiver.invalid/hook"):
        assert isinstance(webhook(url).send(note()), Sent)
    assert [seen.path for seen in proxy.requests] == ["http://receiver.invalid/hook"]
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "ftp://s3cret"}, "url: expected an address"),
        ({"url": "http://127.0.0.1:s3cret"}, "url: expected an address"),
        ({"url": "http://[s3cret"}, "url: expected an address"),
        ({"url": "http:///s3cret"}, "url: expected an address"),
        ({"url": "http://127.0.0.1/s3\ncret"}, "url: expected an address"),
        ({"headers": {"Authorization: s3cret": ""}}, "headers: a header's name"),
        ({"headers": {"X-Key": "s3cret\r\nHost: x"}}, "X-Key must be one line"),
        ({"headers": {"Content-Length": "1"}}, "set by Hushbell"),
        ({"secret": ""}, "secret"),
        ({"timeout": "0s"}, "timeout"),
    ],
)
def test_bad_settings_name_the_place_and_no_secret(hushbell_router, settings, message):
    with pytest.raises(SettingsError, match=rf"channels\.ops.*{message}") as error:
        hushbell_router({"channels": {"ops": {"type": "webhook", "url": "http://127.0.0.1"} | settings}})
    assert "s3" not in str(error.value)


def test_it_hears_of_acknowledgements_only_if_it_asks():
    assert webhook("http://127.0.0.1/").abilities == Abilities()
    assert webhook("http://127.0.0.1/", updates="all").abilities == Abilities(updates=True)


def test_the_json_keeps_the_fields_of_the_first_release(mock, note):
    server = mock()
    webhook(server.url).send(note(quiet=True, runbook="https://wiki.example/"))
    [sent] = server.delivered
    first = {"id", "at", "channel", "severity", "escalated", "firing", "resolved", "title", "body", "tags", "url"}
    assert sent.keys() > first | {"links", "alerts"}
    assert sent["alerts"][0].keys() >= {"id", "source", "dedup_key", "state", "dedup_count", "severity", "title"}
    assert (sent["quiet"], sent["runbook"]) == (True, "https://wiki.example/")


@pytest.mark.parametrize("size", [200_000, 8_000_000])
def test_a_413_that_comes_before_the_whole_body_is_a_rejection(impatient, note, size):
    assert type(webhook(f"http://127.0.0.1:{impatient}").send(note(body="x" * size))) is Rejected
