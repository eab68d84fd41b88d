"""Each integration of a receiver becomes a channel."""

import base64
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import apprise

from hushbell import Refused
from hushbell_plugins.inputs.alertmanager.importer.document import Document
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft


@dataclass
class Target:
    """What a receiver became."""

    channels: list[str] = field(default_factory=list)
    recoveries: bool = True


class _Integration:
    """One entry of a `..._configs` list. It remembers which keys were read, so that the others can be listed."""

    def __init__(self, table: Mapping[str, Any], shared: Mapping[str, Any], folder: Path) -> None:
        self._table, self._shared, self._folder = table, shared, folder
        self._read: set[str] = set()

    def get(self, key: str, shared: str = "", *, needed: bool = True) -> str:
        """The value of a key, of its `_file` twin, or of their defaults under `global`."""
        self._read |= {key, f"{key}_file"}
        for table, name in ((self._table, key), (self._shared, shared)):
            if value := _at(table, name):
                if not isinstance(value, str) or "{{" in value:
                    raise Refused(f"{name} is a template, or is not text")
                return value.strip()
            if name and (path := _at(table, f"{name}_file")):
                try:
                    return (self._folder / str(path)).read_text(encoding="utf-8-sig").strip()
                except (OSError, ValueError):
                    raise Refused(f"{name}_file cannot be read") from None
        if needed:
            raise Refused(f"{key} is missing")
        return ""

    def off(self, key: str, shared: str = "") -> bool:
        return self.get(key, shared, needed=False).lower() in ("false", "no", "off")

    def unread(self, table: Mapping[str, Any] | None = None, prefix: str = "") -> list[str]:
        found = []
        for key, value in (self._table if table is None else table).items():
            name = f"{prefix}{key}"
            if isinstance(value, dict) and any(each.startswith(f"{name}.") for each in self._read):
                found += self.unread(value, f"{name}.")
            elif name not in self._read:
                found.append(name)
        return found


def _at(table: Any, path: str) -> Any:
    for key in path.split("."):
        table = table.get(key) if isinstance(table, Mapping) else None
    return table


def _quoted(text: str) -> str:
    return quote(text, safe="")


def _email(given: _Integration) -> str:
    host = given.get("smarthost", "smtp_smarthost")
    query = {"smtp": host.rpartition(":")[0], "from": given.get("from", "smtp_from"), "to": given.get("to")}
    if user := given.get("auth_username", "smtp_auth_username", needed=False):
        # Apprise unquotes these two twice.
        query |= {"user": _quoted(user), "pass": _quoted(given.get("auth_password", "smtp_auth_password"))}
    plain = given.off("require_tls", "smtp_require_tls")
    query["mode"] = "ssl" if host.endswith(":465") else "insecure" if plain else "starttls"
    return f"{'mailto' if query['mode'] == 'insecure' else 'mailtos'}://{host}?{urlencode(query, quote_via=quote)}"


def _slack(given: _Integration) -> str:
    address, channel = urlsplit(given.get("api_url", "slack_api_url")), given.get("channel", needed=False)
    if address.hostname == "slack.com":
        return f"slack://{_quoted(_bearer(given, needed=True))}/{_quoted(channel)}"
    if address.hostname != "hooks.slack.com" or not address.path.startswith("/services/"):
        raise Refused("api_url is not one of Slack's own")
    return f"slack://{address.path.removeprefix('/services/')}/{_quoted(channel)}"


def _pagerduty(given: _Integration) -> str:
    key = _quoted(given.get("routing_key", needed=False) or given.get("service_key"))
    return f"pagerduty://{key}@{key}?region={_region(given.get('url', 'pagerduty_url', needed=False))}"


def _opsgenie(given: _Integration) -> str:
    region = _region(given.get("api_url", "opsgenie_api_url", needed=False))
    return f"opsgenie://{_quoted(given.get('api_key', 'opsgenie_api_key'))}?region={region}"


def _region(url: str) -> str:
    host = urlsplit(url).hostname or ""
    if url and not host.endswith((".pagerduty.com", ".opsgenie.com")):
        raise Refused("its address is not the provider's own")
    return "eu" if ".eu." in host else "us"


def _telegram(given: _Integration) -> str:
    if urlsplit(given.get("api_url", "telegram_api_url", needed=False)).hostname not in (None, "api.telegram.org"):
        raise Refused("api_url is not Telegram's own")
    thread = given.get("message_thread_id", needed=False)
    return f"tgram://{given.get('bot_token', 'telegram_bot_token')}/{given.get('chat_id')}{thread and f':{thread}'}"


def _bearer(given: _Integration, *, needed: bool = False) -> str:
    old = given.get("http_config.bearer_token", needed=False)
    return old or given.get("http_config.authorization.credentials", needed=needed)


_APPRISE: dict[str, Callable[[_Integration], str]] = {
    "discord": lambda given: given.get("webhook_url"),
    "email": _email,
    "msteams": lambda given: given.get("webhook_url"),
    "msteamsv2": lambda given: given.get("webhook_url"),
    "opsgenie": _opsgenie,
    "pagerduty": _pagerduty,
    "pushover": lambda given: f"pover://{_quoted(given.get('user_key'))}@{_quoted(given.get('token'))}",
    "slack": _slack,
    "telegram": _telegram,
    "victorops": lambda given: (
        f"splunk://{_quoted(given.get('routing_key'))}@{_quoted(given.get('api_key', 'victorops_api_key'))}"
    ),
}
_DIFFERENCES = {
    "webhook": "it now gets Hushbell's JSON, which differs from Alertmanager's",
    **dict.fromkeys(("pagerduty", "opsgenie", "victorops"), "a recovery may not close the incident there"),
}


def _webhook(given: _Integration, name: str, draft: Draft) -> dict[str, Any]:
    url = given.get("url")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise Refused("url is not a web address")
    header = ""
    if user := given.get("http_config.basic_auth.username", needed=False):
        password = given.get("http_config.basic_auth.password", needed=False)
        header = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    elif token := _bearer(given):
        header = f"{given.get('http_config.authorization.type', needed=False) or 'Bearer'} {token}"
    table = {"type": "webhook", "url": draft.secret(f"{name}-url", url)}
    return table | {"headers": {"Authorization": draft.secret(f"{name}-auth", header)}} if header else table


def _channel(kind: str, given: _Integration, name: str, draft: Draft) -> dict[str, Any]:
    if kind == "webhook":
        return _webhook(given, name, draft)
    if kind not in _APPRISE:
        raise Refused("the importer does not know this integration")
    url = _APPRISE[kind](given)
    logging.getLogger("apprise").disabled = True  # its complaints quote the address
    service = apprise.Apprise.instantiate(url)
    if service is None:
        raise Refused("Apprise does not accept its address or key")
    if kind in ("email", "telegram") and not getattr(service, "targets", None):
        raise Refused("it names no valid recipient")
    return {"url": draft.secret(f"{name}-url", url)}


def convert(document: Document, folder: Path, draft: Draft) -> dict[str, Target]:
    targets = {}
    for receiver in document.receivers:
        entries = [
            (key.removesuffix("_configs"), table)
            for key, tables in receiver.others.items()
            for table in (tables if isinstance(tables, list) else [tables])
        ]
        target = targets[receiver.name] = Target()
        unwanted = 0
        for kind, table in entries:
            alone = len(entries) == 1 and receiver.name != "default"
            name = draft.name("channel", receiver.name if alone else f"{receiver.name}-{kind}")
            given = _Integration(table if isinstance(table, dict) else {}, document.shared.others, folder)
            unwanted += _add(kind, given, name, f'receiver "{receiver.name}", {kind}', draft)
            target.channels.append(name)
        target.recoveries = not entries or unwanted < len(entries)
        if target.recoveries and unwanted:
            draft.note(
                f'receiver "{receiver.name}"', "send_resolved differs among its integrations; all get recoveries"
            )
    return targets


def _add(kind: str, given: _Integration, name: str, place: str, draft: Draft) -> bool:
    """Returns whether it asks for no recoveries. One that cannot be converted keeps its place in the routing."""
    try:
        unwanted = given.off("send_resolved")
        draft.channels[name] = _channel(kind, given, name, draft)
    except ValueError as error:
        cause = str(error) if isinstance(error, Refused) else "its address is malformed"
        draft.channels[name] = {"type": "console"}
        draft.note(place, f'{cause}; the channel "{name}" only prints to the console until you give it a url')
        return False
    if kind in _DIFFERENCES:
        draft.note(place, _DIFFERENCES[kind])
    if unread := given.unread():
        draft.note(place, f"left out: {', '.join(unread)}")
    return unwanted
