"""Reads a home feed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from django.db.models.functions import Now

from apps.accounts.models import Account
from apps.core.pagination import MAX_ID, Page, Window
from apps.feeds.cache import reader as cache_reader
from apps.feeds.candidates import CandidateSource
from apps.outbox import counters
from apps.posts import queries as post_queries
from apps.posts import snowflake_ids
from apps.posts.hydration import HydratedPost, HydrationStatement

_HYDRATE_HOME_ITEMS = HydrationStatement("feeds/sql/hydrate_home_items.sql")
_read_counters = counters.CounterBuffer()


def read_home_page(reader: Account, window: Window, *, polling: bool = False) -> Page[HydratedPost]:
    """Also records the read: it updates `last_active_at` at most once an hour, and increments a site-wide counter.

    With `polling`, no post can later commit below the newest id returned, so that id is safe to use as `since_id`.
    """
    if polling and window.before == MAX_ID:
        window = replace(window, before=snowflake_ids.get_commit_watermark(reader.pk) + 1)
    state = cache_reader.get_reader_state(reader.pk)
    if state.is_last_active_stale:
        _update_last_active(reader)
    candidates = CandidateSource(reader.pk, cache_reader.merge_sources(reader.pk, state))
    page = post_queries.fill_page(window, candidates.get_ids, partial(hydrate_home_items, reader))
    _increment_read_counter(used_sql=candidates.used_sql)
    return page


def hydrate_home_items(reader: Account, item_ids: Sequence[int], limit: int) -> list[HydratedPost]:
    """Returns the first `limit` of `item_ids` that are in the home feed of `reader`, in the order given."""
    return _HYDRATE_HOME_ITEMS.fetch_posts(reader, item_ids, limit)


def _update_last_active(reader: Account) -> None:
    Account.objects.filter(pk=reader.pk).update(last_active_at=Now())


def _increment_read_counter(*, used_sql: bool) -> None:
    _read_counters.increment("opens_from_sql" if used_sql else "opens_from_cache")
