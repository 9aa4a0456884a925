"""OAuth scope checks. A view maps each of its HTTP methods to a scope in `required_scopes`."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from apps.api import scopes
from apps.api.request import get_handler_method
from apps.api.tokens import Token


class HasScope(BasePermission):
    """Requires an account's token with the method's scope. This is the default for every DRF view."""

    def allows_anonymous(self, method: str) -> bool:
        return False

    def has_permission(self, request: Request, view: Any) -> bool:
        method = get_handler_method(request)
        scope = get_required_scope(view, method)
        token = request.auth
        if isinstance(token, Token) and token.account:
            require_scope(token, scope)
        elif not self.allows_anonymous(method):
            raise NotAuthenticated("This needs a member’s access token, sent as “Authorization: Bearer TOKEN”.")
        return True


class HasScopeOrAnonymousRead(HasScope):
    """Also allows GET without an account. An account's token still needs the scope, because it can read more."""

    def allows_anonymous(self, method: str) -> bool:
        return method == "GET"


class HasToken(BasePermission):
    """Accepts any valid token, including one that belongs only to an app."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if request.auth is None:
            raise NotAuthenticated("This needs an access token.")
        return True


def get_required_scope(view: Any, method: str) -> str:
    """Fails closed: a method without a declared scope raises for every caller."""
    scope = getattr(view, "required_scopes", {}).get(method)
    if scope not in scopes.DESCRIPTIONS:
        raise ImproperlyConfigured(f"{type(view).__name__}.required_scopes[{method!r}] must be a scope, not {scope!r}.")
    return scope


def require_scope(token: Token, scope: str) -> None:
    if not scopes.is_granted(scope, token.scopes):
        raise PermissionDenied(f"This needs a token with the scope {scope}.")
