import time

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage

from apps.accounts.relationships import actions as relationship_actions
from apps.core.pagination import Window
from apps.outbox import batch_deletion
from apps.posts import actions, discovery, photos, queries, snowflake_ids
from apps.posts.models import Like, Photo, Post
from tests.support.counters import assert_counters_match_rows
from tests.support.factories import AccountFactory, PostFactory
from tests.support.images import create_image_upload

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "text", ["a" * 500, "👩‍👩‍👧" * 500, "a\r\n" * 250, "a" * 476 + " https://a.test/" + "b" * 300], ids=range(4)
)
def test_length_limit_counts_graphemes_and_truncated_urls(author, text):
    assert actions.publish_post(author, text)
    with pytest.raises(ValidationError, match="the limit is 500"):
        actions.publish_post(author, f"ab{text}")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": " \n"}, "Write something"),
        ({"text": "a\0b"}, "NUL"),
        ({"text": "\ud83d"}, "broken character"),
        ({"text": "a" + "\u0301" * 6000}, "the limit is 500"),
        ({"warning": "a" * 201}, "the limit is 200"),
        ({"visibility": "friends"}, "Visibility must be"),
    ],
)
def test_invalid_post_is_rejected_and_not_saved(author, fields, message):
    with pytest.raises(ValidationError, match=message):
        PostFactory(author=author, **fields)

    assert not Post.objects.exists()


def test_idempotency_key_is_per_author_and_expires(author, stranger, monkeypatch):
    first_post = PostFactory(author=author, idempotency_key="k\0")

    assert PostFactory(author=author, idempotency_key="k\0") == first_post
    assert PostFactory(author=stranger, idempotency_key="k\0") != first_post
    monkeypatch.setattr(actions, "IDEMPOTENCY_WINDOW_SECONDS", -60)
    assert PostFactory(author=author, idempotency_key="k\0") != first_post


def test_edit_sets_edited_at_and_updates_reposts_and_tags(author, reader):
    post = PostFactory(author=author, text="#old")
    repost = actions.create_repost(reader, post.pk)

    assert actions.edit_post(author, post.pk, " #old\r\n").edited_at is None
    actions.edit_post(author, post.pk, "#new", warning="Spoiler")

    item = queries.get_visible_post(None, repost.pk)
    assert (item.tags, item.warning, item.sensitive, item.reposts_count) == (["new"], "Spoiler", True, 1)
    assert item.edited_at
    assert [len(discovery.get_tag_page(None, tag, Window()).items) for tag in ("old", "new")] == [0, 1]


def test_edit_changes_the_audience_of_a_direct_post(author, reader, stranger):
    post = PostFactory(author=author, text="@reader", visibility="direct")

    actions.edit_post(author, post.pk, "@stranger")

    assert [bool(queries.get_visible_posts(viewer, [post.pk])) for viewer in (reader, stranger)] == [False, True]


def test_only_the_author_can_edit_or_delete(author, reader):
    post = PostFactory(author=author)
    repost = actions.create_repost(reader, post.pk)

    for post_id in (post.pk, repost.pk, 2**70):
        with pytest.raises(Post.DoesNotExist):
            actions.edit_post(reader, post_id, "Mine now")
    with pytest.raises(Post.DoesNotExist):
        actions.delete_post(reader, post.pk)


def test_hidden_post_cannot_be_liked_reposted_or_replied_to(author, stranger, reader):
    private, public = PostFactory(author=author, visibility="private"), PostFactory(author=author)
    relationship_actions.block_account(author, reader)

    def publish_reply(account, post_id):
        PostFactory(author=account, in_reply_to_id=post_id)

    for action in (actions.like_post, actions.create_repost, publish_reply):
        for account, post_id in ((stranger, private.pk), (reader, public.pk), (stranger, 2**70)):
            with pytest.raises(Post.DoesNotExist):
                action(account, post_id)
    with pytest.raises(ValidationError, match="Only public and unlisted"):
        actions.create_repost(author, private.pk)


def test_counters_are_exact_before_aggregation_and_exclude_private_replies(author, reader, stranger):
    post = PostFactory(author=author)
    repost = actions.create_repost(reader, post.pk)
    for account in (reader, stranger, stranger):
        actions.like_post(account, repost.pk)
        actions.create_repost(account, repost.pk)
    for visibility in ("public", "unlisted", "private", "direct"):
        PostFactory(author=reader, in_reply_to_id=post.pk, visibility=visibility)

    def get_counters(viewer):
        item = queries.get_visible_post(viewer, post.pk)
        return item.likes_count, item.reposts_count, item.replies_count, item.liked, item.reposted

    assert get_counters(stranger) == (2, 2, 2, True, True)
    for _ in range(2):
        actions.unlike_post(stranger, post.pk)
        actions.undo_repost(stranger, post.pk)
    assert get_counters(stranger) == (1, 1, 2, False, False)
    assert_counters_match_rows()
    assert get_counters(reader) == (1, 1, 2, True, True)


def test_deleting_a_post_deletes_its_likes_reposts_and_files(author, drain, monkeypatch):
    monkeypatch.setattr(batch_deletion, "BATCH_SIZE", 2)
    photo = photos.upload_photo(author, create_image_upload())
    earlier_post, post, later_post = (
        PostFactory(author=author, photo_ids=photo_ids) for photo_ids in ([], [photo.pk], [])
    )
    accounts = AccountFactory.create_batch(5)
    for account in accounts:
        for target in (earlier_post, post, later_post):
            actions.like_post(account, target.pk)
            actions.create_repost(account, target.pk)
    actions.undo_repost(accounts[0], post.pk)
    reply = PostFactory(author=accounts[0], in_reply_to_id=post.pk)

    actions.delete_post(author, post.pk)
    drain()

    assert {like.post for like in Like.objects.all()} == {earlier_post, later_post}
    assert [target.reposts.filter(deleted=False).count() for target in (earlier_post, post, later_post)] == [5, 0, 5]
    assert queries.get_visible_posts(None, [reply.pk])
    assert not Photo.objects.exists()
    assert not any(default_storage.exists(file.name) for file in (photo.file, photo.thumbnail))
    assert_counters_match_rows()


def test_ids_encode_the_time_and_increase_after_the_clock_is_set_back(author):
    start_time = time.time()
    assert start_time - 1 < snowflake_ids.get_unix_time(PostFactory(author=author).pk) <= time.time()

    # After the clock is set back by an hour, an existing id is an hour in the future.
    future_post = Post.objects.create(
        id=snowflake_ids.get_min_id_for_age(-3600) + 2**snowflake_ids.SEQUENCE_BITS - 1, author=author
    )
    post_ids = [future_post.pk, *(post.pk for post in PostFactory.create_batch(5, author=author))]

    assert post_ids == sorted(set(post_ids))
