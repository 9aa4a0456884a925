"""Response classes, and the headers that every API response has."""

from http import HTTPStatus
from types import GenericAlias
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from rest_framework.response import Response

NO_STORE_HEADERS = {"Cache-Control": "no-store"}
# The API never reads cookies, so a page on any origin may call it with its own token.
CORS_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "Link, Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset",
}
PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, *",
    "Access-Control-Max-Age": "7200",
}


class EntityResponse[Body](Response):
    """A handler is annotated `-> EntityResponse[Status]`: mypy checks the body, and the OpenAPI schema describes it."""

    # Response[...] discards its argument, which the schema generator needs.
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, data: Body) -> None:
        super().__init__(data)


class CreatedResponse[Body](EntityResponse[Body]):
    status_code = HTTPStatus.CREATED.value


def get_default_headers(request: HttpRequest) -> dict[str, str]:
    if "HTTP_ORIGIN" not in request.META:
        return NO_STORE_HEADERS.copy()
    return NO_STORE_HEADERS | CORS_HEADERS | (PREFLIGHT_HEADERS if request.method == "OPTIONS" else {})


def create_json_response(request: HttpRequest, body: object, status: int = HTTPStatus.OK) -> HttpResponse:
    """For the plain Django views under /api/."""
    return HttpResponse(orjson.dumps(body), "application/json", status, headers=get_default_headers(request))
