"""The inbox on the site. Rows contain only ids, and visibility is checked on read."""

from typing import Any

from django.db import models
from django.db.models import Q

from apps.accounts.models import Account, create_account_foreign_key
from apps.posts import snowflake_ids


class Kind(models.TextChoices):
    MENTION = "mention", "Mentions"
    REPLY = "reply", "Replies"
    LIKE = "like", "Likes"
    REPOST = "repost", "Reposts"
    FOLLOW = "follow", "New followers"
    FOLLOW_REQUEST = "follow_request", "Follow requests"
    FOLLOW_ACCEPTED = "follow_accepted", "Accepted requests"
    POST = "post", "Posts you rang the bell for"


GROUPED_KINDS = (Kind.LIKE, Kind.REPOST, Kind.FOLLOW)
PERSONAL_KINDS = (Kind.MENTION, Kind.REPLY, Kind.FOLLOW_REQUEST, Kind.FOLLOW_ACCEPTED)


def create_kind_field() -> models.CharField[Any, str]:
    # Most indexes include the kind, and the "C" collation compares faster than a locale does.
    return models.CharField(max_length=15, choices=Kind, db_collation="C")


def create_timestamp_expression(id_field: str) -> models.Expression:
    """The millisecond timestamp in `id_field`, which is indexed to find expired rows.

    Given an index on the id itself, the planner would use it to paginate a large inbox, and scan every account's rows.
    """
    # Django would infer a 32-bit result, and remove a comparison with any larger value as always true.
    return models.ExpressionWrapper(
        models.F(id_field).bitrightshift(snowflake_ids.SEQUENCE_BITS), models.BigIntegerField()
    )


class Notification(models.Model):
    # The idempotency key. With this column order, a fan-out appends to the index and a post's rows are adjacent.
    pk = models.CompositePrimaryKey("post_id", "kind", "actor", "recipient")
    post_id = models.BigIntegerField()  # 0 for the follow kinds.
    kind = create_kind_field()
    actor = create_account_foreign_key()
    recipient = create_account_foreign_key()
    # A snowflake id. It is unique only within an inbox, because all rows of a fan-out page share one.
    id = models.BigIntegerField()
    # For grouped kinds: the post id, or the UTC day for follows. `unread` is then false, and `Group.read_id` applies.
    group_key = models.BigIntegerField(null=True)
    unread = models.BooleanField(db_default=True, default=True)
    # Dismissing also clears `group_key`. The row remains, so that its key stops a repeated like from notifying again.
    dismissed = models.BooleanField(db_default=False, default=False)

    class Meta:
        indexes = [
            models.Index(fields=["recipient", "kind", "id"], condition=Q(dismissed=False), name="notification_inbox"),
            models.Index(fields=["recipient", "id"], condition=Q(unread=True), name="notification_unread"),
            models.Index(
                fields=["recipient", "group_key", "kind", "id"],
                condition=Q(group_key__isnull=False),
                name="notification_in_group",
            ),
            models.Index(create_timestamp_expression("id"), name="notification_by_age"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} by {self.actor_id} for {self.recipient_id}"


class Group(models.Model):
    """The likes or reposts of one post, or one day's follows. Listing it or marking it read touches one row."""

    pk = models.CompositePrimaryKey("recipient", "kind", "key")
    recipient = create_account_foreign_key()
    kind = create_kind_field()
    key = models.BigIntegerField()
    post_id = models.BigIntegerField()
    size = models.IntegerField()
    newest_id = models.BigIntegerField()
    read_id = models.BigIntegerField(db_default=0, default=0)

    class Meta:
        indexes = [
            # The condition is always true, but only entries.sql states it, so lookups by key cannot use this index.
            models.Index(
                fields=["recipient", "kind", "newest_id"], condition=Q(size__gt=0), name="notification_group_inbox"
            ),
            models.Index(
                fields=["recipient", "newest_id"],
                condition=Q(newest_id__gt=models.F("read_id")),
                name="notification_group_unread",
            ),
            models.Index(create_timestamp_expression("newest_id"), name="notification_group_by_age"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} group {self.key} for {self.recipient_id}"


class Announcement(models.Model):
    """A pull-mode post, stored once for all of its author's subscribers. Ids increase in commit order."""

    id = models.BigIntegerField(primary_key=True)
    author = create_account_foreign_key()
    post_id = models.BigIntegerField(unique=True)

    class Meta:
        indexes = [models.Index(fields=["author", "id"], name="announcement_by_author")]

    def __str__(self) -> str:
        return f"announcement of post {self.post_id}"


class Inbox(models.Model):
    """Watermarks that apply to all ids up to their value, so that clearing an inbox of any size writes one row."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    read_id = models.BigIntegerField(db_default=0, default=0)
    cleared_id = models.BigIntegerField(db_default=0, default=0)
    merged_id = models.BigIntegerField(db_default=0, default=0)  # The newest merged announcement.

    def __str__(self) -> str:
        return f"inbox of {self.account_id}"
