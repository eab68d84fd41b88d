"""Signed links in notifications. Each can do one thing to one alert, and only after a confirmation."""

from functools import lru_cache

from babel.support import NullTranslations
from starlette.responses import Response

from hushbell import Alert, Link, Notification
from hushbell._config.locales import Locales
from hushbell._runtime.service import Service
from hushbell_app.web import signing
from hushbell_app.web.visit import PageVisit, Problem

_LABELS = {"ack": "Acknowledge", "silence": "Silence 1 h"}


@lru_cache(maxsize=16)
def _translations(locales: Locales, language: str) -> NullTranslations:
    return locales.translations(language)


def links_for(service: Service, notification: Notification) -> list[Link]:
    config = service.config
    base, channel = config.settings.server.public_url, config.settings.channels.get(notification.channel)
    if not (base and channel and len(notification.alerts) == 1 and notification.firing):
        return []
    language = channel.language or config.settings.language
    return [
        Link(
            _translations(config.locales, language).gettext(label),
            f"{base}/act/{signing.ACTION.sign(service.tokens.admin, [action, notification.alerts[0].id, language])}",
        )
        for action, label in _LABELS.items()
    ]


async def _read(visit: PageVisit) -> tuple[str, Alert]:
    signed = signing.ACTION.read(visit.secret, visit.request.path_params["signed"])
    if signed is None:
        raise Problem("link", 403)
    action, alert_id, language = signed
    visit.language = visit.config.locales.nearest(language) or visit.language
    alert = await visit.read(visit.hub.history.alert, alert_id)
    if alert is None:
        raise Problem("no_alert", 404)
    return action, alert


async def confirm(visit: PageVisit) -> Response:
    action, alert = await _read(visit)
    return await visit.render("link", action=action, alert=alert, done=False)


async def act(visit: PageVisit) -> Response:
    action, alert = await _read(visit)
    done = alert.state == "open"
    if done:
        target = {"alert_id": alert.id} if action == "ack" else {"alert_ids": [alert.id]}
        await visit.hub.act(action, target | {"comment": "by the link in a notification"})
    return await visit.render("link", action=action, alert=alert, done=bool(done))
