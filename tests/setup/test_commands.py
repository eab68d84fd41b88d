"""`add`, `remove` and `reload`, with a server and without."""

import errno
import json
import stat
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from pydantic import SecretStr

from hushbell import Change, Refused, SettingsError
from hushbell_app.editing.file import Editor
from hushbell_app.settings.loading import load_config
from hushbell_plugins.starter import _changes, starter_settings
from support import eventually
from support.server import run

NEEDED = """
    channels.phone = { type = "console" }
    channels.spare = { type = "console" }
    sources.nas = { token = "token-of-the-nas" }
    people.ana.channels = ["spare"]
    rules = [{ name = "disks", match = { source = "nas" }, channels = ["phone"] }]
"""


def test_three_commands_from_nothing(tmp_path, mock):
    hook = mock()
    added = run(tmp_path, "add", "channel", "phone", "-", "--type", "webhook", stdin=f"{hook.url}/SECRET\r\n")
    assert (added.returncode, len(hook.delivered)) == (0, 1), added.stderr
    token = json.loads(run(tmp_path, "add", "source", "nas", "--monitor", "--json").stdout)["token"]
    assert (tmp_path / "hushbell.toml").read_text() == starter_settings() + (
        '\n[channels.phone]\ntype = "webhook"\nurl = { file = "hushbell-secrets/channels-phone-url" }\n'
        '\n[sources.nas]\ntoken = { file = "hushbell-secrets/sources-nas-token" }\nmonitor = true\n'
    )
    assert (tmp_path / "hushbell-secrets/sources-nas-token").read_text().strip() == token
    assert {stat.S_IMODE(each.stat().st_mode) for each in (tmp_path / "hushbell-secrets").iterdir()} == {0o600}
    assert run(tmp_path, "check").returncode == 0


def test_a_running_server_takes_a_change_up_and_audits_it(serve, mock):
    server, hook = serve("# mine\n"), mock(lambda seen: 403)
    token = server.cli("add", "source", "job", "--expect", "1D").stdout.strip()
    assert httpx.post(f"{server.url}/ping/{token}", trust_env=False).is_success
    failed = server.cli("add", "channel", "hook", f"{hook.url}/SECRET", "--type", "webhook")
    assert (failed.returncode, "403" in failed.stdout) == (1, True)
    server.reload((server.folder / "hushbell.toml").read_text() + "# more\n")
    assert [each["state"] for each in server.items("channels")] == ["down"]
    assert server.cli("remove", "channel", "hook").returncode == 0
    audit = [(each["by"], each["reason"]) for each in server.items("audit", kind="settings_changed", order="oldest")]
    assert [each for each in audit if each[0] != "core"] == [
        ("operator", each) for each in ("added sources.job", "added channels.hook", "removed channels.hook")
    ]
    assert all(each not in server.log + str(server.items("audit")) for each in ("SECRET", token))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("remove channel phone", "needed by rules.disks"),
        ("remove channel spare", "needed by people.ana"),
        ("remove source nas", "needed by rules.disks"),
        ("remove source cam", 'no "cam"'),
        ("add source nas", "there is a nas already"),
        ("add source ../../x", "Name: use"),
        ("add source a.b", "Name: use"),
        ("add source job --expect often", "such as"),
        ("add channel x nothing://SECRET@host", "channels.x"),
        ("add channel x json://127.0.0.1/?template=/etc/passwd", "reads a file"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(tmp_path, arguments, cause):
    (tmp_path / "hushbell.toml").write_text(NEEDED)
    refused = run(tmp_path, *arguments.split())
    assert (refused.returncode, cause in refused.stderr, "SECRET" in refused.stderr) == (2, True, False), refused.stderr
    assert [each.read_text() for each in tmp_path.rglob("*") if each.is_file()] == [NEEDED]


def test_a_refused_reload_is_shown_and_told_until_it_is_put_right(serve):
    server = serve('channels.out.type = "console"')
    server.write_settings('channels.out.type = "console"\nlangauge = "en"')
    refused = server.cli("reload")
    assert (refused.returncode, 'did you mean "language"' in refused.stderr) == (2, True)
    assert "did you mean" in server.http.get("/history").text
    eventually(lambda: "old settings still apply" in server.output)
    server.write_settings('channels.out.type = "console"\nlanguage = "en"')
    assert server.cli("reload").stdout == "Reloaded. Changed: language\n"
    assert "did you mean" not in server.http.get("/rules").text
    assert server.items("alerts", state="open") == []


def test_commands_reach_the_server_while_its_file_is_not_toml(serve):
    server = serve('channels.out.type = "console"')
    server.write_settings('channels.out.type = "console"\n[oops')
    refused = server.cli("reload")
    assert (refused.returncode, "not valid TOML" in refused.stderr) == (2, True)
    eventually(lambda: "old settings still apply" in server.cli("alerts").stdout)


@pytest.mark.slow
def test_replicas_show_the_lines_to_add(serve, postgresql):
    settings = f'storage.url = "{postgresql.new_url()}"\nserver.admin_token = "token-of-the-admin"'
    first = serve(settings)
    assert first.cli("add", "source", "alone").returncode == 0
    serve(settings)
    shown = first.cli("add", "source", "nas")
    assert (shown.returncode, '[sources.nas]\ntoken = { env = "NAS_TOKEN" }' in shown.stdout) == (1, True)


def editor(path, check=None):
    return Editor(path, path.parent / "data", check or (lambda tables: load_config(path, tables=tables)))


def source(name):
    return Change(name, _changes.adding("sources", name, {"token": SecretStr(f"token-of-{name}")}))


def names(path):
    return set(tomllib.loads(path.read_text("utf-8-sig"))["sources"])


def test_changes_at_once_and_a_hand_edit_meanwhile_all_stay(tmp_path):
    path, by_hand = tmp_path / "hushbell.toml", ["[sources.hand]\n"]
    path.write_text("")

    def check(tables):
        path.write_text(path.read_text() + by_hand.pop()) if by_hand else None
        return load_config(path, tables=tables)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(editor(path, check).change, map(source, "abcd")))
    assert names(path) == {"a", "b", "c", "d", "hand"}
    assert len(list((tmp_path / "hushbell-secrets").glob("sources-*"))) == 4


def test_a_link_a_mode_and_a_byte_order_mark_stay(tmp_path):
    real, path = tmp_path / "real.toml", tmp_path / "hushbell.toml"
    real.write_bytes(b"\xef\xbb\xbf# mine\r\n")
    real.chmod(0o640)
    path.symlink_to(real)
    editor(path).change(source("a"))
    assert (path.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert real.read_bytes().startswith(b"\xef\xbb\xbf# mine\r\n\r\n[sources.a]\r\n")


def test_a_file_that_cannot_be_renamed_over_is_written_in_place(tmp_path, monkeypatch):
    path, replace = tmp_path / "hushbell.toml", Path.replace
    path.write_text("")
    inode = path.stat().st_ino

    def mounted(self, target):
        if target == path:
            raise OSError(errno.EBUSY, "Device or resource busy")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", mounted)
    editor(path).change(source("a"))
    assert (names(path), path.stat().st_ino) == ({"a"}, inode)


def test_the_last_change_is_undone_with_its_secret_unless_the_file_has_moved_on(tmp_path):
    path = tmp_path / "hushbell.toml"
    file = editor(path)
    file.change(source("a"))
    file.change(Change("token", _changes.changing("sources", "a", {"token": SecretStr("the-second-token")})))
    assert file.undo(file.last[0])[1].settings.sources["a"].token.get_secret_value() == "token-of-a"
    file.change(Change("gone", _changes.removing("sources", "a")))
    file.change(source("b"))
    assert [each.name for each in (tmp_path / "hushbell-secrets").glob("sources-*")] == ["sources-b-token"]
    last = file.last[0]
    path.write_text(path.read_text() + "# by hand\n")
    with pytest.raises(Refused, match="changed since"):
        file.undo(last)


def test_a_variable_or_a_broken_file_stops_a_change(tmp_path, monkeypatch):
    path = tmp_path / "hushbell.toml"
    monkeypatch.setenv("HUSHBELL_PROCESSORS__PACE__WITHIN", "5m")
    with pytest.raises(Refused, match="HUSHBELL_PROCESSORS__PACE__WITHIN"):
        editor(path).change(Change("", _changes.setting("processors", "pace", within="2m")))
    editor(path).change(Change("", _changes.setting("processors", "cooldown", backoff=True)))
    path.write_text("[sources")
    with pytest.raises(SettingsError, match="not valid TOML"):
        editor(path).change(source("a"))
