import pytest

from hushbell import (
    ChannelSettings,
    Duration,
    EnricherSettings,
    InputSettings,
    Options,
    ProcessorSettings,
    SettingsError,
    SourceSettings,
)
from hushbell_app.settings.advice import advice_on
from hushbell_app.settings.loading import load_config

CONSOLE = 'type = "console"'
SMS = f"channels.ops = {{ {CONSOLE} }}\nchannels.sms = {{ {CONSOLE}, paid = true, daily_budget = 1 }}\n"


@pytest.fixture
def load(tmp_path):
    def read(text):
        (tmp_path / "hushbell.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "hushbell.toml")

    return read


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("langauge = 'en'", 'unknown key "langauge"; did you mean "language"'),
        ("[server]\nlisen = 1", 'server: unknown key "lisen"; did you mean "listen"'),
        ("[processors.dedupe]", 'processors: unknown processor "dedupe"; did you mean "dedup"'),
        (
            "[[rules]]\nprocessors.dedup.windw = 1",
            r'rules\[0\].processors.dedup: unknown key "windw"; did you mean "window"',
        ),
        ("processors.dedup.window = '5 parsecs'", "processors.dedup.window: expected a duration"),
        ("processors.dedup.window = -1", "processors.dedup.window: expected a duration"),
        ("[[rules]]\nmatch.sorce = 'x'", r'rules\[0\].match: unknown key "sorce"'),
        (
            "[[rules]]\nchannels = ['consol']",
            r'rules\[0\].channels: unknown channel or group "consol"; did you mean "console"',
        ),
        ("[rules]\nname = 'x'", "double brackets"),
        ("[silences]\ncomment = 'x'", r"silences: expected a list; .* such as \[\[silences\]\]"),
        (
            "[summaries]\nat = '08:00'",
            r"summaries.at: expected a table with a name of its own, such as \[summaries.NAME",
        ),
        ("server = 1", "server: expected a table"),
        ("channels.a.url = { path = 's3cret' }", 'channels.a.url: expected text, { env = "NAME" } or { file'),
        ("[server]\nlanguage = 'zh'", 'server: unknown key "language"; a setting for the whole file goes at its top'),
        ("language = 'cn'", 'no translation for "cn"; there are en, zh-CN'),
        ("[[rules]]\nname = 'x'\n[[rules]]\nname = 'x'", "is taken"),
        ("channels.a.type = 'consol'", "channels.a.type: unknown type of channel"),
        ("channels.a = 'https://s3cret'", "channels.a: expected a table"),
        (f"channels.a = {{ {CONSOLE}, rate_limit = '0/1m' }}", "channels.a.rate_limit: expected a rate"),
        (f"channels.a = {{ {CONSOLE}, fallback = 'a' }}", "channels.a.fallback: expected another channel"),
        (f"channels.a = {{ {CONSOLE}, paid = true }}", "must have a daily_budget"),
        (SMS + "rules = [{ channels = ['sms'] }]", "only be in escalate_to"),
        (SMS + "groups.default = ['all']\ngroups.all = ['sms']", "only be in escalate_to"),
        (SMS.replace(" }", ", fallback = 'sms' }", 1), 'as a fallback of "ops"'),
        ("groups.a = ['b']\ngroups.b = ['a']", "contains itself"),
        ("timezone = 'Mars/Olympus'", "timezone: expected a time zone"),
        ("[[silences]]\nmatch = {}", r"silences\[0\]: give daily"),
        (
            "sources.a.token = 's3cret'\nsources.b.token = 's3cret'",
            "sources.b.token: the same token as sources.a.token",
        ),
        ("sources.a.token = 's3cret with spaces'", "sources.a.token: a token cannot"),
        ("sources.a.token = ['s3cret']", "sources.a.token"),
        ("sources.a.token = { env = 'NOT_SET_ANYWHERE' }", "NOT_SET_ANYWHERE is not set"),
        ("sources.a.token = { file = 'missing' }", "cannot read"),
        ("inputs.ntfy.listen = '127.0.0.1:9080'", "inputs.ntfy.listen: port 9080 is taken by server.listen"),
        ("inputs.ntfy.listen = ':81'\ninputs.gotify.listen = '10.0.0.1:81'", "taken by inputs.ntfy.listen"),
        ("server.admin_token = s3cret", "not valid TOML.*line 1"),
        ("language = 'en'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_names_its_place_and_no_secret(load, text, cause):
    with pytest.raises(SettingsError, match=cause) as caught:
        load(text)
    assert "s3cret" not in str(caught.value)


def test_text_comes_from_variables_and_files_but_tags_stay_tags(load, tmp_path, monkeypatch):
    monkeypatch.setenv("ZONE", "Asia/Tokyo")
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    text = "timezone.env = 'ZONE'\n[sources.a]\ntoken.file = 'token'\ntags = { env = 'prod' }\n[sources.b.tags]\nwhere.env = 'ZONE'"
    config = load("\ufeff" + text.replace("\n", "\r\n"))
    a, b = config.settings.sources.values()
    assert (str(config.settings.timezone), a.token.get_secret_value()) == ("Asia/Tokyo", "s3cret")
    assert a.tags == {"env": "prod"}
    assert b.tags["where"].startswith("***")  # from a variable, so a secret
    assert config.redact("s3cret at smtp://me:pw@host") == "*** at smtp://***@host"


@pytest.mark.parametrize(("main", "own"), [(":0", ":0"), ("127.0.0.1:81", "10.0.0.1:81"), (":81", "[::1]:81")])
def test_listeners_that_do_not_overlap_may_have_one_port(load, main, own):
    config = load(f"server.listen = '{main}'\ninputs.ntfy.listen = '{own}'")
    assert config.settings.inputs["ntfy"].listen == own


@pytest.mark.parametrize(
    "base", [Options, ProcessorSettings, ChannelSettings, EnricherSettings, InputSettings, SourceSettings]
)
def test_a_default_is_read_like_a_setting(base):
    class Own(base):
        pause: Duration = "5m"

    assert Own().pause == 300


def test_variables_override_the_file(load, monkeypatch):
    monkeypatch.setenv("HUSHBELL_CHANNELS__ON_CALL__MIN_SEVERITY", "error")
    monkeypatch.setenv("HUSHBELL_PROCESSORS__DEDUP__WINDOW", "2m")
    monkeypatch.setenv("HUSHBELL_SERVER__ADMIN_TOKEN", "12345")
    monkeypatch.setenv("HUSHBELL_LANGUAGE", "zh-CN")
    config = load(f"language = 'en'\nchannels.on-call = {{ {CONSOLE} }}")
    assert {name: str(each.min_severity) for name, each in config.settings.channels.items()} == {"on-call": "error"}
    assert (config.settings.language, config.processor_settings["default"]["dedup"].window) == ("zh-CN", 120)
    assert config.settings.server.admin_token.get_secret_value() == "12345"


def test_a_token_that_is_the_name_of_a_file_is_pointed_out(load, tmp_path):
    (tmp_path / "kuma.token").write_text("s3cret-enough")
    (said,) = advice_on(load(f"sources.kuma.token = 'kuma.token'\nserver.admin_token = '{'x' * 300}'"))
    assert said.startswith("sources.kuma.token: the token is the name of a file")
    assert advice_on(load("sources.kuma.token = { file = 'kuma.token' }")) == []


def test_a_mistake_in_a_variable_names_it(load, monkeypatch):
    monkeypatch.setenv("HUSHBELL_PROCESSORS__DEDUP__WINDOW", "soon")
    monkeypatch.setenv("HUSHBELL_PROCESSORS__BURST__FACTOR", "3")
    with pytest.raises(SettingsError, match="HUSHBELL_PROCESSORS__DEDUP__WINDOW") as refusal:
        load("processors.dedup.window = '1m'")
    assert "BURST" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sources.a.token = 's3cret'\npeople.ana.token = 's3cret'", "people.ana.token: the same token as sources.a.token"),
        ("processors.escalation.repeat.critcal = '1h'", "escalation.repeat: only error and critical"),
        ("locales = 'mine'", "a.po is not a valid catalogue"),
    ],
)  # fmt: skip
def test_a_mistake_is_found_at_the_start_with_its_place(load, tmp_path, text, expected):
    (tmp_path / "mine/translations/zh-CN").mkdir(parents=True)
    (tmp_path / "mine/translations/zh-CN/a.po").write_text("garbage\n")
    with pytest.raises(SettingsError, match=expected):
        load(text)
