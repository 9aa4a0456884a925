"""Threads, and the likes and reposts of a post."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django_htmx.http import reselect

from apps.accounts.models import Account
from apps.core.pagination import Page, Window
from apps.posts import queries, threads
from apps.web import pagination
from apps.web.access import get_viewer, is_htmx, require_rate_limited_post
from apps.web.drafts import Draft
from apps.web.redirects import redirect_back


def show_thread(request: HttpRequest, username: str, post_id: int) -> HttpResponse:
    viewer = get_viewer(request)
    post = queries.get_visible_post(viewer, post_id)
    if (post.author.username, post.item_id) != (username, post.id):
        return HttpResponseRedirect(post.path)
    replies = threads.get_descendants(viewer, post, after=Window.parse(request.GET).after)
    ancestors = threads.get_ancestors(viewer, post)
    context = {
        "post": post,
        "ancestors": ancestors,
        "is_parent_hidden": post.in_reply_to_id not in (None, *(ancestor.id for ancestor in ancestors)),
        "replies": replies.items,
        "next_page_link": replies.next_after and f"?min_id={replies.next_after}",
        "draft": viewer and Draft.create_reply(post, viewer),
    }
    return render(request, "thread.html", context)


def list_reacting_accounts(
    request: HttpRequest,
    username: str,
    post_id: int,
    *,
    title: str,
    get_page: Callable[[Account | None, int, Window], Page[Account]],
) -> HttpResponse:
    viewer = get_viewer(request)
    context = pagination.build_account_rows_context(
        request, viewer, get_page(viewer, post_id, Window.parse(request.GET))
    )
    return render(
        request, "reactions.html", context | {"title": title, "post": queries.get_visible_post(viewer, post_id)}
    )


@require_rate_limited_post("react")
def update_reaction(
    request: HttpRequest,
    viewer: Account,
    post_id: int,
    *,
    action: Callable[[Account, int], object],
    button_selector: str,
) -> HttpResponse:
    action(viewer, post_id)
    if not is_htmx(request):
        return redirect_back(request, fragment=f"p{post_id}")
    return reselect(
        render(request, "fragments/post.html", {"post": queries.get_visible_post(viewer, post_id)}), button_selector
    )
