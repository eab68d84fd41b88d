"""What the tests share: real server processes, HTTP mocks and waiting."""

import shutil
import socket
import time

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(probe, timeout=30):
    """The probe's first true value. The timeout only ends a test that has already failed."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def program(name, path=None):
    """The path of a system program; the test is skipped without it."""
    return shutil.which(name, path=path) or pytest.skip(f"needs the program {name}")
