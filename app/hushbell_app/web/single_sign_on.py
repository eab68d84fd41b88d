"""The two pages of single sign-on: the way to the provider, and the way back.

What the second needs from the first travels in a signed cookie, so any replica can answer it.
"""

import asyncio
import hmac
import importlib
import secrets
from typing import TYPE_CHECKING, NamedTuple

import structlog
from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse, Response

from hushbell import HushbellError, NotFound, Refused
from hushbell_app.sign_ins import oidc_in
from hushbell_app.web import sign_in, signing
from hushbell_app.web.credentials import Credential
from hushbell_app.web.people import people_of
from hushbell_app.web.visit import PageVisit
from hushbell_app.webclient import WebClient

if TYPE_CHECKING:
    from hushbell_app.web.oidc import Provider

_ATTEMPT = signing.Seal("single sign-on", 15 * 60)


class Attempt(NamedTuple):
    state: str
    nonce: str
    verifier: str
    back: str


def _cookie(visit: PageVisit) -> str:
    return signing.cookie_name(visit.secret) + "_sso"


async def _provider(visit: PageVisit, web: WebClient) -> "Provider":
    if (settings := oidc_in(visit.hub.settings)) is None:
        raise NotFound("the settings have no [sign_in.oidc]")
    oidc = await asyncio.to_thread(importlib.import_module, "hushbell_app.web.oidc")
    provider: Provider = oidc.Provider(settings, f"{visit.hub.settings.server.public_url}/sso-callback", web)
    return provider


async def _failed(visit: PageVisit, error: HushbellError) -> Response:
    """Show the other ways to sign in, and say why this one did not work."""
    cause = visit.hub.redact(visit.word(error.reason))
    structlog.get_logger().warning("single sign-on failed", cause=str(error))
    visit.session = None
    status = 404 if isinstance(error, NotFound) else 403 if isinstance(error, Refused) else 502
    return await sign_in.form(visit, status, "provider" if status == 502 else "refused", cause=cause)


async def begin(visit: PageVisit) -> Response:
    attempt = Attempt(
        secrets.token_urlsafe(24), secrets.token_urlsafe(24), secrets.token_urlsafe(48), visit.back[:2000]
    )
    try:
        async with WebClient() as web:
            address = await (await _provider(visit, web)).address(attempt.state, attempt.nonce, attempt.verifier)
    except HushbellError as error:
        return await _failed(visit, error)
    signed = _ATTEMPT.sign(visit.secret, attempt)
    return visit.set_cookie(RedirectResponse(address, 303), _cookie(visit), signed, _ATTEMPT.lifetime)


async def finish(visit: PageVisit) -> Response:
    kept = _ATTEMPT.read(visit.secret, visit.request.cookies.get(_cookie(visit), ""))
    if not (kept and hmac.compare_digest(Attempt(*kept).state.encode(), visit.field("state").encode())):
        return await _failed(visit, Refused("it began in another browser or tab, or too long ago; try again"))
    attempt, code, refusal = Attempt(*kept), visit.field("code"), visit.field("error")
    visit.fields = QueryParams(back=attempt.back)
    try:
        if not code:
            raise Refused("the provider did not let you in (%(cause)s)", cause=refusal[:60])
        person = await _person(visit, attempt, code)
        answer = await visit.hub.act("sign_in_sso", {"person": person}, by=person)
        response = sign_in.admit(visit, await visit.read(Credential.new, visit.hub, person, answer["removed_at"]))
    except HushbellError as error:
        response = await _failed(visit, error)
    return visit.set_cookie(response, _cookie(visit), "", 0)


async def _person(visit: PageVisit, attempt: Attempt, code: str) -> str:
    """Return the name of the person whose verified address the provider gives."""
    async with WebClient() as web:
        claims = await (await _provider(visit, web)).claims(code, attempt.nonce, attempt.verifier)
    email, verified = claims.get("email"), claims.get("email_verified")
    if not (email and isinstance(email, str) and email.isprintable()):
        raise Refused("the provider gave no email address; allow this client the scope email")
    if verified is not True and verified != "true":
        raise Refused("the provider has not verified %(email)s", email=email[:100])
    for person in people_of(visit.hub):
        if person.accounts.get("email") == email.encode().lower().decode():  # only ASCII letters lose their case
            return person.name
    raise Refused("nobody in the settings has the email %(email)s", email=email[:100])
