"""Signing in and out, and choosing a language."""

import math
import secrets

from starlette.responses import Response

from hushbell._runtime.service import Service
from hushbell._runtime.tokens import ADMINISTRATOR
from hushbell_app.http.requests import actor_of
from hushbell_app.web import signing
from hushbell_app.web.visit import LANGUAGE_COOKIE, PageVisit


class Throttle:
    """Each address has a few attempts, and gets one back at intervals."""

    ATTEMPTS, INTERVAL, MOST_ADDRESSES = 5, 60.0, 10_000

    def __init__(self) -> None:
        self._clear_at: dict[str, float] = {}

    def wait(self, address: str, now: float) -> int:
        return max(0, math.ceil(self._clear_at.get(address, 0) - now - (self.ATTEMPTS - 1) * self.INTERVAL))

    def fail(self, address: str, now: float) -> None:
        self._clear_at[address] = max(self._clear_at.pop(address, 0), now) + self.INTERVAL
        if len(self._clear_at) > self.MOST_ADDRESSES:
            del self._clear_at[next(iter(self._clear_at))]


_THROTTLE = Throttle()


def sign_in_link(service: Service, url: str) -> str:
    """An address under `url` that signs in whoever opens it within 15 minutes."""
    return f"{url}/sign-in?key={signing.SIGN_IN.sign(service.tokens.admin, True)}"


def recognise(visit: PageVisit) -> None:
    """Find out who the visitor is, from a token in the request's header or from the session's cookie."""
    if actor := actor_of(visit.hub, visit.request):
        visit.admit(actor, f"token {actor.name}")
    elif session := signing.SESSION.read(
        visit.secret, visit.request.cookies.get(signing.cookie_name(visit.secret), "")
    ):
        visit.admit(ADMINISTRATOR, session)


def _admit(visit: PageVisit) -> Response:
    cookie = signing.SESSION.sign(visit.secret, secrets.token_urlsafe(12))
    name = signing.cookie_name(visit.secret)
    return visit.set_cookie(visit.redirect(visit.back), name, cookie, signing.SESSION.lifetime)


async def page(visit: PageVisit) -> Response:
    if visit.session:
        return visit.redirect(visit.back)
    key = visit.field("key")
    if key and signing.SIGN_IN.read(visit.secret, key):
        return _admit(visit)
    return await visit.render("sign_in", 403 if key else 200, trouble="link" if key else "", wait=0)


async def submit(visit: PageVisit) -> Response:
    address = visit.request.client.host if visit.request.client else ""
    if wait := _THROTTLE.wait(address, visit.now):
        response = await visit.render("sign_in", 429, trouble="wait", wait=wait)
        response.headers["Retry-After"] = str(wait)
        return response
    if visit.hub.tokens.actor(visit.field("token")) is ADMINISTRATOR:
        return _admit(visit)
    _THROTTLE.fail(address, visit.now)
    return await visit.render("sign_in", 403, trouble="token", wait=0)


async def sign_out(visit: PageVisit) -> Response:
    return visit.set_cookie(visit.redirect("sign-in"), signing.cookie_name(visit.secret), "", 0)


async def choose_language(visit: PageVisit) -> Response:
    language = visit.config.locales.nearest(visit.field("to")) or visit.language
    return visit.set_cookie(visit.redirect(visit.back), LANGUAGE_COOKIE, language, 365 * 86400)
