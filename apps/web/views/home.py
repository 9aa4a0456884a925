"""The home feed."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseStopPolling

from apps.accounts import search
from apps.accounts.models import Account
from apps.core.pagination import DEFAULT_LIMIT, Window
from apps.feeds.home import read_home_page
from apps.feeds.ranking import read_top_page
from apps.posts import discovery
from apps.posts.hydration import HydratedPost
from apps.web.access import get_viewer, require_account
from apps.web.drafts import Draft
from apps.web.pagination import get_account_rows, get_next_page_link

SUGGESTED_ACCOUNT_COUNT = 8


def show_home(request: HttpRequest) -> HttpResponse:
    reader = get_viewer(request)
    if reader is None:
        return render(request, "welcome.html", {"posts": discovery.get_popular_posts(None, DEFAULT_LIMIT)})
    page = read_home_page(reader, Window.parse(request.GET))
    return _render_home(
        request, reader, page.items, get_next_page_link(request, page), is_first_page="max_id" not in request.GET
    )


@require_account
def show_top_posts(request: HttpRequest, reader: Account) -> HttpResponse:
    cursor = request.GET.get("cursor", "")
    page = read_top_page(reader, cursor)
    next_page_link = reverse("home_top", query={"cursor": page.next_cursor}) if page.next_cursor else None
    return _render_home(request, reader, page.items, next_page_link, is_first_page=not cursor)


def show_new_post_count(request: HttpRequest) -> HttpResponse:
    """Renders the button that the home page polls for. The reader's own posts are not counted."""
    reader = get_viewer(request)
    if reader is None:
        return HttpResponseStopPolling()
    page = read_home_page(reader, Window.parse(request.GET))
    post_count = sum((post.reposter or post.author).id != reader.pk for post in page.items)
    return render(
        request, "fragments/new_posts.html", {"post_count": post_count, "has_more": page.next_max_id is not None}
    )


def _render_home(
    request: HttpRequest, reader: Account, posts: list[HydratedPost], next_page_link: str | None, is_first_page: bool
) -> HttpResponse:
    context: dict[str, object] = {
        "posts": posts,
        "next_page_link": next_page_link,
        "is_first_page": is_first_page,
        "draft": Draft(),
    }
    if is_first_page and not next_page_link:
        # Suggest accounts to follow while the whole feed fits on one page.
        context["account_rows"] = get_account_rows(reader, search.suggest_accounts(reader, SUGGESTED_ACCOUNT_COUNT))
    return render(request, "home.html", context)
