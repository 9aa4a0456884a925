"""Mastodon's pagination: id cursors in the query string, and the adjacent pages in the Link header."""

from collections.abc import Callable
from urllib.parse import urlencode

from django.conf import settings
from django.utils.encoding import escape_uri_path
from rest_framework.pagination import BasePagination
from rest_framework.request import Request

from apps.api.responses import EntityResponse
from apps.core.pagination import DEFAULT_LIMIT, MAX_LIMIT, Page, Window

CURSOR_DESCRIPTIONS = {
    "max_id": "Only items older than this.",
    "since_id": "The newest items, down to this one.",
    "min_id": "The items just newer than this.",
}


class LinkHeaderPagination(BasePagination):
    default_limit = DEFAULT_LIMIT
    max_limit = MAX_LIMIT

    def paginate_query[Item](self, query: Callable[[Window], Page[Item]], request: Request) -> list[Item]:
        """Like `paginate_queryset`, for a query function: feeds are read from Redis and SQL, not from a QuerySet."""
        self.request = request
        # A QueryDict raises and catches an exception for each missing key, so a dict is faster.
        window = Window.parse(request.query_params.dict(), default_limit=self.default_limit, max_limit=self.max_limit)
        self.page = query(window)
        return self.page.items

    def get_paginated_response[Entity](self, data: list[Entity]) -> EntityResponse[list[Entity]]:
        response = EntityResponse(data)
        if self.page.previous_min_id is not None:
            response["Link"] = self._format_link_header()
        return response

    def _format_link_header(self) -> str:
        url_prefix = f"{settings.SITE_URL}{escape_uri_path(self.request.path)}?{self._encode_other_params()}"
        previous_link = f'<{url_prefix}min_id={self.page.previous_min_id}>; rel="prev"'
        if not self.page.next_max_id:
            return previous_link
        # Some clients look for "next" only at the start of the header.
        return f'<{url_prefix}max_id={self.page.next_max_id}>; rel="next", {previous_link}'

    def _encode_other_params(self) -> str:
        """Returns the query string without its cursors, followed by "&" unless it is empty."""
        params = {name: values for name, values in self.request.query_params.lists() if name not in CURSOR_DESCRIPTIONS}
        return f"{urlencode(params, doseq=True)}&" if params else ""


class LargePagination(LinkHeaderPagination):
    """Mastodon's page size for accounts and notifications."""

    default_limit = 40
    max_limit = 80
