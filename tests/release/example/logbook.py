"""A channel that appends each notification to a file, as a line of JSON."""

import json
from typing import Any

from hushbell import Channel, ChannelSettings, Notification, Outcome, Retry, Sent, SettingsPath, hookimpl


class LogbookSettings(ChannelSettings):
    path: SettingsPath


class Logbook(Channel[LogbookSettings]):
    name = "logbook"
    Settings = LogbookSettings

    def send(self, notification: Notification) -> Outcome:
        try:
            with self.settings.path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(notification.to_json()) + "\n")
        except OSError as error:
            return Retry(f"cannot write {self.settings.path}: {error.strerror}")
        return Sent()


@hookimpl
def hushbell_channels() -> list[type[Channel[Any]]]:
    return [Logbook]
