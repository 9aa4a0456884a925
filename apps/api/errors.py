"""DRF's EXCEPTION_HANDLER. It adds DRF's and OAuth's exceptions to those that `apps.core.errors` maps."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, NotRequired, TypedDict

from oauthlib.oauth2 import OAuth2Error
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response
from rest_framework.settings import api_settings

from apps.api.throttling import get_rate_limit_headers
from apps.core.errors import NOT_FOUND, map_exception
from apps.core.rate_limits import RateLimitExceeded

MASTODON_NOT_FOUND_MESSAGE = "Record not found"
OAUTH_ERROR_DESCRIPTIONS = {
    "invalid_client": "The client id or secret is wrong.",
    "invalid_grant": "The code is wrong, used or expired, or does not match the code_verifier.",
    "invalid_scope": "The app did not register for that scope.",
}


class Error(TypedDict):
    error: str
    error_description: NotRequired[str]


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Returns None for an unexpected exception, which DRF then re-raises."""
    match error:
        case OAuth2Error():
            description = error.description or OAUTH_ERROR_DESCRIPTIONS.get(error.error, "")
            return Response(Error(error=error.error, error_description=description), error.status_code)
        case ValidationError():
            return Response(Error(error=" ".join(_flatten_messages(error.detail))), HTTPStatus.UNPROCESSABLE_CONTENT)
        case APIException():
            return Response(Error(error=str(error.detail)), error.status_code, headers=_get_headers(error, context))
    if (http_error := map_exception(error)) is None:
        return None
    message = MASTODON_NOT_FOUND_MESSAGE if http_error == NOT_FOUND else http_error.message
    rate_limit_headers = get_rate_limit_headers(error.state) if isinstance(error, RateLimitExceeded) else {}
    return Response(Error(error=message), http_error.status, headers=http_error.headers | rate_limit_headers)


def _get_headers(error: APIException, context: dict[str, Any]) -> dict[str, str]:
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        return {"Allow": ", ".join(method for method in context["view"].allowed_methods if method != "HEAD")}
    auth_header = getattr(error, "auth_header", None)
    return {"WWW-Authenticate": auth_header} if auth_header else {}


def _flatten_messages(detail: Any, param_name: str = "") -> Iterator[str]:
    """Prefixes each message with the name of its top-level parameter."""
    if isinstance(detail, dict):
        for key, nested_detail in detail.items():
            yield from _flatten_messages(nested_detail, param_name or key)
    elif isinstance(detail, list):
        for nested_detail in detail:
            yield from _flatten_messages(nested_detail, param_name)
    else:
        yield detail if param_name in ("", api_settings.NON_FIELD_ERRORS_KEY) else f"{param_name}: {detail}"
