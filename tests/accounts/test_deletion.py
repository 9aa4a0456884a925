import pytest
from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from apps.accounts import deletion, fanout_mode, profiles, queries, state
from apps.accounts.models import Account, FanoutMode, Follow, FollowRequest, ImportRow, Restriction
from apps.accounts.relationships import actions
from apps.feeds import audit
from apps.outbox import batch_deletion
from apps.posts import actions as post_actions
from apps.posts import deletion as post_deletion
from apps.posts import photos
from apps.posts import queries as post_queries
from apps.posts.models import Like, Photo, Post, Tagging
from apps.transfer.relationships import imports as relationship_imports
from celeryconfig import Task
from tests.support.counters import assert_counters_match_rows
from tests.support.factories import PASSWORD, AccountFactory, PostFactory
from tests.support.feeds import read_all_home_ids
from tests.support.images import create_image_upload
from tests.support.outbox import run_periodic_task

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _use_small_batches(monkeypatch):
    monkeypatch.setattr(batch_deletion, "BATCH_SIZE", 2)
    monkeypatch.setattr(post_deletion, "POST_BATCH_SIZE", 2)
    monkeypatch.setattr(photos, "DELETE_BATCH_SIZE", 2)


def test_account_and_posts_are_hidden_before_any_job_runs(author, reader):
    profiles.update_profile(author, display_name="Ann", bio="About me", avatar=create_image_upload())
    post = PostFactory(author=author)
    post_actions.create_repost(reader, post.pk)

    assert deletion.delete_account(author)

    assert read_all_home_ids(reader) == post_queries.get_visible_posts(reader, [post.pk]) == []
    assert (author.email, author.display_name, author.bio, author.avatar.name) == ("", "", "", "")
    assert not author.check_password(PASSWORD)
    with pytest.raises(Account.DoesNotExist):
        queries.get_account_by_id(author.pk)


def test_deletion_is_irreversible_and_reserves_the_username(author):
    deletion.delete_account(author)

    assert not deletion.delete_account(author)
    assert not any(
        change_state(author) for change_state in (state.restore_account, state.suspend_account, state.approve_account)
    )
    with pytest.raises(ValidationError, match="taken"):
        Account(username="AUTHOR", password="!").full_clean()


def test_deletion_removes_related_rows_and_corrects_other_accounts_counters(author, drain):
    mutuals = AccountFactory.create_batch(5, follows=[author])
    profiles.update_profile(author, avatar=create_image_upload(), locked=True)
    storage_names = [author.avatar.name]
    EmailAddress.objects.create(user=author, email=author.email)
    for mutual in mutuals:
        actions.follow_account(author, mutual)
        mutual_post = PostFactory(author=mutual)
        photo = photos.upload_photo(author, create_image_upload())
        storage_names += [photo.file.name, photo.thumbnail.name]
        own_post = PostFactory(author=author, text="#hello", in_reply_to_id=mutual_post.pk, photo_ids=[photo.pk])
        for action in (post_actions.like_post, post_actions.create_repost):
            action(author, mutual_post.pk)
            action(mutual, own_post.pk)
        actions.follow_account(AccountFactory(), author)
        actions.follow_account(author, AccountFactory(locked=True))
        actions.block_account(AccountFactory(), author)
        actions.mute_account(author, mutual)
    relationship_imports.start_import(author, "follows", ContentFile(b"nobody"))
    actions.follow_account(*mutuals[:2])

    deletion.delete_account(author)
    drain()

    assert Follow.objects.get().follower == mutuals[0]
    assert {post.author for post in Post.objects.filter(deleted=False)} == set(mutuals)
    assert {(post.text, post.html) for post in author.posts.all()} == {("", "")}
    for model in (FollowRequest, Restriction, Like, Photo, Tagging, ImportRow, EmailAddress):
        assert not model.objects.exists(), model
    assert not any(map(default_storage.exists, storage_names))
    assert_counters_match_rows()


def test_followers_are_deleted_in_batches_and_each_is_counted_once(celebrity, drain):
    followers = AccountFactory.create_batch(5, follows=[celebrity])
    deletion.delete_account(celebrity)

    batch_deletion.run_deletion_steps(deletion.ACCOUNT_DELETION_STEPS, celebrity.pk, batch_deletion.DeletionCursor())
    assert Follow.objects.count() == 3
    actions.unfollow_account(followers[2], celebrity)
    drain()

    assert not Follow.objects.exists()
    assert_counters_match_rows()


def test_classifier_records_no_mode_change_for_a_deleted_account(author, settings, drain):
    settings.PULL_AT, settings.PUSH_BELOW = 2, 1
    AccountFactory.create_batch(2, follows=[author])
    fanout_mode.pin_fanout_mode(author, FanoutMode.PULL)
    run_periodic_task(Task.CLASSIFY_ACCOUNTS)

    deletion.delete_account(author)
    assert fanout_mode.classify_accounts() == 0
    drain()
    run_periodic_task(Task.CLASSIFY_ACCOUNTS)

    assert not author.mode_changes.exists()
    assert author.fanout_mode == FanoutMode.PUSH


def test_cached_feeds_match_sql_after_deletion(author, celebrity, reader, drain):
    remaining_post = PostFactory(author=celebrity)
    PostFactory(author=author)
    drain()
    read_all_home_ids(reader)

    deletion.delete_account(author)
    drain()

    assert audit.audit_feeds([reader.pk]).differences == []
    assert read_all_home_ids(reader) == [remaining_post.pk]


def test_in_flight_request_cannot_write_after_deletion(author, stranger):
    post = PostFactory(author=stranger)
    deletion.delete_account(Account.objects.get(pk=author.pk))

    for action in (actions.follow_account, actions.block_account, actions.mute_account):
        for pair in ((author, stranger), (stranger, author)):
            with pytest.raises(Account.DoesNotExist):
                action(*pair)
    with pytest.raises(Account.DoesNotExist):
        post_actions.like_post(author, post.pk)
    with pytest.raises(ValidationError):
        post_actions.publish_post(author, "One more thing")
