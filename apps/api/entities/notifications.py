from collections.abc import Sequence
from typing import Annotated, NotRequired, TypedDict

from apps.api.entities.accounts import Account, serialize_accounts
from apps.api.entities.statuses import Status, Viewer, serialize_status
from apps.api.entities.values import Id, SchemaKeywords, Timestamp, format_timestamp
from apps.notifications.inbox.queries import InboxEntry
from apps.notifications.models import Kind
from apps.posts import snowflake_ids

# Mastodon has no type for an accepted request, and some clients fail on a type that they do not know.
TYPES_BY_KIND = {
    Kind.MENTION: "mention",
    Kind.REPLY: "mention",
    Kind.LIKE: "favourite",
    Kind.REPOST: "reblog",
    Kind.FOLLOW: "follow",
    Kind.FOLLOW_REQUEST: "follow_request",
    Kind.POST: "status",
}


class Notification(TypedDict):
    id: Id
    type: Annotated[str, SchemaKeywords(enum=sorted(set(TYPES_BY_KIND.values())))]
    group_key: str
    created_at: Timestamp
    account: Account
    status: NotRequired[Status]


class UnreadCount(TypedDict):
    count: int


class Marker(TypedDict):
    last_read_id: Id
    version: int
    updated_at: Timestamp


class Markers(TypedDict):
    notifications: NotRequired[Marker]


def serialize_notifications(viewer: Viewer, entries: Sequence[InboxEntry]) -> list[Notification]:
    actors = serialize_accounts([entry.actors[0] for entry in entries])
    return [_serialize_notification(viewer, entry, actor) for entry, actor in zip(entries, actors, strict=True)]


def serialize_markers(last_read_id: int) -> Markers:
    marker = Marker(
        last_read_id=str(last_read_id), version=0, updated_at=format_timestamp(snowflake_ids.get_datetime(last_read_id))
    )
    return {"notifications": marker} if last_read_id else {}


def _serialize_notification(viewer: Viewer, entry: InboxEntry, actor: Account) -> Notification:
    notification = Notification(
        id=str(entry.id),
        type=TYPES_BY_KIND[Kind(entry.kind)],
        group_key=f"ungrouped-{entry.id}",
        created_at=format_timestamp(entry.created_at),
        account=actor,
    )
    if entry.post:
        notification["status"] = serialize_status(viewer, entry.post)
    return notification
