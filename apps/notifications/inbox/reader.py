"""Reads an inbox for a request: merges pending announcements into it, then queries it."""

from collections.abc import Collection

from apps.accounts.models import Account
from apps.core.pagination import MAX_ID, Page, Window
from apps.notifications.inbox import announcements, queries
from apps.notifications.inbox.queries import ALL_KINDS, InboxEntry
from apps.notifications.models import GROUPED_KINDS, Kind, Notification


def read_grouped_page(viewer: Account, window: Window, kinds: Collection[Kind] = ALL_KINDS) -> Page[InboxEntry]:
    """Returns likes, reposts and follows as groups."""
    announcements.merge_announcements(viewer)
    return queries.get_entry_page(viewer, window, kinds, grouped_kinds=GROUPED_KINDS)


def read_notification_page(
    viewer: Account, window: Window, kinds: Collection[Kind] = ALL_KINDS, *, actor_id: int = 0
) -> Page[InboxEntry]:
    """Returns one entry per notification. `unread` is false for `GROUPED_KINDS`, whose read state is in the group."""
    announcements.merge_announcements(viewer)
    return queries.get_entry_page(viewer, window, kinds, actor_id=actor_id)


def read_notification(viewer: Account, notification_id: int, kinds: Collection[Kind] = ALL_KINDS) -> InboxEntry:
    """Raises `Notification.DoesNotExist` if the notification is hidden or missing."""
    if 0 < notification_id < MAX_ID:
        window = Window(before=notification_id + 1, after=notification_id - 1, limit=1)
        if entries := read_notification_page(viewer, window, kinds).items:
            return entries[0]
    raise Notification.DoesNotExist
