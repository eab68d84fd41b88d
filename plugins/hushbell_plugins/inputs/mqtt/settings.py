"""The table `[mqtt]`."""

import re
import ssl
from importlib.util import find_spec
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from hushbell import Options, Reason, SettingsPath, Wait
from hushbell_plugins.inputs._mappings import WithMappings

_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Broker(Options):
    url: str
    username: str | None = None
    password: SecretStr | None = None
    ca_file: SettingsPath | None = None
    client_id: str = Field(default="hushbell", min_length=1, max_length=200)
    alert_after: Wait = 120
    topics: dict[str, str] = Field(min_length=1)

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if "@" in url:
            raise ValueError(Reason("give the login as username and password, not in the address"))
        parts = re.fullmatch(r"mqtts?://(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[\da-f:.]+\])(?::(\d+))?/?", url.lower())
        if not parts or not 0 < int(parts[1] or 1) < 65536:
            raise ValueError(Reason('expected an address such as "mqtt://broker:1883", or mqtts:// for TLS'))
        return url.lower()

    @model_validator(mode="after")
    def _can_connect(self) -> Self:
        if find_spec("aiomqtt") is None:
            raise ValueError(Reason('MQTT needs the package aiomqtt: pip install ".[mqtt]" in the checkout'))
        from aiomqtt import Wildcard

        for topic in self.topics:
            try:
                Wildcard(topic)
            except ValueError:
                raise ValueError(
                    Reason('topics: in "%(topic)s", + must be a whole level, and # the whole last one', topic=topic)
                ) from None
        if self.password and not self.username:
            raise ValueError(Reason("a password needs a username"))
        if self.ca_file:
            self._check_ca_file()
        return self

    def _check_ca_file(self) -> None:
        try:
            if self.tls() is None:
                raise ValueError(Reason("ca_file needs an address with mqtts://"))
        except OSError as error:
            raise ValueError(
                Reason(
                    "ca_file: cannot read certificates from %(path)s: %(cause)s",
                    path=self.ca_file,
                    cause=error.strerror,
                )
            ) from None

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.url)
        return parts.hostname or "", parts.port or _PORTS[parts.scheme]

    def tls(self) -> ssl.SSLContext | None:
        return ssl.create_default_context(cafile=self.ca_file) if self.url.startswith("mqtts:") else None


class WithMqtt(WithMappings):
    mqtt: Broker | None = None

    @model_validator(mode="after")
    def _topics_have_mappings(self) -> Self:
        for topic, name in self.mqtt.topics.items() if self.mqtt else ():
            if name not in self.mappings:
                raise ValueError(
                    Reason(
                        'mqtt.topics: "%(topic)s" names "%(name)s", but there is no [mappings.%(name)s]',
                        topic=topic,
                        name=name,
                    )
                )
        return self
