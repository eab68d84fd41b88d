"""The channel that each kind of integration becomes: a native type where there is one."""

import base64
import logging
import re
from collections.abc import Callable
from email.utils import getaddresses
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import apprise

from hushbell import Refused
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft
from hushbell_plugins.inputs.alertmanager.importer.integration import Integration

Table = dict[str, Any]

_ADDRESS = re.compile(r"[!-?A-~]+@([\w-]+(\.[\w-]+)*|\[[!-Z^-~]+\])")


def _quoted(text: str) -> str:
    return quote(text, safe="")


def _email(given: Integration) -> Table:
    host = given.get("smarthost", "smtp_smarthost")
    if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", host):
        raise Refused("its smarthost is not HOST:PORT")
    query = {"smtp": host.rpartition(":")[0].strip("[]"), "from": given.get("from", "smtp_from"), "to": given.get("to")}
    for key in ("from", "to"):
        if not all(_ADDRESS.fullmatch(address) for _, address in getaddresses([query[key].strip(", ")])):
            raise Refused("%(key)s has something that is no mail address", key=key)
    if user := given.get("auth_username", "smtp_auth_username", needed=False):
        # Apprise unquotes these two twice.
        query |= {"user": _quoted(user), "pass": _quoted(given.get("auth_password", "smtp_auth_password"))}
    secure = given.flag("require_tls", "smtp_require_tls", default=True)
    query["mode"] = "ssl" if host.endswith(":465") else "starttls" if secure else "insecure"
    scheme = "mailto" if query["mode"] == "insecure" else "mailtos"
    return {"url": f"{scheme}://{host}?{urlencode(query, quote_via=quote)}"}


def _slack(given: Integration) -> Table:
    url = given.get("api_url", "slack_api_url")
    address = urlsplit(url)
    if address.path.endswith("/chat.postMessage"):
        token, channel = _bearer(given, needed=True), given.get("channel")
        if not (token.startswith(("xoxb-", "xoxp-", "xoxe.")) and re.fullmatch(r"#?[^\s@+:#,/]+", channel)):
            raise Refused("it needs a bot's token and one channel")
        table = {"type": "slack", "url": f"slack://{_quoted(token)}/{_quoted(channel)}"}
        return table | _own_server(url, "/chat.postMessage", "slack.com")
    if address.hostname != "hooks.slack.com" or not address.path.startswith("/services/"):
        raise Refused("api_url is not one of Slack's own")
    channel = given.get("channel", needed=False)
    return {"url": f"slack://{address.path.removeprefix('/services/')}/{_quoted(channel)}"}


def _pagerduty(given: Integration) -> Table:
    key = given.get("routing_key", needed=False) or given.get("service_key")
    url = given.get("url", "pagerduty_url", needed=False)
    if not re.fullmatch(r"[\w-]+", key, re.ASCII):
        raise Refused("its key is malformed")
    host = urlsplit(url).hostname
    options = {"region": "eu" if host == "events.eu.pagerduty.com" else "us"}
    if (severity := given.plain("severity")) in ("info", "warning", "error", "critical"):
        options["severity"] = severity
    options |= {name: value for name in ("source", "component", "group", "class") if (value := given.plain(name))}
    table = {"type": "pagerduty", "url": f"pagerduty://{key}@unused?{urlencode(options, quote_via=quote)}"}
    return table | _own_server(url, "/v2/enqueue", "events.pagerduty.com", "events.eu.pagerduty.com")


def _opsgenie(given: Integration) -> Table:
    host = urlsplit(given.get("api_url", "opsgenie_api_url", needed=False)).hostname
    if host not in (None, "api.opsgenie.com", "api.eu.opsgenie.com"):
        raise Refused("its address is not the provider's own")
    region = "eu" if host == "api.eu.opsgenie.com" else "us"
    return {"url": f"opsgenie://{_quoted(given.get('api_key', 'opsgenie_api_key'))}?region={region}"}


def _victorops(given: Integration) -> Table:
    if urlsplit(given.get("api_url", "victorops_api_url", needed=False)).hostname not in (None, "alert.victorops.com"):
        raise Refused("its address is not the provider's own")
    routing, key = given.get("routing_key"), given.get("api_key", "victorops_api_key")
    return {"url": f"splunk://{_quoted(routing)}@{_quoted(key)}"}


def _telegram(given: Integration) -> Table:
    """Alertmanager never reads the bot's updates, so another program may be doing that."""
    chat, thread = given.get("chat_id"), given.get("message_thread_id", needed=False)
    if not re.fullmatch(r"-?\d+:\d*", f"{chat}:{thread}"):
        raise Refused("it names no valid recipient")
    url = f"tgram://{given.get('bot_token', 'telegram_bot_token')}/{chat}{f':{thread}' if int(thread or 0) else ''}"
    silent = "?silent=yes" if given.flag("disable_notifications", default=False) else ""
    server = _own_server(given.get("api_url", "telegram_api_url", needed=False), "", "api.telegram.org")
    return {"type": "telegram", "url": url + silent, "presses": False} | server


def _discord(given: Integration) -> Table:
    address = urlsplit(given.get("webhook_url"))
    found = re.fullmatch(r"(.*)/webhooks/(\d+/[\w-]+)/?", address.path, re.ASCII)
    if not found:
        raise Refused("webhook_url is not a Discord webhook's")
    thread = dict(parse_qsl(address.query)).get("thread_id", "")
    table = {"type": "discord", "url": f"discord://{found[2]}{thread and f'?thread={int(thread)}'}"}
    return table | _own_server(f"{address.scheme}://{address.netloc}{found[1]}", "", "discord.com", "discordapp.com")


def _own_server(url: str, path: str, *usual: str) -> Table:
    """The `api_url` of a native type, where the address is none of the provider's `usual` hosts."""
    address = urlsplit(url)
    if not url or address.hostname in usual:
        return {}
    if not (_is_web(url) and url.endswith(path)) or address.query or address.username:
        raise Refused("its address is not the provider's own")
    return {"api_url": url.removesuffix(path).rstrip("/")}


def _is_web(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()


def _bearer(given: Integration, *, needed: bool = False) -> str:
    old = given.get("http_config.bearer_token", needed=False)
    return old or given.get("http_config.authorization.credentials", needed=needed)


_BY_URL: dict[str, Callable[[Integration], Table]] = {
    "discord": _discord,
    "email": _email,
    "msteams": lambda given: {"url": given.get("webhook_url")},
    "msteamsv2": lambda given: {"url": given.get("webhook_url")},
    "opsgenie": _opsgenie,
    "pagerduty": _pagerduty,
    "pushover": lambda given: {"url": f"pover://{_quoted(given.get('user_key'))}@{_quoted(given.get('token'))}"},
    "slack": _slack,
    "telegram": _telegram,
    "victorops": _victorops,
}


def _webhook(given: Integration, name: str, draft: Draft) -> Table:
    url = given.get("url")
    if not _is_web(url):
        raise Refused("url is not a web address")
    header = ""
    if user := given.get("http_config.basic_auth.username", needed=False):
        password = given.get("http_config.basic_auth.password", needed=False)
        header = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    elif token := _bearer(given):
        header = f"{given.get('http_config.authorization.type', needed=False) or 'Bearer'} {token}"
    table = {"type": "webhook", "url": draft.secret(f"{name}-url", url)}
    return table | {"headers": {"Authorization": draft.secret(f"{name}-auth", header)}} if header else table


def channel_for(kind: str, given: Integration, name: str, draft: Draft) -> Table:
    if kind == "webhook":
        return _webhook(given, name, draft)
    if kind not in _BY_URL:
        raise Refused("the importer does not know this integration")
    table = _BY_URL[kind](given)
    logging.getLogger("apprise").disabled = True  # its complaints quote the address
    # Apprise alone would refuse a sender such as `root@nas`, which the channel takes.
    if kind != "email" and apprise.Apprise.instantiate(table["url"]) is None:
        raise Refused("Apprise does not accept its address or key")
    return table | {key: draft.secret(f"{name}-{key}", table[key]) for key in ("url", "api_url") if key in table}
