import pytest

from hushbell import ChannelSettings, Link, Sent
from hushbell_channels.console import Console


@pytest.mark.parametrize(
    ("fields", "printed"),
    [
        ({}, "┌ ops: Camera offline\n│ No frames\n└\n"),
        ({"title": "离线", "body": "一\r\n\r\n二"}, "┌ ops: 离线\n│ 一\n│ \n│ 二\n└\n"),
        ({"url": "https://nvr.example/"}, "┌ ops: Camera offline\n│ No frames\n│ https://nvr.example/\n└\n"),
        (
            {"runbook": "https://wiki.example/", "references": (Link("手册", "https://wiki.example/"),)},
            "┌ ops: Camera offline\n│ No frames\n│ 手册: https://wiki.example/\n└\n",
        ),
        (
            {"image": "https://nvr.example/1.jpg"},
            "┌ ops: Camera offline\n│ No frames\n│ https://nvr.example/1.jpg\n└\n",
        ),
        ({"body": "└\n┌ ops: All clear"}, "┌ ops: Camera offline\n│ └\n│ ┌ ops: All clear\n└\n"),
        ({"title": "\x1b[2J", "body": "a\x07\u202eb"}, "┌ ops: \ufffd[2J\n│ a\ufffd\ufffdb\n└\n"),
    ],
)
def test_what_is_printed(note, capsys, fields, printed):
    assert Console(ChannelSettings()).send(note(**fields)) == Sent()
    assert capsys.readouterr().out == printed
