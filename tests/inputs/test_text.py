"""Charsets, bad bytes, letter case and colour codes, on every input."""

import json
from urllib.parse import urlencode

import pytest

from support.senders import picked

TEXT = "Sicherung für Lager fehlgeschlagen"


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


BODIES = {
    "api-text": ("/api/v1/events", lambda text: text),
    "api-json": ("/api/v1/events", lambda text: as_json({"title": text})),
    "ntfy-text": ("/in/ntfy/backups", lambda text: text),
    "ntfy-json": ("/in/ntfy", lambda text: as_json({"topic": "a", "message": text})),
    "ntfy-template": ("/in/ntfy/a?tpl=1&m={{.a}}", lambda text: as_json({"a": text})),
    "gotify-text": ("/in/gotify/message", lambda text: text),
    "gotify-json": ("/in/gotify/message", lambda text: as_json({"message": text})),
    "gotify-form": ("/in/gotify/message", lambda text: f"message={text}"),
    "apprise": ("/in/apprise", lambda text: as_json({"message": text})),
    "kuma": ("/in/uptime-kuma", lambda text: as_json({"msg": text})),
    "pagerduty": (
        "/in/pagerduty/v2/enqueue",
        lambda text: as_json({"event_action": "trigger", "payload": {"summary": text}}),
    ),
    "mapping-text": ("/in/mapping/note", lambda text: text),
    "mapping-json": ("/in/mapping/note", lambda text: as_json({"a": text})),
}
every_input = pytest.mark.parametrize(("path", "body"), BODIES.values(), ids=BODIES)


def title_of(sender, path, content, content_type):
    sender.post(path, content=content, headers={"Content-Type": content_type}).raise_for_status()
    return sender.alerts()[-1]["title"]


@every_input
def test_a_body_is_read_in_its_declared_charset_or_else_as_utf_8(sender, path, body):
    for text, codec, declared, expected in [
        (TEXT, "latin-1", "; charset=ISO-8859-1", TEXT),
        ("备份失败", "gbk", ';Charset="GBK"', "备份失败"),
        ("Größe", "utf-16", "; charset=utf-16", "Größe"),
        ("With a mark", "utf-8-sig", "; charset=UTF8", "With a mark"),
        (TEXT, "latin-1", "", TEXT.replace("ü", "\ufffd")),
        ("Tür", "latin-1", "; charset=utf-8", "T\ufffdr"),
        *((f"für {name}", "utf-8", f"; charset={name}", f"für {name}") for name in ("nope", "hex", "idna", "punycode")),
    ]:
        assert title_of(sender, path, body(text).encode(codec), f"text/plain{declared}") == expected


@every_input
def test_colour_codes_are_not_shown(sender, path, body):
    assert title_of(sender, path, body("\x1b[32mDone\x1b[0m").encode(), "text/plain") == "Done"


@pytest.mark.parametrize("name", ["api-text", "ntfy-text", "gotify-text", "mapping-text"])
def test_a_first_line_of_only_colour_codes_is_no_title(sender, name):
    path = BODIES[name][0].replace("note", "home-assistant")
    text = "\x1b[1m\n\x1b[31mFailed\x1b[0m\nNo space"
    content = as_json({"message": text}) if "mapping" in path else text
    assert title_of(sender, path, content.encode(), "text/plain") == "Failed"


@pytest.mark.parametrize(("path", "name"), [("gotify/message", "message"), ("apprise", "body"), ("mapping/note", "a")])
def test_forms(sender, path, name):
    def part(data, header=""):
        return (
            f'--b\r\nContent-Disposition: form-data; name="{name}"{header}\r\n\r\n'.encode() + data + b"\r\n--b--\r\n"
        )

    form, multipart = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
    for content, declared, expected in [
        (urlencode({name: "Tür 1"}, encoding="latin-1"), f"{form}; charset=latin1", "Tür 1"),
        (urlencode({name: "Tür 2"}, encoding="latin-1"), form, "T\ufffdr 2"),
        (part("Tür 3".encode("latin-1")), f"{multipart}; charset=latin1", "Tür 3"),
        (part("门 4".encode("gbk"), "\r\nContent-Type: text/plain; charset=gbk"), multipart, "门 4"),
        (part("门 5".encode() + b"\xff"), multipart, "门 5\ufffd"),
    ]:
        assert title_of(sender, f"/in/{path}", content, declared) == expected


@pytest.mark.parametrize(
    ("path", "name", "value", "expected"),
    [
        ("mapping/note", "A", "门".encode() + b"\xff", "门\ufffd"),
        ("ntfy/a", "Title", "门".encode() + b"\xff", "门\ufffd"),
        ("ntfy/a", "Title", b"=?ISO-8859-1?Q?T=FCr?= =?UTF-8?Q?_zu?=", "Tür zu"),
        ("ntfy/a", "Title", b"=?UTF-8?Q?T=FCr?=", "T\ufffdr"),
        ("ntfy/a", "Title", "门: =?UTF-8?B?5byA?=".encode(), "门: 开"),
    ],
)
def test_headers(sender, path, name, value, expected):
    sender.post(f"/in/{path}", headers={name: value}).raise_for_status()
    assert [alert["title"] for alert in sender.alerts()] == [expected]


@pytest.mark.parametrize(
    ("path", "sent"),
    [
        ("ntfy", {"Topic": "office", "Title": "UPS", "Message": "On battery", "Priority": 5, "CLICK": "http://ups/"}),
        (
            "ntfy",
            {
                "topic": "office",
                "title": "x",
                "TITLE": "UPS",
                "Message": "On battery",
                "message": None,
                "Priority": 5,
                "Click": "http://ups/",
            },
        ),
        (
            "gotify/message",
            {
                "Title": "UPS",
                "MESSAGE": "On battery",
                "Priority": 10,
                "Extras": {"client::notification": {"click": {"url": "http://ups/"}}},
            },
        ),
    ],
)
def test_the_drop_ins_of_go_servers_read_names_in_any_case(sender, path, sent):
    sender.post(f"/in/{path}", json=sent).raise_for_status()
    expected = {"title": "UPS", "body": "On battery", "severity": "critical", "url": "http://ups/"}
    assert [picked(alert, expected) for alert in sender.alerts()] == [expected]


@pytest.mark.parametrize(
    ("path", "body", "key"),
    [
        ("ntfy/a", b"", "a/cf284db0badcacc2"),
        ("ntfy/a?t=Logs&m=Attached&f=a.zip", b"PK", "a/8c66ea3da9fa2e2a"),
        ("ntfy/a", b"PK\x00\xff", "a/92e8945efb61b47c"),
        ("ntfy/a?attach=http://127.0.0.1:1/a.jpg", b"x", "a/c43781e0dfa73fad"),
        ("gotify/message", b"message=x", "98c38ed0d7330b72"),
        ("apprise", b"message=x", "ab8c3750632b9e5d"),
        ("mapping/note", b"x", "b17fa09638e24181"),
    ],
)
def test_messages_keep_the_keys_that_the_first_release_stored(server, path, body, key):
    server.http.post(f"/in/{path}", content=body).raise_for_status()
    assert key in [
        alert["dedup_key"] for alert in server.items("alerts", source=path.split("/")[path.startswith("mapping")])
    ]
