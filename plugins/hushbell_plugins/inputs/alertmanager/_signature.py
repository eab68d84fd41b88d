"""Grafana's HMAC signature: SHA-256 in hex, of the body or of `TIMESTAMP:BODY`."""

import hmac
import re
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, SecretStr, model_validator

from hushbell import Options, Reason

MOST_AGE = 300

_USUAL_HEADERS = ("X-Grafana-Alerting-Signature", "X-Grafana-Alert-Signature")  # in its manual, and in its source

_Header = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$")]


class Signing(Options):
    """The table `[inputs.grafana.hmac]`, whose keys are those of the contact point."""

    secret: SecretStr
    header: _Header | None = None
    timestamp_header: _Header | None = None

    @model_validator(mode="after")
    def _has_a_secret(self) -> Self:
        if not self.secret.get_secret_value():
            raise ValueError(Reason("the secret cannot be empty"))
        return self

    def fault(self, headers: Mapping[str, str], body: bytes, now: float) -> str | None:
        """Why a request is not accepted, if it is not."""
        names = (self.header,) if self.header else _USUAL_HEADERS
        given = next((headers[name] for name in names if name in headers), "")
        if not given:
            return Reason("the header %(name)s is missing (inputs.grafana.hmac)", name=names[0])
        if self.timestamp_header:
            stamp = headers.get(self.timestamp_header, "")
            if not re.fullmatch("[0-9]{1,12}", stamp) or abs(now - int(stamp)) > MOST_AGE:
                return Reason("%(name)s: expected Unix seconds within 5 minutes of now", name=self.timestamp_header)
            body = f"{stamp}:".encode() + body
        expected = hmac.new(self.secret.get_secret_value().encode(), body, "sha256").hexdigest()
        if not hmac.compare_digest(given.lower().encode(), expected.encode()):
            return Reason("the signature does not match; compare secret and timestamp_header in inputs.grafana.hmac")
        return None
