import json

from hushbell_example.logbook import Logbook, LogbookSettings

from hushbell import Notification, Retry, Sent, Severity

NOTIFICATION = Notification(id="n1", at=0, channel="book", severity=Severity.ERROR, title="Disk full", body="a\nb")


def test_each_notification_is_one_line(tmp_path):
    book = Logbook(LogbookSettings(path=tmp_path / "book.jsonl"))
    assert [book.send(NOTIFICATION), book.send(NOTIFICATION)] == [Sent(), Sent()]
    assert [json.loads(line)["body"] for line in book.settings.path.read_text().splitlines()] == ["a\nb", "a\nb"]


def test_a_missing_folder_is_tried_again(tmp_path):
    book = Logbook(LogbookSettings(path=tmp_path / "unmounted" / "book.jsonl"))
    assert isinstance(book.send(NOTIFICATION), Retry)
