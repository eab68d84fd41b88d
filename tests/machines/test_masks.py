import random
import uuid

import pytest

from hushbell import Event
from hushbell_plugins.machines._masks import mask
from hushbell_plugins.machines._text import fingerprint
from hushbell_plugins.machines.settings import FingerprintSettings


def key(title, body="", **settings):
    return fingerprint(Event.parse({"title": title, "body": body}), FingerprintSettings(**settings)).key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("stale 56 min", "stale 2 hours"),
        ("took 1h30m", "took 45s"),
        ("900 MB left", "1.2GiB left"),
        ("1 file is late", "1,204 files is late"),
        ("offset -3.5", "offset 12"),
        ("commit deadbeef failed", "commit 9f86d081884c7d65 failed"),
        ("task_ab12 hung", "task_x9k2q hung"),
        ("req-abcdefab-abcd-abcd-abcd-abcdefabcdef lost", "req-38101a0b-2096-447d-96ea-a692162415ae lost"),
        ("pod web-7d9f8c6b5-xkcdq restarted", "pod web-5c6f7-m2p4z restarted"),
        ("since Fri Jun 17 07:07:00 UTC 2025", "since Monday, 3 January 2026 9:05 pm"),
        ("at 2026-01-05T12:00:00Z", "at 2026-02-11T03:14:15.926+08:00"),
        ("no route to 10.0.0.7:443", "no route to fe80::1ff:fe23:4567:890a"),
        ("lost aa:bb:cc:dd:ee:01", "lost 00:1A:2B:3C:4D:5E"),
        ("refused 10.1.2.3:22", "refused gate.example.org:2222"),
        ("scan by dsl-12-34.isp.example.net.", "scan by 192.0.2.1."),
        ("bounce for ann@example.org", "bounce for bo.li@mail.example.com"),
        ("cannot write /tmp/tmpabcxyz/out", "cannot write /tmp/build.log"),
        ("bad /srv/data/2026/01/part-1", "bad /srv/data/old/2025/12/part-77"),
        ('"GET /a HTTP/1.1" failed', '"GET /b/c?d=e HTTP/2" failed'),
        ("https://example.org/x?sig=abc timed out", "https://example.org/x?sig=xyz&t=1 timed out"),
        ("Invalid user ann from 10.0.0.1", "Invalid user bo from 10.0.0.2"),
        ("lost job_1, job_2, job_3", "lost job_4"),
        ("\x1b[31mError\x1b[0m  in\tstep 1", "Error in step 2"),
        ("心跳过期56分钟，进程4117", "心跳过期3小时，进程98"),
        ("事务9f86d081884c7d61写入被拒", "事务ab12cd34写入被拒"),
        ("连续三次失败", "连续１２次失败"),
        ("2026年1月5日星期一下午3点备份失败", "2025年12月31日周三凌晨11点备份失败"),
    ],
)
def test_reports_of_one_fault_meet(one, other):
    assert mask(one) == mask(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("write denied", "heartbeat stale"),
        ("/var is 91% full", "/home is 91% full"),
        ("/var/lib/postgresql/data is full", "/var/lib/docker/data is full"),
        ("sda1 failed", "sdb1 failed"),
        ("/dev/sda1 failed", "/dev/sdb1 failed"),
        ("no heartbeat from db.example.com", "no heartbeat from web.example.com"),
        ("db1.example.com is down", "web1.example.com is down"),
        ("error in db.py:10", "error in api.py:10"),
        ("java.io.IOException: 5", "java.net.ConnectException: 5"),
        ("S3UploadFailed", "S3DownloadFailed"),
        ("cam-1-offline", "cam-1-online"),
        ("disk1_failed", "disk1_ok"),
        ('error="permission denied"', 'error="disk full"'),
        ("unit 'nginx' failed", "unit 'postgres' failed"),
        ("healthy=true", "healthy=false"),
        ("\x1b[31mError", "\x1b[31mWarning"),
        ("page defaced", "page effaced"),
        ("任务12写入被拒", "任务12心跳过期"),
        ("数据不一致", "数据不二致"),
    ],
)
def test_different_faults_stay_apart(one, other):
    assert key(one) != key(other)


def test_random_numbers_and_ids_never_split_a_fault():
    chance = random.Random(4)
    values = [
        lambda: str(chance.randrange(10 ** chance.randrange(1, 20))),
        lambda: f"{chance.uniform(-1000, 1000):.3f}",
        lambda: f"{chance.getrandbits(64):016x}",
        lambda: str(uuid.UUID(int=chance.getrandbits(128))),
        lambda: ".".join(str(chance.randrange(256)) for _ in range(4)),
    ]
    for shape in ("worker {} lost lease {}", "节点{}的租约{}已过期", "id={} (peer {})"):
        assert len({mask(shape.format(chance.choice(values)(), chance.choice(values)())) for _ in range(500)}) == 1


@pytest.mark.parametrize(
    ("settings", "one", "other", "meet"),
    [
        ({}, "disk 1 is 91% full", "disk 2 is 92% full", True),
        ({"keep": r"disk \d+"}, "disk 1 is 91% full", "disk 2 is 91% full", False),
        ({"keep": r"disk \d+"}, "disk 1 is 91% full", "disk 1 is 92% full", True),
        ({"keep": r"HTTP \d{3}"}, "HTTP 500 after 3 s", "HTTP 404 after 3 s", False),
        ({"keep": r"磁盘\d+"}, "第3次：磁盘1已用91%", "第14次：磁盘1已用9%", True),
        ({"keep": r"磁盘\d+"}, "第3次：磁盘1已用91%", "第3次：磁盘2已用91%", False),
        ({"masks": '"[^"]*"'}, 'slow query "select a"', 'slow query "update b"', True),
        ({"masks": "on .*", "keep": r"rack \d"}, "fire on rack 1 left", "fire on rack 1 right", True),
        ({"masks": "on .*", "keep": r"rack \d"}, "fire on rack 1 left", "fire on rack 2 left", False),
        ({"title_chars": 12}, "job 123456 broke: disk", "job 7 broke: network", True),
        ({}, "word " * 90 + "denied", "word " * 90 + "stale", False),
    ],
)
def test_a_source_shapes_its_fingerprint(settings, one, other, meet):
    assert (key(one, **settings) == key(other, **settings)) == meet


def test_a_mask_that_would_backtrack_for_ever_finishes():
    assert key("x", "a" * 15_000, masks="(a+)+b") == key("x", "a" * 15_000)
