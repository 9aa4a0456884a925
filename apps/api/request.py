"""Typed access to DRF's request."""

from rest_framework.request import Request

from apps.accounts.models import Account


class AuthenticatedRequest(Request):
    """For annotations only: the request of a handler whose permission class rejects anonymous callers."""

    user: Account


def get_viewer(request: Request) -> Account | None:
    """Returns None for an anonymous request, and for a token that belongs only to an app."""
    user = request.user
    return user if user.is_authenticated else None


def get_handler_method(request: Request) -> str:
    """Returns the key into a view's per-method attributes. Django serves HEAD with the GET handler."""
    method = str(request.method)
    return "GET" if method == "HEAD" else method
