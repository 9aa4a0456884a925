"""Builds the template context for one page of posts or accounts."""

from typing import Any

from django.http import HttpRequest

from apps.accounts.models import Account
from apps.accounts.relationships import queries as relationship_queries
from apps.accounts.relationships.queries import Relationship
from apps.core.pagination import Page
from apps.posts.hydration import HydratedPost

# The relationship is None for an anonymous viewer and for the viewer's own account.
type AccountRow = tuple[Account, Relationship | None]


def build_query_link(request: HttpRequest, **parameters: int) -> str:
    """Returns a relative link to the current page, with `parameters` replaced in its query string."""
    query = request.GET.copy()
    for name, value in parameters.items():
        query[name] = str(value)
    return f"?{query.urlencode()}"


def get_next_page_link(request: HttpRequest, page: Page[Any]) -> str | None:
    if page.next_max_id is None:
        return None
    return build_query_link(request, max_id=page.next_max_id) if request.GET else f"?max_id={page.next_max_id}"


def build_posts_context(request: HttpRequest, page: Page[HydratedPost]) -> dict[str, Any]:
    return {"posts": page.items, "next_page_link": get_next_page_link(request, page)}


def build_accounts_context(request: HttpRequest, page: Page[Account]) -> dict[str, Any]:
    return {"accounts": page.items, "next_page_link": get_next_page_link(request, page)}


def build_account_rows_context(request: HttpRequest, viewer: Account | None, page: Page[Account]) -> dict[str, Any]:
    return {"account_rows": get_account_rows(viewer, page.items), "next_page_link": get_next_page_link(request, page)}


def get_account_rows(viewer: Account | None, accounts: list[Account]) -> list[AccountRow]:
    """Pairs each of `accounts` with the relationship of `viewer` to it."""
    other_ids = [account.pk for account in accounts if account != viewer]
    relationships = relationship_queries.get_relationships(viewer, other_ids) if viewer and other_ids else {}
    return [(account, relationships.get(account.pk)) for account in accounts]
