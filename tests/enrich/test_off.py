"""Enrichment is off until the settings ask for it."""

import re

import pytest

from hushbell import SettingsError
from hushbell_plugins.enrich import _triage_settings
from support import eventually

MODEL_CODE = {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}


def test_without_an_enricher_no_model_code_is_imported(serve):
    server = serve(env={"PYTHONPROFILEIMPORTTIME": "1"})
    alert = server.send(title="Plain", severity="error")["alert_id"]
    eventually(lambda: "Plain" in server.output)
    server.http.post(f"/api/v1/alerts/{alert}/feedback", json={"label": "real"}).raise_for_status()
    assert [row["feedback"] for row in server.items("triage/feedback")] == ["real"]
    imported = set(re.findall(r"^import time:.*\| +([\w.]+)$", server.log, re.MULTILINE))
    assert "hushbell_plugins.enrich._triage_settings" in imported
    assert not imported & MODEL_CODE


def test_a_replay_asks_nobody(hushbell_router, mock):
    service = mock()
    router = hushbell_router({"enrichers": {"http": {"url": service.url}}})
    router.send(title="Plain", severity="error")
    assert (len(router.channel.sent), service.requests) == (1, [])


def test_triage_without_its_extra_says_what_to_install(hushbell_router, monkeypatch):
    monkeypatch.setattr(_triage_settings, "find_spec", lambda name: name != "onnxruntime")
    hushbell_router({"enrichers": {"triage": {"enabled": False}}})
    with pytest.raises(SettingsError, match=r"needs onnxruntime; .*\[triage\]"):
        hushbell_router({"enrichers": {"triage": {}}})
