"""Reads an account's inbox in tests."""

from apps.core.pagination import Window
from apps.notifications.inbox import actions, formatting, queries, reader


def read_entries(account, **window_options):
    return reader.read_grouped_page(account, Window(**window_options)).items


def read_headlines(account):
    """Also asserts that the badge count equals the number of unread entries."""
    badge_count = queries.get_badge_count(account)
    entries = read_entries(account, limit=100)
    assert badge_count == min(sum(entry.unread for entry in entries), queries.MAX_BADGE_COUNT + 1)
    return [formatting.format_headline(entry) for entry in entries]


def view_inbox(account, **window_options):
    """Reads a page and marks its entries as read, as the inbox view does."""
    entries = read_entries(account, **window_options)
    actions.mark_read(account, entries)
    return entries
