"""Mappings, through `hushbell map`."""

import json
import re
import sys

import pytest
from click.testing import CliRunner

from hushbell import HushbellError, SettingsError
from hushbell_plugins.inputs.mapping import try_mapping
from support.inputs import snippets
from support.server import run

UPS = snippets("mapping.md", "Mappings and MQTT", "toml")[0]


@pytest.fixture
def attempt(tmp_path):
    def invoke(table, sample, *options):
        (tmp_path / "hushbell.toml").write_text(f"[mappings.m]\n{table}", encoding="utf-8")
        arguments = ["m", "-", "--config", str(tmp_path / "hushbell.toml"), *options]
        return CliRunner().invoke(try_mapping, arguments, input=sample, catch_exceptions=False)

    return invoke


def test_the_docs_example(tmp_path):
    (tmp_path / "hushbell.toml").write_text(UPS)
    sample, arguments = re.match(
        r"echo '(.*)' \| hushbell (.*)", snippets("mapping.md", "Trying a mapping", "sh")[0]
    ).groups()
    [event] = json.loads(run(tmp_path, *arguments.split(), stdin=sample).stdout)
    assert event == {
        "source": "ups",
        "type": "on_battery",
        "source_ref": "ups1",
        "title": "ups1 is on battery",
        "body": "12% left",
        "severity": "critical",
        "kind": "state",
    }


@pytest.mark.parametrize("charge", [None, "n/a"])
def test_the_docs_example_does_not_take_an_unknown_charge_for_an_empty_battery(attempt, charge):
    sample = json.dumps({"name": "ups1", "charge": charge})
    assert json.loads(attempt(UPS.partition("\n")[2], sample).stdout)[0]["severity"] == "error"


@pytest.mark.parametrize(
    ("title", "sample", "options", "expected"),
    [
        ("{{ data.a }}", '{"a": "磁盘"}', [], "磁盘"),
        ("{{ data.a }}", b'\xef\xbb\xbf\r\n{"a": "x"}\r\n', [], "x"),
        ("{{ data.a }}", "a=%E7%A3%81+x&b=", [], "磁 x"),
        ("{{ text }}", "für".encode("utf-16"), ["-HContent-Type: text/plain; charset=UTF-16"], "für"),
        ("{{ text }}", b"f\xfcr", [], "f\ufffdr"),
        ("{{ data.a }}", "", ["--query", "?a=x"], "x"),
        ("{{ data + 1 }}", "20.5", [], "21.5"),
        ("{{ data.items }} {{ data.values[0] }}", '{"items": 2, "values": [3]}', [], "2 3"),
        ("<{{ data.a.b.c }}{{ data.none }}{{ data.none.x }}>", '{"none": null}', [], "<>"),
        ("{{ lines[1] }}", "one\r\ntwo\r\n", [], "two"),
        ("{{ lines[1] }}!", "one \rtwo \rthree", [], "two!"),
        ("{{ data.a or text }}", "plain", [], "plain"),
        ("{{ text }}", "{ not JSON", [], "{ not JSON"),
        ("{{ text }}", "{{ 7 * 7 }}", [], "{{ 7 * 7 }}"),
        ("{{ topic.split('/')[1] }}", "x", ["--topic", "home/hall/door"], "hall"),
        ("{{ headers['x-event'] }}{{ headers.authorization }}", "x", ["-HX-Event: push", "-HAuthorization: s"], "push"),
    ],
)
def test_variables(attempt, title, sample, options, expected):
    assert [event["title"] for event in json.loads(attempt(f'title = "{title}"', sample, *options).stdout)] == [
        expected
    ]


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        ('severity = "warning"', "message"),
        ('type = "t"\nresolved = false', "state"),
        ('kind = "Sample"', "sample"),
        ('[sources.m]\nkind = "sample"', "sample"),
    ],
)
def test_the_kind(attempt, table, kind):
    assert json.loads(attempt(f'title = "x"\n{table}', "").stdout)[0]["kind"] == kind


def test_a_runbook_and_a_picture_by_address_or_in_the_payload(attempt):
    table = 'title = "x"\nrunbook = "http://wiki/{{ data.type }}"\nimage = "{{ data.picture }}"'
    [event] = json.loads(attempt(table, '{"type": "disk", "picture": "http://me:pw@nvr/1.jpg"}').stdout)
    assert (event["runbook"], event["image"]) == ("http://wiki/disk", "http://nvr/1.jpg")
    [event] = json.loads(attempt(table, '{"picture": "data:image/gif;base64,R0lGODlh"}').stdout)
    assert event["upload"] == "R0lGODlh"


@pytest.mark.parametrize(
    ("title", "expected"),
    [("Leak", {"title": "", "body": "漏水\n地下室"}), ("", {"title": "漏水", "body": "地下室"})],
)
def test_a_translation_has_the_shape_of_the_text_that_it_translates(attempt, title, expected):
    table = (
        f'title = "{title}"\nbody = "Leak"\ntranslations.zh-CN.body = "{{{{ data.zh }}}}"\ntranslations.de.body = ""'
    )
    [event] = json.loads(attempt(table, json.dumps({"zh": "漏水\n地下室"})).stdout)
    assert event["translations"] == {"zh-CN": expected}


def test_each_and_when(attempt):
    table = 'each = "data.disks"\nwhen = "{{ item.used > 90 }}"\ntitle = "{{ data.host }} {{ item.name }}"'
    disks = [{"name": "a", "used": 95}, {"name": "b", "used": 5}, {"name": "c", "used": 99}]
    events = json.loads(attempt(table, json.dumps({"host": "nas", "disks": disks})).stdout)
    assert [event["title"] for event in events] == ["nas a", "nas c"]
    assert "No event" in attempt(table, '{"disks": []}').stderr


@pytest.mark.parametrize(
    "broken",
    [
        'body = "{{ 1 / data.zero }}"',
        'when = "{{ data.missing > 1 }}"',
        'resolved = "{{ data.missing > 1 }}"',
        'tags = { a = "{{ data.clear() }}" }',
        'url = "{{ text.__class__.__mro__[1].__subclasses__() }}"',
    ],
)
def test_a_template_that_fails_hides_no_event(attempt, broken):
    result = attempt(f'title = "Disk"\ntype = "disk"\n{broken}', '{"zero": 0}')
    [event] = json.loads(result.stdout)
    assert (result.exit_code, event["title"], event.get("resolved", False)) == (1, "Disk", False)
    assert event["tags"]["mapping_error"].startswith(broken.split()[0])
    assert event["tags"]["mapping_error"] in event["body"]


@pytest.mark.parametrize(
    ("table", "sample", "words"),
    [
        ('title = "{{ data.a }}"', '{"a": ', "not valid JSON"),
        ('title = "{{ data.a }}"', '{"a":' * 100_000, "not valid JSON"),
        ('title = "{{ data.a }} is down"', '// note\n{"a": 1}', "neither JSON nor a form"),
        ('title = "{{ data.a }}"', "{}", "no title"),
        ('title = "{{ text }}"', "x" * (4 * 2**20 + 1), "4 MiB"),
        ('title = "x"\neach = "data.list"', "{}", "data.list is not a list"),
        ('title = "x"\neach = "data"', str([1] * 5001), "5,000 events"),
        ('title = "{{ data.a "', "", "mappings.m.title: not valid Jinja"),
        ('title = "{{ data.a | shout }}"', "", "No filter named 'shout'"),
        ('title = "{{ name }}"', "", 'did you mean "data.name"'),
        ('title = "{{ item }}"', "", "needs each"),
        ('title = "x"\ntranslations."中文".title = "x"', "", 'named like "zh-CN"'),
        ('title = "x"\ntranslations.de.title = "{{ name }}"', "", 'did you mean "data.name"'),
        ('titel = "x"', "", 'did you mean "title"'),
        ('severity = "error"', "", "give a title"),
        ('title = "x"\nkind = "event"', "", "mappings.m: kind: expected"),
        ('title = "x"\nresolved = "{{ text }}"', "", "give a dedup_key or a type"),
        ('title = "x"\n[mappings."a/b"]\ntitle = "x"', "", "part of an address"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_mistakes_are_named(attempt, table, sample, words):
    with pytest.raises(HushbellError, match=re.escape(words)):
        attempt(table, sample)


def mqtt_settings(**keys):
    return {"mappings": {"m": {"title": "x"}}, "mqtt": {"url": "mqtt://127.0.0.1:1", "topics": {"a/#": "m"}, **keys}}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"url": "127.0.0.1"}, "mqtt.url: expected an address"),
        ({"url": "mqtt://127.0.0.1:70000"}, "mqtt.url: expected an address"),
        ({"url": "mqtt://me:hunter2@127.0.0.1"}, "as username and password"),
        ({"topics": {"a/#/b": "m"}}, "the whole last one"),
        ({"topics": {"a": "n"}}, "there is no [mappings.n]"),
        ({"password": "hunter2"}, "needs a username"),
        ({"ca_file": "ca.pem"}, "needs an address with mqtts://"),
        ({"url": "mqtts://127.0.0.1", "ca_file": "missing.pem"}, "cannot read certificates"),
    ],
)
def test_mistakes_in_the_mqtt_settings_are_named(hushbell_router, keys, words):
    pytest.importorskip("aiomqtt")
    with pytest.raises(SettingsError, match=re.escape(words)) as caught:
        hushbell_router(mqtt_settings(**keys))
    assert "hunter2" not in str(caught.value)


def test_without_aiomqtt_only_settings_that_need_it_fail(hushbell_router, monkeypatch):
    monkeypatch.setitem(sys.modules, "aiomqtt", None)
    assert hushbell_router().send(title="x").verdict == "passed"
    with pytest.raises(SettingsError, match=re.escape('pip install ".[mqtt]"')):
        hushbell_router(mqtt_settings())
