"""The base classes of API views. docs/api.md shows how to add an endpoint."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from django.http import HttpRequest
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.authentication import BearerAuthentication
from apps.api.pagination import LinkHeaderPagination
from apps.api.params import get_raw_params
from apps.api.request import get_handler_method
from apps.api.responses import EntityResponse, get_default_headers
from apps.api.serializers import ParamsSerializer
from apps.api.throttling import RequestThrottle, ScopedThrottle, get_rate_limit_headers
from apps.core.pagination import Page, Window
from apps.core.rate_limits import RateLimitState


class ApiView(GenericAPIView[Any]):
    """An endpoint that requires an account's token. Handlers let domain exceptions propagate to `apps.api.errors`."""

    authentication_classes = [BearerAuthentication]
    throttle_classes = [RequestThrottle, ScopedThrottle]

    # Each of these is keyed by HTTP method, such as "POST".
    required_scopes: Mapping[str, str] = {}
    throttle_scopes: Mapping[str, str] = {}
    serializer_classes: Mapping[str, type[ParamsSerializer]] = {}

    rate_limit_state: RateLimitState | None = None  # Set by the throttles.
    format_kwarg = None  # Set by APIView.initial(), which a preflight request skips.

    def get_serializer_class(self) -> type[ParamsSerializer]:
        return self.serializer_classes[get_handler_method(self.request)]

    def validate_params(self) -> dict[str, Any]:
        """Validates the query string and the body together, with the method's serializer."""
        serializer = self.get_serializer(data=get_raw_params(self.request))
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def paginate_query[Item](self, query: Callable[[Window], Page[Item]]) -> list[Item]:
        """Calls `query` with the window that the request's cursors select. Requires `pagination_class`."""
        return cast(LinkHeaderPagination, self.paginator).paginate_query(query, self.request)

    def get_paginated_response[Entity](self, data: list[Entity]) -> EntityResponse[list[Entity]]:
        return cast(LinkHeaderPagination, self.paginator).get_paginated_response(data)

    @property
    def default_response_headers(self) -> dict[str, str]:
        return get_default_headers(self.request)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """A CORS preflight carries no token, and an unsupported method has no scope: neither is authenticated."""
        method = str(request.method)
        if method.lower() not in self.http_method_names or not hasattr(self, method.lower()):
            raise MethodNotAllowed(method)
        if method != "OPTIONS":
            super().initial(request, *args, **kwargs)

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        return Response({})

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        if self.rate_limit_state and response.status_code < 400:
            self.headers |= get_rate_limit_headers(self.rate_limit_state)
        return super().finalize_response(request, response, *args, **kwargs)


class PublicApiView(ApiView):
    """An endpoint whose response does not depend on the caller. It ignores any bearer token."""

    authentication_classes = []
    permission_classes = [AllowAny]
