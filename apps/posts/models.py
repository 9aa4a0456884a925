from datetime import datetime
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Now

from apps.accounts.models import Account, FanoutMode, SearchWords, create_account_foreign_key
from apps.posts import snowflake_ids


class Visibility(models.TextChoices):
    PUBLIC = "public"
    UNLISTED = "unlisted"
    PRIVATE = "private", "Followers only"
    DIRECT = "direct", "Mentioned people only"


OPEN_VISIBILITIES = (Visibility.PUBLIC, Visibility.UNLISTED)
EXPLORE_FILTER = Q(visibility=Visibility.PUBLIC, deleted=False, repost_of=None) & (
    Q(in_reply_to=None) | Q(in_reply_to_account=F("author"))
)
# Ids that differ only in this many low bits are in one period of about nine hours. Search scans by period.
PERIOD_BITS = 47


def create_post_foreign_key(related_name: str, *, null: bool = False) -> models.ForeignKey[Any, Any]:
    """Has no constraint: post rows are never deleted, and one would make every like and reply lock the post's row."""
    return models.ForeignKey(
        "posts.Post", models.DO_NOTHING, null=null, related_name=related_name, db_index=False, db_constraint=False
    )


class Post(models.Model):
    """A post or a repost. Deletion is soft: the row stays without its content, so its thread stays connected."""

    id = models.BigIntegerField(primary_key=True)
    author = create_account_foreign_key("posts")
    visibility = models.CharField(max_length=8, choices=Visibility, db_default=Visibility.PUBLIC)
    # The author's mode at publication, so that a mode change does not affect a fan-out in progress.
    fanout_mode = models.CharField(max_length=4, choices=FanoutMode, db_default=FanoutMode.PUSH)
    deleted = models.BooleanField(db_default=False, default=False)
    edited_at = models.DateTimeField(null=True, blank=True)
    idempotency_key = models.CharField(max_length=64, blank=True, db_default="", default="")

    text = models.TextField(blank=True, db_default="", default="")
    warning = models.TextField("content warning", blank=True, db_default="", default="")
    sensitive = models.BooleanField(db_default=False, default=False)
    has_photos = models.BooleanField(db_default=False, default=False)
    # Derived from `text` on write, so that reading a post needs no parsing or joins.
    html = models.TextField(blank=True, db_default="", default="")
    mentioned_ids = ArrayField(models.IntegerField(), blank=True, db_default=[], default=list)
    mentioned_names = ArrayField(models.TextField(), blank=True, db_default=[], default=list)
    tags = ArrayField(models.TextField(), blank=True, db_default=[], default=list)
    words = models.GeneratedField(
        expression=SearchWords("warning", "text"), output_field=SearchVectorField(), db_persist=True
    )

    repost_of = create_post_foreign_key("reposts", null=True)
    in_reply_to = create_post_foreign_key("replies", null=True)
    in_reply_to_account = models.ForeignKey(
        Account, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )

    # These lag by a few seconds. Hydration adds the counter deltas that are not yet aggregated.
    likes_count = models.IntegerField(db_default=0, default=0)
    reposts_count = models.IntegerField(db_default=0, default=0)
    replies_count = models.IntegerField(db_default=0, default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["author", "repost_of"], condition=Q(repost_of__isnull=False, deleted=False), name="repost_once"
            ),
        ]
        indexes = [
            models.Index(fields=["author", "id"], condition=Q(deleted=False), name="post_by_author"),
            models.Index(fields=["repost_of", "id"], condition=Q(repost_of__isnull=False), name="post_reposts"),
            models.Index(fields=["in_reply_to", "id"], condition=Q(in_reply_to__isnull=False), name="post_replies"),
            models.Index(fields=["idempotency_key"], condition=~Q(idempotency_key=""), name="post_by_key"),
            models.Index(fields=["id"], condition=EXPLORE_FILTER, name="post_on_explore"),
            # With `fastupdate`, a search would scan the pending list once for every period.
            GinIndex(
                "words",
                models.Func("id", template=f"ARRAY[%(expressions)s >> {PERIOD_BITS}]", output_field=models.Field()),
                fastupdate=False,
                name="post_by_words",
            ),
        ]

    def __str__(self) -> str:
        return f"post {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{self.author.get_absolute_url()}/{self.pk}"

    @property
    def created_at(self) -> datetime:
        return snowflake_ids.get_datetime(self.pk)


class Tagging(models.Model):
    """A tag of a public post. Other posts have no rows here, so their tags appear only in the post itself."""

    pk = models.CompositePrimaryKey("tag", "post")
    tag = models.TextField(db_collation="C")  # In byte order, tags with a common prefix are adjacent.
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"#{self.tag}"


class Photo(models.Model):
    """Until it is attached to a post, only its owner can see it."""

    owner = models.ForeignKey(Account, models.CASCADE, related_name="photos")
    post = models.ForeignKey(Post, models.SET_NULL, null=True, related_name="photos")
    position = models.SmallIntegerField(default=0)
    file = models.FileField(upload_to="photos")
    thumbnail = models.FileField(upload_to="thumbnails")
    width = models.IntegerField()
    height = models.IntegerField()
    alt = models.TextField(blank=True)
    uploaded_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"photo {self.pk}"

    def get_storage_name(self, *, is_thumbnail: bool) -> str:
        return str(self.thumbnail if is_thumbnail else self.file)


class Like(models.Model):
    account = create_account_foreign_key("likes")
    post = create_post_foreign_key("likes")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "post"], name="like_once")]
        indexes = [
            models.Index(fields=["post", "id"], name="like_by_post"),
            models.Index(fields=["account", "id"], name="like_by_account"),
        ]

    def __str__(self) -> str:
        return f"{self.account_id} likes {self.post_id}"


class CounterDelta(models.Model):
    """A change to a post's counters. Concurrent likes insert these instead of contending for the post's row."""

    post = models.ForeignKey(Post, models.DO_NOTHING, related_name="+", db_constraint=False)
    likes_count = models.IntegerField(db_default=0, default=0)
    reposts_count = models.IntegerField(db_default=0, default=0)
    replies_count = models.IntegerField(db_default=0, default=0)

    class Meta:
        db_table = "posts_countchange"

    def __str__(self) -> str:
        return f"counter delta for {self.post_id}"


class Report(models.Model):
    class Category(models.TextChoices):
        SPAM = "spam"
        VIOLATION = "violation", "Breaks the site’s rules"
        LEGAL = "legal", "Illegal content"
        OTHER = "other", "Something else"

    class State(models.TextChoices):
        OPEN = "open"
        RESOLVED = "resolved"

    reporter = models.ForeignKey(Account, models.CASCADE, related_name="reports_made")
    target = models.ForeignKey(Account, models.CASCADE, related_name="reports_against")
    post_ids = ArrayField(models.BigIntegerField(), blank=True, default=list)
    category = models.CharField(max_length=9, choices=Category, default=Category.OTHER)
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(db_default=Now())
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    resolved_at = models.DateTimeField(null=True, blank=True)
    resolved_by = models.ForeignKey(Account, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["state", "id"], name="report_queue")]

    def __str__(self) -> str:
        return f"report {self.pk}"
