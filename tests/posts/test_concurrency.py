from functools import partial

import pytest

from apps.accounts import deletion
from apps.posts import actions, counters
from apps.posts.models import Like, Post
from celeryconfig import Task
from tests.support.concurrency import (
    assert_blocks_until_commit,
    assert_no_lock_wait,
    hold_uncommitted,
    run_concurrently,
)
from tests.support.counters import assert_counters_match_rows
from tests.support.factories import PostFactory

pytestmark = pytest.mark.django_db(transaction=True)


def test_duplicate_requests_create_one_post_like_and_repost(author, reader):
    publish_post = partial(actions.publish_post, author, "Hello", idempotency_key="form-1")

    post = assert_blocks_until_commit(publish_post, publish_post)
    run_concurrently(*[partial(action, reader, post.pk) for action in (actions.like_post, actions.create_repost) * 2])

    assert (Post.objects.filter(author=author).get(), post.likes.count(), post.reposts.count()) == (post, 1, 1)
    assert_counters_match_rows()


def test_reactions_do_not_wait_for_each_other_or_for_the_post_row(author, reader, stranger):
    post = PostFactory(author=author)
    actions.like_post(author, post.pk)

    def react_to_post(account):
        actions.like_post(account, post.pk)
        actions.create_repost(account, post.pk)
        PostFactory(author=account, in_reply_to_id=post.pk)

    with (
        hold_uncommitted(counters.apply_counter_deltas),
        hold_uncommitted(partial(react_to_post, reader)),
        assert_no_lock_wait(),
    ):
        react_to_post(stranger)

    assert_counters_match_rows()


def test_deletion_job_deletes_a_concurrent_repost(author, reader, drain):
    post = PostFactory(author=author)

    def delete_post_and_run_job():
        actions.delete_post(author, post.pk)
        drain(Task.DELETE_POST_REFERENCES)

    assert_blocks_until_commit(partial(actions.create_repost, reader, post.pk), delete_post_and_run_job)

    assert not Post.objects.filter(deleted=False).exists()


def test_account_deletion_job_deletes_a_concurrent_post_and_like(author, reader, stranger, drain):
    other_post = PostFactory(author=stranger)

    def delete_account_and_run_job(account):
        deletion.delete_account(account)
        drain(Task.DELETE_ACCOUNT_POSTS)

    assert_blocks_until_commit(partial(PostFactory, author=author), partial(delete_account_and_run_job, author))
    assert_blocks_until_commit(
        partial(actions.like_post, reader, other_post.pk), partial(delete_account_and_run_job, reader)
    )

    assert Post.objects.get(deleted=False) == other_post
    assert not Like.objects.exists()
    assert_counters_match_rows()
