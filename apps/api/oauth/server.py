"""The OAuth server: oauthlib's protocol on django-oauth-toolkit's storage, with the two grants that Mastodon has."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

import orjson
from django.db import transaction
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import Request
from oauthlib.oauth2 import OAuth2Error, Server
from oauthlib.oauth2.rfc6749 import errors

from apps.accounts.models import Account
from apps.api import scopes
from apps.api.models import Application

GRANT_TYPES = ["authorization_code", "client_credentials"]


class AuthorizationRequest(NamedTuple):
    """A validated request to /oauth/authorize."""

    application: Application
    scopes: list[str]
    redirect_uri: str
    query: str


class Validator(OAuth2Validator):
    def get_default_scopes(self, client_id: str, request: Request, *args: Any, **kwargs: Any) -> list[str]:
        return [scopes.DEFAULT_SCOPE]

    def validate_scopes(
        self,
        client_id: str,
        requested_scopes: list[str],
        client: Application,
        request: Request,
        *args: Any,
        **kwargs: Any,
    ) -> bool:
        request.scopes = scopes.filter_grantable_scopes(requested_scopes)
        registered_scopes = client.scopes.split()
        return all(
            scope in scopes.DESCRIPTIONS and scopes.is_granted(scope, registered_scopes) for scope in request.scopes
        )

    def get_code_challenge(self, code: str, request: Request) -> str | None:
        challenge = super().get_code_challenge(code, request)
        if request.code_verifier and not challenge:
            # The app uses PKCE, so this code did not come from its own request (RFC 9700, 4.8).
            raise errors.InvalidGrantError(request=request)
        return challenge


@cache
def _get_server() -> Server:
    server = Server(Validator(), token_expires_in=oauth2_settings.ACCESS_TOKEN_EXPIRE_SECONDS)
    server.auth_grant.refresh_token = False
    return server


def validate_authorization_request(params: Mapping[str, str]) -> AuthorizationRequest:
    """Raises OAuth2Error if `params` is invalid."""
    query = f"?{urlencode(params)}"
    granted_scopes, request_info = _get_server().validate_authorization_request(query)
    return AuthorizationRequest(request_info["request"].client, granted_scopes, request_info["redirect_uri"], query)


def issue_authorization_code(account: Account, authorization_request: AuthorizationRequest) -> str:
    headers, _, _ = _get_server().create_authorization_response(
        authorization_request.query, scopes=authorization_request.scopes, credentials={"user": account}
    )
    return parse_qs(urlsplit(headers["Location"]).query)["code"][-1]


# Atomic, so that if two requests present the same code, the one that fails to consume it stores no token.
@transaction.atomic
def issue_token(params: Mapping[str, str], authorization_header: str) -> dict[str, Any]:
    if params.get("grant_type") not in GRANT_TYPES:
        raise errors.UnsupportedGrantTypeError(f"The grant type must be {' or '.join(GRANT_TYPES)}.")
    return _parse_response(
        *_get_server().create_token_response("", "POST", urlencode(params), _build_headers(authorization_header))
    )


def revoke_token(params: Mapping[str, str], authorization_header: str) -> None:
    """An app can revoke its own tokens only. For any other token this does nothing (RFC 7009, 2.2)."""
    _parse_response(
        *_get_server().create_revocation_response("", "POST", urlencode(params), _build_headers(authorization_header))
    )


def _build_headers(authorization_header: str) -> dict[str, str]:
    """django-oauth-toolkit reads a Basic header under its WSGI name."""
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    return headers | ({"HTTP_AUTHORIZATION": authorization_header} if authorization_header.isascii() else {})


def _parse_response(headers: object, body: str, status: int) -> dict[str, Any]:
    payload = orjson.loads(body or "{}")
    if status != 200:
        error = OAuth2Error(payload.get("error_description"), status_code=status)
        error.error = payload["error"]
        raise error
    return payload
