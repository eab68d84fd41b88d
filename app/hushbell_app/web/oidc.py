"""The code flow of OpenID Connect. Authlib writes the requests and checks the ID token, and our client carries them.

Authlib is slow to load, so import this module only where somebody signs in with it.
"""

from collections.abc import Mapping
from typing import Any, cast
from urllib.parse import quote

from authlib.common.errors import AuthlibBaseError
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet, KeySetSerialization
from joserfc.jws import JWSRegistry

from hushbell import HushbellError
from hushbell_app.sign_ins import OidcSettings, is_safe_address
from hushbell_app.webclient import WebClient

_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA", "Ed25519"]
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_LEEWAY = 120  # seconds between our clock and the provider's
_ALSO_CALLED = {"https://accounts.google.com": ["accounts.google.com"]}


class Provider:
    """A provider, for one request. Its methods raise `HushbellError`."""

    def __init__(self, settings: OidcSettings, redirect_uri: str, web: WebClient) -> None:
        self._settings, self._redirect_uri, self._web = settings, redirect_uri, web

    async def address(self, state: str, nonce: str, verifier: str) -> str:
        """Return the address at which the visitor signs in."""
        endpoint = (await self._discover())["authorization_endpoint"]
        proofs = {
            "nonce": nonce,
            "code_challenge": create_s256_code_challenge(verifier),
            "code_challenge_method": "S256",
        }
        client = self._settings.client_id
        return str(prepare_grant_uri(endpoint, client, "code", self._redirect_uri, "openid email", state, **proofs))

    async def claims(self, code: str, nonce: str, verifier: str) -> Mapping[str, Any]:
        """Redeem a code, and return what the provider says about the visitor.

        Some, as Authelia, give the address only as user info. It and `email_verified` always come from one answer.
        """
        metadata = await self._discover()
        tokens = await self._redeem(metadata, code, verifier)
        claims = self._checked(tokens, await self._call("GET", metadata["jwks_uri"]), metadata["issuer"], nonce)
        if {"email", "email_verified"} <= claims.keys() or not is_safe_address(metadata.get("userinfo_endpoint")):
            return claims
        more = await self._call("GET", metadata["userinfo_endpoint"], token=str(tokens.get("access_token")))
        if more.get("sub") != claims["sub"]:
            raise HushbellError("its user info is signed, or is about somebody else")
        return more

    async def _discover(self) -> dict[str, Any]:
        issuer = self._settings.issuer.rstrip("/")
        metadata = await self._call("GET", f"{issuer}/.well-known/openid-configuration")
        if not all(is_safe_address(metadata.get(name)) for name in _ENDPOINTS):
            raise HushbellError("sign_in.oidc.issuer does not lead to a provider with https addresses")
        if (named := str(metadata.get("issuer"))).rstrip("/") != issuer:
            raise HushbellError('it calls itself "%(name)s", unlike sign_in.oidc.issuer', name=named[:200])
        return metadata

    async def _redeem(self, metadata: Mapping[str, Any], code: str, verifier: str) -> dict[str, Any]:
        id, secret = self._settings.client_id, self._settings.client_secret.get_secret_value()
        fields = {"redirect_uri": self._redirect_uri, "code": code, "code_verifier": verifier}
        request: dict[str, Any] = {"headers": {"Content-Type": "application/x-www-form-urlencoded"}}
        if "client_secret_basic" in str(metadata.get("token_endpoint_auth_methods_supported") or "client_secret_basic"):
            request["auth"] = quote(id, safe=""), quote(secret, safe="")  # RFC 6749, 2.3.1
        else:
            fields |= {"client_id": id, "client_secret": secret}
        form = prepare_token_request("authorization_code", **fields)
        return await self._call("POST", metadata["token_endpoint"], content=form, **request)

    def _checked(self, tokens: Mapping[str, Any], keys: object, issuer: str, nonce: str) -> Mapping[str, Any]:
        """Return the claims of the ID token, once its signature, issuer, audience, times and nonce are right."""
        options = {
            "iss": {"values": [issuer, *_ALSO_CALLED.get(issuer, ())]},
            "aud": {"values": [self._settings.client_id]},
        }
        expected = {"nonce": nonce, "client_id": self._settings.client_id, "access_token": tokens.get("access_token")}
        try:
            key_set = KeySet.import_key_set(cast(KeySetSerialization, keys))
            registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
            token = jwt.decode(tokens["id_token"], key_set, registry=registry)
            CodeIDToken(token.claims, token.header, options, expected).validate(leeway=_LEEWAY)
        except (JoseError, AuthlibBaseError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = getattr(error, "error", None) or type(error).__name__
            raise HushbellError("its ID token is not valid (%(cause)s)", cause=cause) from None
        return token.claims

    async def _call(self, method: str, url: str, **request: Any) -> dict[str, Any]:
        reply = await self._web.call(method, url, within=10, most=1_000_000, posts=False, **request)
        if not reply.ok:
            raise reply.failure(str(reply.data.get("error", ""))[:60])
        return reply.data
