"""Marks notifications as read, dismisses them, and clears an inbox."""

from collections.abc import Iterable

from django.db.models import F
from django.db.models.functions import Greatest

from apps.accounts.models import Account
from apps.core.db.statements import Statement
from apps.notifications.inbox import announcements, reader
from apps.notifications.inbox.queries import InboxEntry
from apps.notifications.models import Inbox, Kind, Notification
from apps.posts import snowflake_ids

_MARK_READ = Statement("notifications/inbox/sql/mark_read.sql")


def mark_read(account: Account, entries: Iterable[InboxEntry]) -> None:
    if unread_entries := [entry for entry in entries if entry.unread]:
        _MARK_READ.execute(
            viewer_id=account.pk,
            ids=[entry.id for entry in unread_entries],
            kinds=[entry.kind for entry in unread_entries],
            group_keys=[entry.group_key for entry in unread_entries],
        )


def mark_read_up_to(account: Account, notification_id: int) -> None:
    # A `notification_id` in the future would mark later notifications as read.
    _advance_watermarks(account, min(notification_id, snowflake_ids.generate_id()), "read_id")


def clear_inbox(account: Account) -> None:
    _advance_watermarks(account, snowflake_ids.generate_id(), "read_id", "cleared_id")


def dismiss_notification(account: Account, notification_id: int) -> None:
    kind = Kind(reader.read_notification(account, notification_id).kind)
    notification = Notification.objects.filter(recipient=account, kind=kind, id=notification_id, dismissed=False)
    notification.update(dismissed=True, unread=False, group_key=None)


def _advance_watermarks(account: Account, notification_id: int, *field_names: str) -> None:
    # A delivery treats an announcement as unread until it has a notification row to compare with `read_id`.
    announcements.merge_announcements(account)
    Inbox.objects.bulk_create([Inbox(account=account)], ignore_conflicts=True)
    Inbox.objects.filter(account=account).update(**{name: Greatest(F(name), notification_id) for name in field_names})
