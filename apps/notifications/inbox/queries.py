"""Read-only inbox queries. Pages and unread counts agree, because both use the `can_view_notification` SQL macro.

Counts include unmerged announcements, but a page ends below the oldest of them, so requests get pages from `reader`.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from apps.accounts.models import Account
from apps.core.db.records import RecordStatement
from apps.core.db.statements import Statement
from apps.core.pagination import Page, Window
from apps.notifications.inbox.sql_context import MAX_SCANNED_PER_GROUP, TEMPLATE_CONTEXT
from apps.notifications.models import Inbox, Kind
from apps.posts import queries as post_queries
from apps.posts import snowflake_ids
from apps.posts.hydration import HydratedPost

ALL_KINDS = tuple(Kind)
MAX_BADGE_COUNT = 20
# A higher limit could undercount a large group.
MAX_UNREAD_COUNT = MAX_SCANNED_PER_GROUP


class EntryRow(NamedTuple):
    """An `InboxEntry` as SQL returns it, before hydration."""

    id: int
    kind: str
    post_id: int  # 0 for the follow kinds.
    group_key: int | None
    actor_ids: list[int]
    size: int
    unread: bool


class InboxEntry(NamedTuple):
    """One notification, or a group of notifications with the id of the newest."""

    id: int
    kind: str
    post: HydratedPost | None
    group_key: int | None
    actors: list[Account]  # Newest first. There may be fewer than `size`.
    size: int
    unread: bool

    @property
    def created_at(self) -> datetime:
        return snowflake_ids.get_datetime(self.id)


_COUNT_UNREAD_ENTRIES = Statement("notifications/inbox/sql/count_unread.sql", expand_groups=False, **TEMPLATE_CONTEXT)
_COUNT_UNREAD_NOTIFICATIONS = Statement(
    "notifications/inbox/sql/count_unread.sql", expand_groups=True, **TEMPLATE_CONTEXT
)
_SELECT_ENTRIES = {
    ascending: RecordStatement("notifications/inbox/sql/entries.sql", EntryRow, ascending=ascending, **TEMPLATE_CONTEXT)
    for ascending in (False, True)
}


def get_badge_count(viewer: Account) -> int:
    """The number of unread entries. Every page shows it, so counting stops at `MAX_BADGE_COUNT + 1`."""
    return _COUNT_UNREAD_ENTRIES.fetch_value(viewer_id=viewer.pk, limit=MAX_BADGE_COUNT + 1)


def get_unread_count(viewer: Account, limit: int, kinds: Collection[Kind] = ALL_KINDS, *, actor_id: int = 0) -> int:
    """The number of unread notifications, up to `limit`. Each notification in a group counts separately."""
    return _COUNT_UNREAD_NOTIFICATIONS.fetch_value(
        viewer_id=viewer.pk, limit=limit, kinds=list(map(str, kinds)), actor_id=actor_id
    )


def get_read_marker(viewer: Account) -> int:
    return Inbox.objects.filter(account=viewer).values_list("read_id", flat=True).first() or 0


def get_entry_page(
    viewer: Account,
    window: Window,
    kinds: Collection[Kind],
    *,
    grouped_kinds: Collection[Kind] = (),
    actor_id: int = 0,
) -> Page[InboxEntry]:
    """Entries of `kinds`, with those also in `grouped_kinds` as groups. `actor_id` filters the ungrouped entries."""
    rows = _SELECT_ENTRIES[window.ascending].fetch_records(
        viewer_id=viewer.pk,
        ungrouped_kinds=[str(kind) for kind in kinds if kind not in grouped_kinds],
        grouped_kinds=[str(kind) for kind in kinds if kind in grouped_kinds],
        actor_id=actor_id,
        before_id=window.before,
        after_id=window.after,
        limit=window.limit,
    )
    page = Page.from_items(window, rows, [row.id for row in rows])
    return Page(hydrate_entries(viewer, page.items), page.next_max_id, page.previous_min_id)


def hydrate_entries(viewer: Account, rows: Sequence[EntryRow]) -> list[InboxEntry]:
    if not rows:
        return []
    post_ids = list({row.post_id for row in rows if row.post_id})
    posts = {post.id: post for post in post_queries.get_visible_posts(viewer, post_ids)}
    actors = Account.objects.in_bulk({actor_id for row in rows for actor_id in row.actor_ids})
    return [
        InboxEntry(
            id=row.id,
            kind=row.kind,
            post=posts.get(row.post_id),
            group_key=row.group_key,
            actors=[actors[actor_id] for actor_id in row.actor_ids],
            size=row.size,
            unread=row.unread,
        )
        for row in rows
        # The post may have been deleted since `rows` was read.
        if not row.post_id or row.post_id in posts
    ]
