"""Creates notifications from events. The table's primary key makes each function idempotent and order-independent."""

from typing import NamedTuple

from django.db import transaction

from apps.accounts.models import FanoutMode
from apps.core.db.records import CheckedStatement
from apps.core.db.statements import Statement
from apps.notifications.delivery import scheduling
from apps.notifications.inbox import announcements
from apps.notifications.models import GROUPED_KINDS, Kind
from apps.outbox.schemas import Progress, continue_after
from apps.posts import snowflake_ids

PAGE_SIZE = 5000
SECONDS_PER_DAY = 24 * 3600


class _PostRow(NamedTuple):
    author_id: int
    fanout_mode: str
    in_reply_to_account_id: int | None
    mentioned_ids: list[int]


_LOCK_INBOX = Statement("notifications/inbox/sql/lock_inbox.sql", all_inboxes=False)
_LOCK_ALL_INBOXES = Statement("notifications/inbox/sql/lock_inbox.sql", all_inboxes=True)
_CREATE_NOTIFICATION = Statement("notifications/inbox/sql/create_notification.sql")
_FAN_OUT_PAGE = CheckedStatement("notifications/inbox/sql/fan_out_page.sql", ["next_after_id", "created_count"])
_SELECT_POST = Statement(
    f"SELECT {', '.join(_PostRow._fields)} FROM posts_post WHERE id = %(post_id)s::bigint AND NOT deleted"
)


@transaction.atomic
def create_notification(recipient_id: int, kind: Kind, actor_id: int, post_id: int = 0) -> int:
    """Returns the number of notifications created, which is 0 or 1."""
    if recipient_id == actor_id:
        return 0
    _LOCK_INBOX.execute(account_id=recipient_id)
    notification_id = snowflake_ids.generate_id()
    group_key = None
    if kind in GROUPED_KINDS:
        group_key = post_id or int(snowflake_ids.get_unix_time(notification_id)) // SECONDS_PER_DAY
    if not _CREATE_NOTIFICATION.fetch_one(
        recipient_id=recipient_id,
        kind=str(kind),
        actor_id=actor_id,
        post_id=post_id,
        notification_id=notification_id,
        group_key=group_key,
    ):
        return 0
    scheduling.schedule_deliveries(recipient_id, kind, actor_id, post_id)
    return 1


def notify_author(post_id: int, kind: Kind, actor_id: int) -> int:
    post = _fetch_post(post_id)
    return create_notification(post.author_id, kind, actor_id, post_id) if post else 0


def notify_addressees(post_id: int) -> int:
    post = _fetch_post(post_id)
    if post is None:
        return 0
    kinds_by_recipient = dict.fromkeys(post.mentioned_ids, Kind.MENTION)
    if post.in_reply_to_account_id:
        kinds_by_recipient[post.in_reply_to_account_id] = Kind.REPLY
    return sum(
        create_notification(recipient_id, kind, post.author_id, post_id)
        for recipient_id, kind in kinds_by_recipient.items()
    )


@transaction.atomic
def notify_subscriber_page(post_id: int, after_id: int) -> Progress:
    """Notifies one page of the subscribers with ids above `after_id`. The last page schedules the deliveries."""
    post = _fetch_post(post_id)
    if post is None:
        return Progress()
    _LOCK_ALL_INBOXES.execute()
    if post.fanout_mode == FanoutMode.PULL:
        announcements.create_announcement(post_id, post.author_id)
        next_after_id, created_count = None, 0
    else:
        next_after_id, created_count = _FAN_OUT_PAGE.fetch_one(
            post_id=post_id,
            author_id=post.author_id,
            notification_id=snowflake_ids.generate_id(),
            after_id=after_id,
            limit=PAGE_SIZE,
        )
    if next_after_id is None:
        scheduling.schedule_subscribers(post_id, post.author_id)
    return continue_after(next_after_id, {"notifications": created_count})


def _fetch_post(post_id: int) -> _PostRow | None:
    """Returns None if the post is deleted."""
    row = _SELECT_POST.fetch_one(post_id=post_id)
    return _PostRow._make(row) if row else None
