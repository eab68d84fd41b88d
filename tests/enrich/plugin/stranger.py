"""A third party's enricher that does as each alert's body says, and a channel with little room."""

import asyncio
import sys
import threading

from hushbell import Channel, Enricher, EnricherSettings, Enrichment, Limits, Sent, Severity, hookimpl


class Stranger(Enricher):
    name = "stranger"

    class Settings(EnricherSettings):
        starts: str = "well"

    def start(self, history, data_dir):
        if self.settings.starts == "badly":
            raise OSError("no model here")

    def enrich(self, question):
        alert = question.alerts[0]
        match alert.body:
            case "blocks":
                threading.Event().wait()
            case "raises":
                raise RuntimeError("boom")
            case "exits":
                sys.exit(3)
            case "is cancelled":
                raise asyncio.CancelledError
            case "returns nonsense":
                return {"severity": "info"}
            case "returns wrong types":
                return Enrichment(tags={"a": ["b"]}, severity=0)
            case "returns broken text":
                return Enrichment(summaries={"": "\ud800"})
            case "raises severity":
                return Enrichment(severity=Severity.CRITICAL)
            case "overwrites":
                alert.tags["site"] = "changed in place"
                return Enrichment(tags={"site": "elsewhere", "ai_severity_from": "info", "new": "yes"})
            case "rambles":
                return Enrichment(summaries={"": "word " * 1000})
        return Enrichment(severity=Severity.INFO)


class Short(Channel):
    name = "short"
    limits = Limits(body=160)

    def send(self, notification):
        return Sent()


@hookimpl
def hushbell_enrichers():
    return [Stranger]


@hookimpl
def hushbell_channels():
    return [Short]
