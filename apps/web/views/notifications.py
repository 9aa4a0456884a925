"""The notification inbox and its unread badge."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseStopPolling

from apps.accounts.models import Account
from apps.core.pagination import Window
from apps.notifications.inbox import actions, formatting, queries, reader
from apps.notifications.models import Kind
from apps.posts import snowflake_ids
from apps.web import pagination
from apps.web.access import get_viewer, require_account


@require_safe
@never_cache
@require_account
def show_inbox(request: HttpRequest, viewer: Account, *, kinds: tuple[Kind, ...] = queries.ALL_KINDS) -> HttpResponse:
    as_of = snowflake_ids.generate_id()
    page = reader.read_grouped_page(viewer, Window.parse(request.GET), kinds)
    # A prefetched page may never be displayed, so it marks nothing as read.
    if request.method == "GET" and "prefetch" not in request.headers.get("Sec-Purpose", ""):
        actions.mark_read(viewer, page.items)
    context = {
        "entries": page.items,
        "next_page_link": pagination.get_next_page_link(request, page),
        "as_of": as_of,
        "formatting": formatting,
    }
    return render(request, "notifications/inbox.html", context)


@require_POST
@require_account
def mark_all_read(request: HttpRequest, viewer: Account, as_of: int) -> HttpResponse:
    """Entries newer than `as_of`, an id generated when the page was rendered, stay unread."""
    actions.mark_read_up_to(viewer, as_of)
    return redirect("notifications")


@require_safe
@never_cache
def show_badge(request: HttpRequest) -> HttpResponse:
    # Not `require_account`, whose redirect would navigate away from a page that may hold a draft.
    return render(request, "notifications/badge.html") if get_viewer(request) else HttpResponseStopPolling()
