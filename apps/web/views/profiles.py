"""An account's profile, followers and followed accounts."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts import counters, queries
from apps.accounts.models import Account
from apps.accounts.relationships import queries as relationship_queries
from apps.core.pagination import Page, Window
from apps.posts import markup
from apps.posts.queries import get_profile_page
from apps.web import pagination
from apps.web.access import get_viewer


def show_profile(request: HttpRequest, username: str, **post_filters: bool) -> HttpResponse:
    viewer, account = get_viewer(request), queries.get_account_by_username(username)
    [(_, relationship)] = pagination.get_account_rows(viewer, [account])
    context = {
        **pagination.build_posts_context(
            request, get_profile_page(viewer, account, Window.parse(request.GET), **post_filters)
        ),
        "account": account,
        "relationship": relationship,
        "counts": counters.get_account_counts([account.pk])[account.pk],
        "bio": markup.render_markup(account.bio, {}),
        "has_follow_requests": account == viewer
        and account.locked
        and relationship_queries.get_follow_requests_page(account, Window(limit=1)).items,
    }
    return render(request, "profile.html", context)


def list_follows(
    request: HttpRequest,
    username: str,
    *,
    direction: str,
    get_page: Callable[[Account | None, Account, Window], Page[Account]],
) -> HttpResponse:
    viewer, account = get_viewer(request), queries.get_account_by_username(username)
    context = pagination.build_account_rows_context(
        request, viewer, get_page(viewer, account, Window.parse(request.GET))
    )
    return render(request, "follows.html", context | {"account": account, "direction": direction})
