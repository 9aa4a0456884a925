"""Fails if account or post deletion leaves a row behind, in any table of any installed app.

A new column that refers to an account or a post needs a row in `create_referring_rows`, and then either a deletion step
or an entry in RETAINED_ACCOUNT_REFERENCES or RETAINED_POST_REFERENCES.
"""

from datetime import timedelta
from typing import NamedTuple
from unittest.mock import Mock

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import Permission
from django.contrib.postgres.fields import ArrayField
from django.core.files.base import ContentFile
from django.db import connection, models
from django.db.models import Q
from django.test.utils import isolate_apps
from django.utils import timezone
from oauth2_provider.models import AccessToken, DeviceGrant, Grant, IDToken, RefreshToken

from apps.accounts import deletion as account_deletion
from apps.accounts import fanout_mode, profiles
from apps.accounts.models import Account, FanoutMode, FollowRequest
from apps.accounts.relationships import actions as relationship_actions
from apps.api.models import Application
from apps.feeds.models import Ranking
from apps.moderation import actions as moderation_actions
from apps.moderation import reports
from apps.notifications import models as notification_models
from apps.posts import actions as post_actions
from apps.posts import deletion as post_deletion
from apps.posts import photos
from apps.posts.models import Post
from apps.transfer.relationships import imports
from apps.web.models import Session
from celeryconfig import Task
from tests.support.factories import AccountFactory, PostFactory
from tests.support.images import create_image_upload
from tests.support.outbox import drain_outbox, run_periodic_task
from tests.support.references import get_columns, get_referring_columns

pytestmark = pytest.mark.django_db

# In every personal value of the deleted account, so that a copy is found even in a table without an account id.
PERSONAL_MARKER = "personalmarker"


class Retention(NamedTuple):
    reason: str
    condition: Q = Q()  # Rows that do not match must still be deleted.


RETAINED_ACCOUNT_REFERENCES = {
    "posts_post.author_id": Retention("An emptied post keeps its thread connected.", Q(deleted=True)),
    "posts_post.in_reply_to_account_id": Retention("The reply belongs to its own author."),
    "posts_post.mentioned_ids": Retention("The mention belongs to its own author."),
    "posts_report.reporter_id": Retention("Moderation record."),
    "posts_report.target_id": Retention("Moderation record."),
    "posts_report.resolved_by_id": Retention("Moderation record."),
    "accounts_modeflip.operator_id": Retention("Audit record of an operator's action on another account."),
    "django_admin_log.user_id": Retention("Audit record of an operator's action."),
    "feeds_ranking.reader_id": Retention("Ids only, and expires in 6 hours."),
    "notifications_notification.actor_id": Retention("Ids only, hidden on read, and expires in 90 days."),
    "notifications_notification.recipient_id": Retention("Ids only, and expires in 90 days.", Q(dismissed=True)),
    "notifications_deliveryitem.actor_id": Retention("Ids only, and expires 7 days after the delivery."),
}
RETAINED_POST_REFERENCES = {
    "posts_post.in_reply_to_id": Retention("The reply belongs to its own author."),
    "posts_post.repost_of_id": Retention("Post rows are soft-deleted.", Q(deleted=True)),
    "posts_report.post_ids": Retention("Moderation record."),
    "feeds_ranking.item_ids": Retention("Ids only, hidden on read, and expires in 6 hours."),
}


@pytest.fixture
def account():
    return AccountFactory(email=f"{PERSONAL_MARKER}@example.test")


@pytest.fixture
def post(account):
    """A post by `account`. Every column that can refer to either of them has a row that does."""
    photo = photos.upload_photo(account, create_image_upload(), PERSONAL_MARKER)
    post = PostFactory(author=account, text=f"#{PERSONAL_MARKER}", warning=PERSONAL_MARKER, photo_ids=[photo.pk])
    create_referring_rows(account, post)
    return post


def create_referring_rows(account, post):
    other = AccountFactory()
    create_account_rows(account, other)
    create_post_rows(account, post, other)
    create_moderation_rows(account, post, other)
    create_credential_rows(account)
    drain_outbox()
    create_notification_rows(account, post, other)


def create_account_rows(account, other):
    profiles.update_profile(account, display_name=PERSONAL_MARKER, bio=PERSONAL_MARKER)
    relationship_actions.follow_account(account, other)
    relationship_actions.follow_account(other, account)
    relationship_actions.follow_account(account, AccountFactory(locked=True))
    FollowRequest.objects.create(follower=AccountFactory(), followee=account)
    relationship_actions.block_account(account, AccountFactory())
    imports.start_import(account, "follows", ContentFile(PERSONAL_MARKER.encode()))


def create_post_rows(account, post, other):
    reply = PostFactory(author=other, text=f"@{account.username}", in_reply_to_id=post.pk)
    for add_reaction in (post_actions.like_post, post_actions.create_repost):
        add_reaction(other, post.pk)
        add_reaction(account, reply.pk)
    Ranking.objects.create(reader=account, item_ids=[reply.pk])
    Ranking.objects.create(reader=other, item_ids=[post.pk])


def create_moderation_rows(account, post, other):
    moderation_actions.appoint_moderator(account)
    account.user_permissions.add(Permission.objects.first())
    reports.create_report(other, account, post_ids=[post.pk])
    reports.resolve_report(reports.create_report(account, other), operator=account)
    fanout_mode.pin_fanout_mode(account, FanoutMode.PULL, operator=other)
    fanout_mode.pin_fanout_mode(other, FanoutMode.PULL, operator=account)
    LogEntry.objects.log_actions(account.pk, [other], CHANGE)


def create_credential_rows(account):
    expires = timezone.now() + timedelta(days=1)
    EmailAddress.objects.create(user=account, email=account.email)
    Authenticator.objects.create(user=account, type=Authenticator.Type.TOTP, data={"secret": PERSONAL_MARKER})
    Session.objects.create(session_key="key", account_id=account.pk, expire_date=expires)
    Application.objects.create(user=account, name=PERSONAL_MARKER)
    # Not the account's own application, whose deletion would cascade to these rows.
    client = Application.objects.create(name="Client")
    for model in (AccessToken, Grant, IDToken):
        model.objects.create(user=account, application=client, expires=expires)
    RefreshToken.objects.create(user=account, application=client)
    DeviceGrant.objects.create(user=account, expires=expires)


def create_notification_rows(account, post, other):
    """Adds the rows that draining the outbox does not create."""
    notification_models.Notification.objects.filter(recipient=account, kind="follow").update(dismissed=True)
    notification_models.Announcement.objects.create(id=post.pk, author=account, post_id=post.pk)
    notification_models.Inbox.objects.get_or_create(account=account)
    notification_models.Preferences.objects.create(account=account)
    notification_models.PushSubscription.objects.create(account=account, endpoint=PERSONAL_MARKER)
    notification_models.Phone.objects.create(account=account, number=PERSONAL_MARKER, code_issued_at=timezone.now())
    notification_models.AccountMail.objects.create(to=account.email)
    for recipient, actor, kind, post_id in [(account, other, "like", post.pk), (other, account, "follow", 0)]:
        delivery = notification_models.Delivery.objects.create(recipient=recipient, channel="sms")
        delivery.items.create(recipient=recipient, actor=actor, kind=kind, post_id=post_id, channel="sms")


def get_referring_rows(instance):
    return {column.label: column.filter_by_id(instance.pk) for column in get_referring_columns(type(instance))}


def finish_deletion():
    drain_outbox()
    # These aggregate the counter deltas, and run every few seconds.
    run_periodic_task(Task.CLASSIFY_ACCOUNTS)
    run_periodic_task(Task.AGGREGATE_POST_COUNTERS)


def assert_populated(instance):
    empty_labels = [label for label, rows in get_referring_rows(instance).items() if not rows.exists()]
    assert not empty_labels, (
        f"No row refers to the {instance._meta.model_name} in {', '.join(empty_labels)}, so its deletion is untested. "
        "Create one in create_referring_rows."
    )


def assert_only_retained_rows_remain(rows_by_label, retentions):
    remaining = {label: rows for label, rows in rows_by_label.items() if rows.exists()}
    unexpected_labels = [
        label
        for label, rows in remaining.items()
        if label not in retentions or rows.filter(retentions[label].condition).count() < rows.count()
    ]
    assert not unexpected_labels, (
        f"Deletion left rows in {', '.join(unexpected_labels)}. "
        "Add a deletion step to the app that owns the table, or a Retention with the reason to keep them."
    )
    obsolete_labels = retentions.keys() - remaining.keys()
    assert not obsolete_labels, f"Deletion left no rows in {', '.join(obsolete_labels)}. Remove the Retention."


def assert_account_deletion_is_complete(account):
    assert_populated(account)
    account_deletion.delete_account(account)
    finish_deletion()
    assert_only_retained_rows_remain(get_referring_rows(account), RETAINED_ACCOUNT_REFERENCES)


def assert_post_deletion_is_complete(post):
    assert_populated(post)
    post_actions.delete_post(post.author, post.pk)
    finish_deletion()
    assert_only_retained_rows_remain(get_referring_rows(post), RETAINED_POST_REFERENCES)


def test_account_deletion_leaves_only_retained_references(account, post):
    assert_account_deletion_is_complete(account)

    assert_only_retained_rows_remain(get_referring_rows(post), RETAINED_POST_REFERENCES)


def test_account_deletion_leaves_no_copy_of_a_personal_value(account, post):
    account_deletion.delete_account(account)
    finish_deletion()

    rows_by_label = {column.label: column.filter_by_text(PERSONAL_MARKER) for column in get_columns()}
    assert_only_retained_rows_remain(rows_by_label, retentions={})


def test_post_deletion_leaves_only_retained_references(post):
    assert_post_deletion_is_complete(post)


class TestCoverageCheck:
    """The assertions above fail, with an instruction, for each mistake that they exist to detect."""

    @pytest.fixture
    def install_model(self, monkeypatch):
        """Installs a model with the given fields. Its table is rolled back with the test's transaction."""

        def create_model(**fields):
            with isolate_apps("apps.posts"):
                model = type("Example", (models.Model,), {"__module__": "apps.posts.models", **fields})
            with connection.schema_editor() as schema_editor:
                schema_editor.create_model(model)
            installed_models = [*apps.get_models(include_auto_created=True), model]
            monkeypatch.setattr("tests.support.references.apps", Mock(get_models=Mock(return_value=installed_models)))
            return model

        return create_model

    def test_detects_a_removed_account_deletion_step(self, account, post, monkeypatch):
        monkeypatch.delitem(account_deletion.ACCOUNT_DELETION_STEPS, "targeting_restrictions")

        with pytest.raises(AssertionError, match=r"left rows in accounts_restriction\.target_id\. Add a deletion step"):
            assert_account_deletion_is_complete(account)

    def test_detects_rows_outside_a_retention_condition(self, post, monkeypatch):
        monkeypatch.delitem(post_deletion.POST_DELETION_STEPS, "reposts")

        with pytest.raises(AssertionError, match=r"left rows in posts_post\.repost_of_id\. Add a deletion step"):
            assert_post_deletion_is_complete(post)

    def test_detects_an_obsolete_retention(self, post, monkeypatch):
        monkeypatch.setitem(RETAINED_POST_REFERENCES, "posts_like.post_id", Retention("Obsolete."))

        with pytest.raises(AssertionError, match=r"left no rows in posts_like\.post_id\. Remove"):
            assert_post_deletion_is_complete(post)

    def test_detects_a_new_model_without_a_test_row(self, account, post, install_model):
        install_model(creator=models.ForeignKey(Account, models.DO_NOTHING, db_constraint=False, related_name="+"))

        with pytest.raises(AssertionError, match=r"posts_example\.creator_id.*Create one in create_referring_rows"):
            assert_account_deletion_is_complete(account)

    def test_detects_a_new_model_without_a_deletion_step(self, post, install_model):
        install_model(post_ids=ArrayField(models.BigIntegerField())).objects.create(post_ids=[post.pk])

        with pytest.raises(AssertionError, match=r"left rows in posts_example\.post_ids\. Add a deletion step"):
            assert_post_deletion_is_complete(post)

    def test_detects_an_id_column_with_an_unknown_referent(self, install_model):
        install_model(voter_id=models.IntegerField())

        with pytest.raises(AssertionError, match=r"referent of posts_example\.voter_id is unknown"):
            get_referring_columns(Post)
