"""The baselines' home pages. They use the same server, middleware and authentication as the site's own."""

from collections.abc import Callable
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import include, path
from rest_framework.response import Response

from apps.accounts.models import Account
from apps.api.entities.statuses import serialize_statuses
from apps.api.pagination import LinkHeaderPagination
from apps.api.request import AuthenticatedRequest
from apps.api.views.base import ApiView
from apps.core.pagination import Page, Window
from apps.feeds import sql_source
from apps.feeds.home import hydrate_home_items
from apps.posts.hydration import HydratedPost
from apps.posts.models import Post
from apps.posts.queries import fill_page
from apps.web.access import require_account
from apps.web.drafts import Draft
from apps.web.pagination import get_next_page_link
from benchmarks.baselines import queries
from benchmarks.baselines.serializers import StatusSerializer
from feedsite import urls

type FeedQuery = Callable[[Account], list[Post]]


@require_account
def show_orm_home(request: HttpRequest, reader: Account, query: FeedQuery) -> HttpResponse:
    posts_html = render_to_string("baselines/posts.html", {"items": query(reader), "viewer": reader})
    return render(request, "baseline_home.html", {"posts_html": posts_html, "draft": Draft()})


def _read_lateral_page(reader: Account, window: Window) -> Page[HydratedPost]:
    """The site's own SQL fallback: a prepared statement that is tuned for this query."""
    return fill_page(window, partial(sql_source.get_candidate_ids, reader.pk), partial(hydrate_home_items, reader))


@require_account
def show_lateral_home(request: HttpRequest, reader: Account) -> HttpResponse:
    page = _read_lateral_page(reader, Window())
    next_page_link = get_next_page_link(request, page)
    context = {"posts": page.items, "next_page_link": next_page_link, "is_first_page": True, "draft": Draft()}
    return render(request, "home.html", context)


class BaselineApiView(ApiView):
    """Has the same authentication, throttles and renderer as the site's home timeline."""

    required_scopes = {"GET": "read:statuses"}
    schema = None


class OrmTimelineView(BaselineApiView):
    def get(self, request: AuthenticatedRequest, query: FeedQuery) -> Response:
        return Response(StatusSerializer(query(request.user), many=True, context={"reader": request.user}).data)


class LateralTimelineView(BaselineApiView):
    pagination_class = LinkHeaderPagination

    def get(self, request: AuthenticatedRequest) -> Response:
        posts = self.paginate_query(partial(_read_lateral_page, request.user))
        return self.get_paginated_response(serialize_statuses(request.user, posts))


baseline_patterns = [
    path("sorted-set/html", show_orm_home, {"query": queries.read_home_from_redis}),
    path("sorted-set/json", OrmTimelineView.as_view(), {"query": queries.read_home_from_redis}),
    path("orm/html", show_orm_home, {"query": queries.read_home_from_postgres}),
    path("orm/json", OrmTimelineView.as_view(), {"query": queries.read_home_from_postgres}),
    path("lateral/html", show_lateral_home),
    path("lateral/json", LateralTimelineView.as_view()),
]
urlpatterns = [path("baseline/", include(baseline_patterns)), *urls.urlpatterns]
