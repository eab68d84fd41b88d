"""Sends through any service that Apprise knows. Apprise itself is loaded with the first such channel."""

from functools import partial
from typing import Any

from pydantic import SecretStr

from hushbell import Channel, ChannelSettings, Limits, Notification, Outcome, Retry, Sent, Severity, hookimpl

_NOTIFY_TYPES = {Severity.INFO: "info", Severity.WARNING: "warning"}


class AppriseSettings(ChannelSettings):
    url: SecretStr


class Apprise(Channel[AppriseSettings]):
    name = "apprise"
    Settings = AppriseSettings

    def __init__(self, settings: AppriseSettings) -> None:
        from hushbell_channels.apprise import _providers, _service

        super().__init__(settings)
        self._service, options = _service.load(settings.url.get_secret_value())
        self._provider = _providers.provider_of(self._service, options)
        self._reached: tuple[str, set[Any]] = ("", set())

    @property
    def limits(self) -> Limits:
        return self._provider.limits

    def send(self, notification: Notification) -> Outcome:
        from hushbell_channels.apprise import _service, _wire

        provider, service = self._provider, self._service
        calm = bool(notification.resolved) and not notification.firing
        provider.set_priority(None if calm else notification.severity)
        title, body = provider.write(notification)
        notify_type = "success" if calm else _NOTIFY_TYPES.get(notification.severity, "failure")
        reached = self._reached[1] if self._reached[0] == notification.id else set()
        before = len(reached)
        exchange = _wire.Exchange(partial(provider.amend, notification), provider.judge)
        with exchange.watching(_service.deadline(service)):
            taken = _service.notify(service, title, body, notify_type, reached)
        self._reached = ("", set()) if taken else (notification.id, reached)
        outcome = exchange.outcome(taken)
        if not taken and len(reached) > before and not isinstance(outcome, Sent):
            after = outcome.after if isinstance(outcome, Retry) else None
            return Retry(f"only some targets took it: {outcome.detail}", after, unsure=True)
        return outcome


@hookimpl
def hushbell_channels() -> list[type[Channel[Any]]]:
    return [Apprise]
