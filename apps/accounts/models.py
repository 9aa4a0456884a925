from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Collate, Now, Upper

USERNAME_PATTERN = r"[A-Za-z0-9_]{1,30}"
username_validators = [RegexValidator(rf"\A{USERNAME_PATTERN}\Z", "Use 1 to 30 letters, digits or underscores.")]


class SearchWords(models.Func):
    """Converts text to a search vector. The migration `0002_search_words` defines and documents the SQL function."""

    template = "to_tsvector('simple', search_words(%(expressions)s))"
    arg_joiner = " || ' ' || "
    output_field = SearchVectorField()


class FanoutMode(models.TextChoices):
    PUSH = "push"
    PULL = "pull"


class AccountState(models.TextChoices):
    ACTIVE = "active"
    PENDING = "pending", "Awaiting approval"
    SUSPENDED = "suspended"
    DELETED = "deleted"


class AccountManager(BaseUserManager["Account"]):
    def get_by_natural_key(self, username: str | None) -> Account:
        return self.get(username__iexact=username)

    def create_user(self, username: str, email: str = "", password: str | None = None, **fields: Any) -> Account:
        account = self.model(username=username, email=email.lower(), **fields)
        account.set_password(password)
        account.save()
        return account

    def create_superuser(self, username: str, email: str = "", password: str | None = None) -> Account:
        return self.create_user(username, email, password, is_staff=True, is_superuser=True)


class Account(AbstractBaseUser, PermissionsMixin):
    """Deletion clears the personal fields but keeps the row, so that the username cannot be registered again."""

    # 32 bits: the id is the account's offset in the activity bitmap, and four bytes of a fan-out page.
    id = models.AutoField(primary_key=True)
    username = models.CharField(max_length=30, unique=True, validators=username_validators)
    email = models.EmailField(blank=True, db_default="", default="")
    state = models.CharField(
        max_length=9, choices=AccountState, db_default=AccountState.ACTIVE, default=AccountState.ACTIVE
    )
    is_staff = models.BooleanField(db_default=False, default=False)
    date_joined = models.DateTimeField(db_default=Now())

    # `max_length` counts code points. `profiles` limits grapheme clusters, each of which can have several.
    display_name = models.CharField(max_length=500, blank=True, db_default="", default="")
    bio = models.TextField(max_length=500, blank=True, db_default="", default="")
    avatar = models.FileField(upload_to="avatars", blank=True, db_default="", default="")
    locked = models.BooleanField("approves followers", db_default=False, default=False)
    time_zone = models.CharField(max_length=64, blank=True, db_default="", default="")

    # These lag by a few seconds. `counters.get_account_counts` adds the deltas that are not yet aggregated.
    followers_count = models.IntegerField(db_default=0, default=0)
    following_count = models.IntegerField(db_default=0, default=0)
    posts_count = models.IntegerField(db_default=0, default=0)

    fanout_mode = models.CharField(
        max_length=4, choices=FanoutMode, db_default=FanoutMode.PUSH, default=FanoutMode.PUSH
    )
    mode_pinned = models.BooleanField(db_default=False, default=False)
    # Never cleared: posts published in pull mode were not pushed, so feed reads must keep merging the timeline.
    has_timeline = models.BooleanField(db_default=False, default=False)
    # Incremented when this account follows or unfollows. A feed cached under another version is a cache miss.
    follow_version = models.IntegerField(db_default=0, default=0)
    last_active_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar[AccountManager] = AccountManager()

    USERNAME_FIELD = "username"
    EMAIL_FIELD = "email"
    REQUIRED_FIELDS = ["email"]
    ACTION_MANAGED_FIELDS = frozenset(
        {"state", "followers_count", "following_count", "posts_count", "last_active_at"}
        | {"fanout_mode", "mode_pinned", "has_timeline", "follow_version"}
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Upper("username"), name="account_unique_username", violation_error_message="That username is taken."
            ),
            models.CheckConstraint(
                condition=Q(fanout_mode=FanoutMode.PUSH) | Q(has_timeline=True), name="account_pull_has_timeline"
            ),
        ]
        indexes = [
            models.Index(fields=["followers_count", "id"], name="account_by_followers"),
            models.Index(fields=["id"], condition=Q(has_timeline=True), name="account_with_timeline"),
            models.Index(fields=["email"], condition=~Q(email=""), name="account_by_email"),
            models.Index(Collate(Upper("username"), "C"), name="account_by_prefix"),
            # Partial, so that accounts imported in bulk, which have no display name, add no index entries.
            GinIndex(
                SearchWords("display_name"),
                condition=~Q(display_name=""),
                gin_pending_list_limit=256,
                name="account_by_name",
            ),
        ]

    def __str__(self) -> str:
        return f"@{self.username}"

    def save(self, **options: Any) -> None:
        # Forms and libraries save whole rows, which would write back stale values of ACTION_MANAGED_FIELDS.
        if not self._state.adding and options.get("update_fields") is None:
            options["update_fields"] = {field.name for field in self._meta.concrete_fields} - {"id"}
            options["update_fields"] -= self.ACTION_MANAGED_FIELDS
        super().save(**options)

    def get_absolute_url(self) -> str:
        return f"/@{self.username}"

    @property
    def is_active(self) -> bool:  # type: ignore[override]
        return self.state == AccountState.ACTIVE

    @property
    def name(self) -> str:
        return self.display_name or self.username


def create_account_foreign_key(related_name: str = "+") -> models.ForeignKey[Any, Account]:
    """Returns a foreign key with no index or constraint, for models that declare their own indexes.

    Account rows are never deleted, so a constraint would only add a lock on a contended row to every insert.
    """
    return models.ForeignKey(
        "accounts.Account", models.DO_NOTHING, related_name=related_name, db_index=False, db_constraint=False
    )


class Follow(models.Model):
    follower = create_account_foreign_key("follows_out")
    followee = create_account_foreign_key("follows_in")
    show_reposts = models.BooleanField(db_default=True, default=True)
    notify = models.BooleanField(db_default=False, default=False)
    # Posts of pull-mode authors are merged into the inbox on read. This excludes those older than the subscription.
    notify_since = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["follower", "followee"], include=["show_reposts"], name="follow_unique_pair"
            ),
            models.CheckConstraint(condition=~Q(follower=F("followee")), name="follow_not_self"),
        ]
        indexes = [
            models.Index(fields=["followee", "follower"], name="follow_fan_out"),
            models.Index(fields=["followee", "id"], name="follow_newest_first"),
            models.Index(fields=["follower", "id"], name="following_newest_first"),
            models.Index(fields=["followee", "follower"], condition=Q(notify=True), name="follow_subscribers"),
            models.Index(fields=["follower", "followee"], condition=Q(notify=True), name="follow_subscriptions"),
        ]

    def __str__(self) -> str:
        return f"{self.follower_id} follows {self.followee_id}"


class FollowRequest(models.Model):
    follower = create_account_foreign_key("requests_out")
    followee = create_account_foreign_key("requests_in")
    show_reposts = models.BooleanField(default=True)
    notify = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["follower", "followee"], name="follow_request_unique_pair")]
        indexes = [models.Index(fields=["followee", "id"], name="follow_request_newest_first")]

    def __str__(self) -> str:
        return f"{self.follower_id} requests to follow {self.followee_id}"


class Restriction(models.Model):
    """Hides `target` from `owner`. relationships/sql/macros.sql defines which rows are in effect.

    A block has one row for each direction, so that one index lookup finds any restriction.
    """

    class Kind(models.TextChoices):
        BLOCKS = "blocks"
        BLOCKED_BY = "blocked_by"
        MUTES = "mutes"

    owner = create_account_foreign_key("restrictions")
    target = create_account_foreign_key("restricted_by")
    kind = models.CharField(max_length=10, choices=Kind)
    expires_at = models.DateTimeField(null=True, blank=True)
    hides_notifications = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "target", "kind"], name="restriction_unique_kind")]
        indexes = [models.Index(fields=["target"], name="restriction_by_target")]

    def __str__(self) -> str:
        return f"{self.owner_id} {self.kind} {self.target_id}"


class CounterDelta(models.Model):
    """A change to an account's counters. Concurrent follows insert these instead of contending for its row."""

    account = create_account_foreign_key()
    followers_count = models.IntegerField(db_default=0, default=0)
    following_count = models.IntegerField(db_default=0, default=0)
    posts_count = models.IntegerField(db_default=0, default=0)

    class Meta:
        db_table = "accounts_countchange"
        indexes = [models.Index(fields=["account"], name="account_delta_by_account")]

    def __str__(self) -> str:
        return f"counter delta for {self.account_id}"


class ModeChange(models.Model):
    class Cause(models.TextChoices):
        CLASSIFIER = "classifier", "Follower count crossed a threshold"
        PINNED = "pinned", "Pinned by an operator"
        UNPINNED = "unpinned", "Returned to automatic"

    account = models.ForeignKey(Account, models.CASCADE, related_name="mode_changes")
    mode = models.CharField(max_length=4, choices=FanoutMode)
    cause = models.CharField(max_length=10, choices=Cause)
    followers_count = models.IntegerField()
    operator = models.ForeignKey(Account, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        db_table = "accounts_modeflip"

    def __str__(self) -> str:
        return f"{self.account} to {self.mode}"


class RelationshipImport(models.Model):
    class Kind(models.TextChoices):
        FOLLOWS = "follows"
        MUTES = "mutes"
        BLOCKS = "blocks"

    class State(models.TextChoices):
        PREVIEW = "preview", "Waiting for you to confirm"
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"

    owner = models.ForeignKey(Account, models.CASCADE, related_name="relationship_imports")
    kind = models.CharField(max_length=7, choices=Kind)
    state = models.CharField(max_length=8, choices=State)
    created_at = models.DateTimeField(db_default=Now(), db_index=True)

    class Meta:
        db_table = "accounts_listimport"

    def __str__(self) -> str:
        return f"import {self.pk}"


class ImportRow(models.Model):
    """A row of an imported file or, if `line` is None, an existing relationship that a replacing import removes."""

    class Outcome(models.TextChoices):
        WAITING = "waiting"
        ADDED = "added"
        REQUESTED = "requested"
        KEPT = "kept"
        REMOVED = "removed"
        SKIPPED = "skipped"

    pk = models.CompositePrimaryKey("relationship_import", "position")
    relationship_import = models.ForeignKey(RelationshipImport, models.CASCADE, related_name="rows", db_index=False)
    position = models.IntegerField()
    line = models.IntegerField(null=True)
    address = models.TextField()
    options = models.JSONField()
    outcome = models.CharField(max_length=9, choices=Outcome)
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.address
