from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from apps.accounts.models import Account
from apps.api import tokens
from apps.api.permissions import require_scope

type UserAndToken = tuple[Account | AnonymousUser, tokens.Token]


class BearerAuthentication(BaseAuthentication):
    """Identifies the caller. A permission class must still check the token's scopes."""

    def authenticate(self, request: Request) -> UserAndToken | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = tokens.find_token(secret.strip())
        if token is None:
            raise AuthenticationFailed("The access token is invalid.")
        return token.account or AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ReadTokenAuthentication(BearerAuthentication):
    """The default for DRF views outside the API. They do not check scopes, so this requires the `read` scope."""

    def authenticate(self, request: Request) -> UserAndToken | None:
        user_and_token = super().authenticate(request)
        if user_and_token:
            require_scope(user_and_token[1], "read")
        return user_and_token
