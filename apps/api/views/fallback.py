from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from django.views.decorators.csrf import csrf_exempt

from apps.api.errors import Error
from apps.api.responses import create_json_response


@csrf_exempt
def handle_unmatched_path(request: HttpRequest) -> HttpResponse:
    """Serves a path with a trailing slash directly, because a redirect would lose the body. Any other path is a 404."""
    if request.path_info.endswith("/") and (stripped_path := request.path_info.rstrip("/")).count("/") > 1:
        match = request.resolver_match = resolve(stripped_path)
        if match.func is not handle_unmatched_path:
            return match.func(request, **match.kwargs)
    # A browser exposes the 404 to a cross-origin caller only if the preflight succeeded.
    status = HTTPStatus.OK if request.method == "OPTIONS" else HTTPStatus.NOT_FOUND
    return create_json_response(request, Error(error="This site has no such endpoint."), status)
