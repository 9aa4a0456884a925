"""The Explore, tag and search pages, and the sidebar."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts import search as account_search
from apps.accounts.models import Account
from apps.core import rate_limits
from apps.core.pagination import DEFAULT_LIMIT, MAX_LIMIT, Window
from apps.posts import discovery
from apps.posts.search import search_posts, search_tags
from apps.web import errors, pagination
from apps.web.access import get_viewer

PREVIEW_ACCOUNT_COUNT = 3
PREVIEW_TAG_COUNT = 6

_OFFSET_FIELD = forms.IntegerField(
    required=False, min_value=0, error_messages={"invalid": "offset must be a whole number."}
)


def show_popular_posts(request: HttpRequest) -> HttpResponse:
    return render(request, "explore.html", {"posts": discovery.get_popular_posts(get_viewer(request), MAX_LIMIT)})


def show_latest_posts(request: HttpRequest) -> HttpResponse:
    page = discovery.get_public_page(get_viewer(request), Window.parse(request.GET))
    return render(request, "explore.html", pagination.build_posts_context(request, page))


def show_trending_tags(request: HttpRequest) -> HttpResponse:
    return render(request, "explore.html", {"tags": discovery.get_trending_tags(DEFAULT_LIMIT)})


def show_suggested_accounts(request: HttpRequest) -> HttpResponse:
    return render(request, "explore.html", {"account_rows": _get_suggested_rows(request, DEFAULT_LIMIT)})


def show_sidebar(request: HttpRequest) -> HttpResponse:
    """htmx requests this separately, so it adds no queries to a page and is skipped on narrow screens."""
    context = {
        "account_rows": _get_suggested_rows(request, PREVIEW_ACCOUNT_COUNT),
        "tags": discovery.get_trending_tags(PREVIEW_TAG_COUNT),
    }
    return render(request, "fragments/sidebar.html", context)


def show_tag(request: HttpRequest, name: str) -> HttpResponse:
    page = discovery.get_tag_page(get_viewer(request), name, Window.parse(request.GET))
    return render(request, "tag.html", pagination.build_posts_context(request, page) | {"tag": name})


def show_search_results(request: HttpRequest, *, only_accounts: bool = False) -> HttpResponse:
    viewer, query = get_viewer(request), request.GET.get("q", "").strip()
    context = {"query": query, "only_accounts": only_accounts}
    if not query:
        return render(request, "search.html", context)
    try:
        rate_limits.consume_rate_limit("search", viewer.pk if viewer else request.META["REMOTE_ADDR"])
        results = (_search_accounts if only_accounts else _search_all_types)(request, viewer, query)
    except errors.FORM_EXCEPTIONS as error:
        return errors.render_form_error(request, "search.html", context, error)
    return render(request, "search.html", context | results)


def _search_all_types(request: HttpRequest, viewer: Account | None, query: str) -> dict[str, Any]:
    results = pagination.build_posts_context(request, search_posts(viewer, query, Window.parse(request.GET)))
    if "max_id" not in request.GET:
        results["account_rows"] = pagination.get_account_rows(
            viewer, account_search.search_accounts(viewer, query, PREVIEW_ACCOUNT_COUNT)
        )
        results["tags"] = search_tags(query, PREVIEW_TAG_COUNT)
    return results


def _search_accounts(request: HttpRequest, viewer: Account | None, query: str) -> dict[str, Any]:
    offset = _OFFSET_FIELD.clean(request.GET.get("offset")) or 0
    accounts = account_search.search_accounts(viewer, query, DEFAULT_LIMIT, offset)
    next_page_link = len(accounts) == DEFAULT_LIMIT and pagination.build_query_link(
        request, offset=offset + DEFAULT_LIMIT
    )
    return {"account_rows": pagination.get_account_rows(viewer, accounts), "next_page_link": next_page_link}


def _get_suggested_rows(request: HttpRequest, limit: int) -> list[pagination.AccountRow]:
    viewer = get_viewer(request)
    return pagination.get_account_rows(viewer, account_search.suggest_accounts(viewer, limit))
