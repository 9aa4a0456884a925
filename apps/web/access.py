"""Identifies the viewer, and restricts views to signed-in accounts."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.middleware import get_user
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.models import Account
from apps.core import rate_limits
from apps.web import errors
from apps.web.redirects import get_return_path

type View = Callable[..., HttpResponseBase]


def get_viewer(request: HttpRequest) -> Account | None:
    # Not `request.user`, whose lazy proxy would slow down every attribute access in a template.
    user = get_user(request)
    return user if isinstance(user, Account) else None


def require_account(view: View) -> View:
    """Calls `view(request, viewer, ...)`, or redirects an anonymous request to the sign-in page."""

    @wraps(view)
    def call_with_viewer(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if viewer := get_viewer(request):
            return view(request, viewer, **arguments)
        # A redirect would discard the submitted text.
        if errors.get_draft_text(request):
            return errors.render_error(request, errors.SIGNED_OUT, title="You’ve been signed out")
        is_page_load = request.method == "GET" and not is_htmx(request)
        response = redirect_to_login(request.get_full_path() if is_page_load else get_return_path(request))
        return HttpResponseClientRedirect(response.url) if is_htmx(request) else response

    return call_with_viewer


def require_rate_limited_post(scope: str) -> Callable[[View], View]:
    """Like `require_account`, but accepts only POST and consumes the viewer's rate limit for `scope`."""

    def decorate_view(view: View) -> View:
        @wraps(view)
        def call_with_rate_limit(request: HttpRequest, viewer: Account, **arguments: Any) -> HttpResponseBase:
            if request.method != "POST":
                response = errors.render_error(request, errors.POST_REQUIRED)
                response["Allow"] = "POST"
                return response
            rate_limits.consume_rate_limit(scope, viewer.pk)
            return view(request, viewer, **arguments)

        return require_account(call_with_rate_limit)

    return decorate_view


def is_htmx(request: HttpRequest) -> bool:
    return "HTTP_HX_REQUEST" in request.META
