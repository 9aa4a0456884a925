"""The HTML pages that grant and revoke apps' access to an account."""

from urllib.parse import urlencode, urlsplit

from allauth.account.decorators import reauthentication_required
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from oauthlib.oauth2 import OAuth2Error

from apps.accounts.models import Account
from apps.api import scopes, tokens
from apps.api.oauth import server
from apps.api.oauth.forms import AuthorizationQueryForm, PersonalTokenForm
from apps.api.oauth.registration import OUT_OF_BAND_URI


class AuthenticatedHttpRequest(HttpRequest):
    user: Account


@never_cache
@login_required
@require_http_methods(["GET", "POST"])
def authorize_app(request: AuthenticatedHttpRequest) -> HttpResponse:
    """Always asks for consent, and redirects only after a POST, because anyone can register any redirect URI."""
    form = AuthorizationQueryForm(request.GET)
    if not form.is_valid():
        field_name, [message, *_] = next(iter(form.errors.items()))
        return _render_invalid_request(request, f"{field_name}: {message}".removeprefix("__all__: "))
    try:
        authorization = server.validate_authorization_request(form.cleaned_data)
    except OAuth2Error as error:
        return _render_invalid_request(request, error.description or "It asks for more than it registered for.")

    is_out_of_band = authorization.redirect_uri == OUT_OF_BAND_URI
    if request.method == "GET":
        redirect_parts = urlsplit(authorization.redirect_uri)
        context = {
            "application": authorization.application,
            "scope_descriptions": scopes.describe_scopes(authorization.scopes),
            "is_out_of_band": is_out_of_band,
            "redirect_host": redirect_parts.hostname if redirect_parts.scheme in ("http", "https") else None,
        }
        return render(request, "apps/consent.html", context)

    if "allow" in request.POST:
        callback_params = {"code": server.issue_authorization_code(request.user, authorization)}
    else:
        callback_params = {"error": "access_denied"}
    if is_out_of_band:
        return render(
            request, "apps/code.html", {"application": authorization.application, "code": callback_params.get("code")}
        )
    if "state" in form.cleaned_data:
        callback_params["state"] = form.cleaned_data["state"]
    # Concatenated, because parsing would rewrite a URI such as `myapp://`.
    separator = "&" if "?" in authorization.redirect_uri else "?"
    location = f"{authorization.redirect_uri}{separator}{urlencode(callback_params)}"
    return HttpResponse(status=302, headers={"Location": location})


def _render_invalid_request(request: HttpRequest, reason: str) -> HttpResponse:
    return render(request, "apps/invalid_request.html", {"reason": reason}, status=400)


@never_cache
@login_required
@require_safe
def list_authorized_apps(request: AuthenticatedHttpRequest) -> HttpResponse:
    clients = tokens.get_authorized_clients(request.user.pk)
    context = {
        "apps": [client for client in clients if not client.is_personal],
        "personal_tokens": [client for client in clients if client.is_personal],
        "describe_scopes": scopes.describe_scopes,
    }
    return render(request, "apps/access.html", context)


@never_cache
@login_required
@reauthentication_required
@require_http_methods(["GET", "POST"])
def create_personal_token(request: AuthenticatedHttpRequest) -> HttpResponse:
    form = PersonalTokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            secret = tokens.issue_personal_token(request.user, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            return render(request, "apps/token.html", {"name": form.cleaned_data["name"], "token": secret})
    return render(request, "apps/new_token.html", {"form": form}, status=400 if form.errors else 200)


@login_required(redirect_field_name=None)
@require_POST
def revoke_app_access(request: AuthenticatedHttpRequest, application_id: int) -> HttpResponse:
    tokens.revoke_access(request.user.pk, application_id or None)
    messages.success(request, "Access revoked.")
    return redirect("authorized_apps")
