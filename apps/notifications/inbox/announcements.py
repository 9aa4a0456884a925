"""Fan-out on read for pull-mode posts: one row per post, copied into a subscriber's inbox when it is read."""

from django.db.models import Max

from apps.accounts.models import Account
from apps.core.db.statements import Statement
from apps.notifications.inbox.sql_context import TEMPLATE_CONTEXT
from apps.notifications.models import Announcement
from apps.posts import snowflake_ids

_MERGE_ANNOUNCEMENTS = Statement("notifications/inbox/sql/merge_announcements.sql", **TEMPLATE_CONTEXT)


def create_announcement(post_id: int, author_id: int) -> None:
    """Idempotent. The caller must hold the lock on all inboxes."""
    # An inbox stores only the highest id that it has merged, so ids must increase in commit order.
    max_id = Announcement.objects.aggregate(max_id=Max("id"))["max_id"] or 0
    announcement = Announcement(id=max(snowflake_ids.generate_id(), max_id + 1), author_id=author_id, post_id=post_id)
    Announcement.objects.bulk_create([announcement], ignore_conflicts=True)


def merge_announcements(account: Account) -> None:
    """Creates a notification for each announcement that is new to `account`. Writes nothing if there is none."""
    _MERGE_ANNOUNCEMENTS.execute(viewer_id=account.pk)
