"""Renders HTTP errors as pages. They use no data service, so they work in any outage, and they show the draft text."""

import sys
from http import HTTPStatus
from typing import Any

from django.core.exceptions import BadRequest, SuspiciousOperation, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from apps.core.errors import NOT_FOUND, HttpError, map_exception
from apps.core.rate_limits import RateLimitExceeded

API_PATH_PREFIX = "/api/"
DRAFT_FIELDS = ("warning", "text", "bio", "comment")
# A view catches these to render its form again with the submitted values.
FORM_EXCEPTIONS = (ValidationError, RateLimitExceeded)

# Errors that have no exception for `map_exception` to map.
UNREADABLE_REQUEST = HttpError(HTTPStatus.BAD_REQUEST, "The request was too large or could not be read.")
FORBIDDEN = HttpError(HTTPStatus.FORBIDDEN, "Your account doesn’t have access to this page.")
CSRF_FAILURE = HttpError(HTTPStatus.FORBIDDEN, "Reload the page and try again. The site needs cookies.")
SIGNED_OUT = HttpError(HTTPStatus.FORBIDDEN, "Sign in from another tab, then send it again.")
POST_REQUIRED = HttpError(HTTPStatus.METHOD_NOT_ALLOWED, "This address only works from its button.")
TOO_MANY_ATTEMPTS = HttpError(HTTPStatus.TOO_MANY_REQUESTS, "That’s too many tries. Wait a minute first.", 60)
SERVER_ERROR = HttpError(HTTPStatus.INTERNAL_SERVER_ERROR, "The fault is on our side, and it has been logged.")

# Pages return 400 for all invalid input. The API uses the more specific statuses.
_PAGE_STATUSES = {
    HTTPStatus.CONTENT_TOO_LARGE: HTTPStatus.BAD_REQUEST,
    HTTPStatus.UNPROCESSABLE_CONTENT: HTTPStatus.BAD_REQUEST,
}
_DEFAULT_TITLE = "That didn’t work"
_TITLES = {
    HTTPStatus.FORBIDDEN: "Not allowed",
    HTTPStatus.NOT_FOUND: "Nothing here",
    HTTPStatus.METHOD_NOT_ALLOWED: "Not a page",
    HTTPStatus.TOO_MANY_REQUESTS: "Slow down a little",
    HTTPStatus.INTERNAL_SERVER_ERROR: "Something went wrong",
    HTTPStatus.SERVICE_UNAVAILABLE: "Back in a moment",
}


class ErrorMiddleware(MiddlewareMixin):
    """Renders every exception from a view that `map_exception` maps."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        error = map_exception(exception)
        return render_error(request, error) if error else None


def render_error(request: HttpRequest, error: HttpError, *, title: str = "") -> HttpResponse:
    # API views render their own errors. This covers those that are raised before a view is reached.
    if request.path.startswith(API_PATH_PREFIX):
        return JsonResponse({"error": error.message}, status=error.status, headers=error.headers)
    status = _get_page_status(error)
    context = {
        "title": title or _TITLES.get(error.status, _DEFAULT_TITLE),
        "error_message": error.message,
        "status": status,
        "draft_text": get_draft_text(request),
    }
    return HttpResponse(render_to_string("error.html", context), status=status, headers=error.headers)


def render_form_error(
    request: HttpRequest, template_name: str, context: dict[str, Any], exception: ValidationError | RateLimitExceeded
) -> HttpResponse:
    """Renders a rejected form again, with `error_message` added to `context`."""
    error = map_form_exception(exception)
    content = render_to_string(template_name, context | {"error_message": error.message}, request)
    return HttpResponse(content, status=_get_page_status(error), headers=error.headers)


def map_form_exception(exception: ValidationError | RateLimitExceeded) -> HttpError:
    error = map_exception(exception)
    assert error, f"map_exception() does not map {type(exception).__name__}."
    return error


def get_draft_text(request: HttpRequest) -> str:
    """Returns the free text that was submitted with `request`, or "" if its body cannot be parsed."""
    try:
        return "\n\n".join(text for name in DRAFT_FIELDS if (text := request.POST.get(name)))
    except BadRequest, MultiPartParserError, SuspiciousOperation, UnreadablePostError:
        return ""


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render_error(request, map_exception(exception) or UNREADABLE_REQUEST)


def handle_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render_error(request, FORBIDDEN)


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render_error(request, CSRF_FAILURE, title="This form has expired")


def handle_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render_error(request, NOT_FOUND)


def handle_too_many_requests(request: HttpRequest) -> HttpResponse:
    """django-allauth calls this when one of its own rate limits is exceeded."""
    return render_error(request, TOO_MANY_ATTEMPTS)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    # A database error in middleware, such as while saving the session, bypasses `process_exception`.
    error = map_exception(sys.exception())
    return render_error(request, error if error and error.status.is_server_error else SERVER_ERROR)


def _get_page_status(error: HttpError) -> int:
    return _PAGE_STATUSES.get(error.status, error.status).value
