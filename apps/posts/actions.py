"""Writes posts, reposts and likes. No action does per-follower work or needs any service but Postgres."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from apps.accounts import counters as account_counters
from apps.accounts import state
from apps.accounts.models import Account, FanoutMode
from apps.core.db.records import RecordStatement
from apps.core.db.statements import Statement
from apps.outbox.producer import emit
from apps.posts import content, queries, snowflake_ids
from apps.posts import counters as post_counters
from apps.posts.events import (
    PostAddressed,
    PostAnnounced,
    PostDeleted,
    PostLiked,
    PostPublished,
    PostPublishedToLargeAudience,
    PostReposted,
)
from apps.posts.models import OPEN_VISIBILITIES, Like, Post, Tagging, Visibility

IDEMPOTENCY_WINDOW_SECONDS = 24 * 3600


class PublishContext(NamedTuple):
    """The author's state, read under the publish lock."""

    fanout_mode: str
    followers_count: int
    has_subscribers: bool


_PUBLISH_CONTEXT = RecordStatement("posts/sql/publish_context.sql", PublishContext)
_INSERT_LIKE = Statement(
    "INSERT INTO posts_like (account_id, post_id) VALUES (%(account_id)s::int, %(post_id)s::bigint)"
    " ON CONFLICT DO NOTHING"
)
_ACQUIRE_SHARED_REPOST_LOCK = Statement("SELECT pg_advisory_xact_lock_shared(%(post_id)s::bigint)")
_ACQUIRE_EXCLUSIVE_REPOST_LOCK = Statement("SELECT pg_advisory_xact_lock(%(post_id)s::bigint)")


@transaction.atomic
def publish_post(
    author: Account,
    text: str,
    *,
    visibility: str = Visibility.PUBLIC,
    warning: str = "",
    sensitive: bool = False,
    in_reply_to_id: int | None = None,
    photo_ids: Sequence[int] = (),
    idempotency_key: str = "",
) -> Post:
    """A second call with the same `idempotency_key` returns the first call's post."""
    if visibility not in Visibility.values:
        raise ValidationError(f"Visibility must be one of {', '.join(Visibility.values)}.", code="visibility")
    context = _begin_publishing(author)
    key_hash = idempotency_key and hashlib.sha256(ascii((author.pk, idempotency_key)).encode()).hexdigest()
    if key_hash and (existing_post := _find_post_by_idempotency_key(key_hash)):
        return existing_post

    # A direct post is delivered only to the accounts that it mentions, so the follower count is irrelevant.
    mode = FanoutMode.PUSH if visibility == Visibility.DIRECT else context.fanout_mode
    post = Post(
        id=snowflake_ids.generate_id(), author=author, visibility=visibility, fanout_mode=mode, idempotency_key=key_hash
    )
    if in_reply_to_id is not None:
        parent = queries.get_visible_post(author, in_reply_to_id)
        post.in_reply_to_id, post.in_reply_to_account_id = parent.id, parent.author.id
    content.save_post_content(post, text=text, warning=warning, sensitive=sensitive, photo_ids=photo_ids)

    record_counter_deltas(post, +1)
    _emit_published(post, context)
    if {*post.mentioned_ids, post.in_reply_to_account_id} - {None, author.pk}:
        emit(PostAddressed(post_id=post.pk))
    is_reply_to_other_account = post.in_reply_to_account_id not in (None, author.pk)
    if context.has_subscribers and visibility != Visibility.DIRECT and not is_reply_to_other_account:
        emit(PostAnnounced(post_id=post.pk))
    return post


@transaction.atomic
def edit_post(
    author: Account,
    post_id: int,
    text: str,
    *,
    warning: str = "",
    sensitive: bool = False,
    photo_ids: Sequence[int] | None = None,
) -> Post:
    """If `photo_ids` is None, the photos are unchanged. `edited_at` is set only if the content changes."""
    context = _begin_publishing(author)
    post = _lock_post(author, post_id, repost_of=None)
    old_photo_ids = list(post.photos.order_by("position").values_list("id", flat=True))
    photo_ids = old_photo_ids if photo_ids is None else list(photo_ids)
    old_content = (post.html, post.warning, post.sensitive, old_photo_ids)
    old_mentioned_ids = set(post.mentioned_ids)
    content.save_post_content(post, text=text, warning=warning, sensitive=sensitive, photo_ids=photo_ids)
    if (post.html, post.warning, post.sensitive, photo_ids) != old_content:
        post.edited_at = timezone.now()
        post.save(update_fields=["edited_at"])

    if set(post.mentioned_ids) - old_mentioned_ids:
        emit(PostAddressed(post_id=post.pk))
        if post.visibility == Visibility.DIRECT:
            _emit_published(post, context)
    return post


@transaction.atomic
def delete_post(author: Account, post_id: int, *, keep_photos: bool = False) -> None:
    """Soft-deletes the post. A background job deletes its likes, reposts and photos.

    With `keep_photos`, the photos become unattached uploads, which only `author` can see or attach to a new post.
    """
    post = _lock_post(author, post_id)
    if keep_photos:
        post.photos.update(post=None, uploaded_at=timezone.now())
    soft_delete_posts([post])


def soft_delete_posts(posts: Sequence[Post]) -> None:
    """Erases the content of `posts` and marks them deleted. The caller must hold their row locks."""
    empty_content = {"text": "", "html": "", "warning": "", "mentioned_ids": [], "mentioned_names": [], "tags": []}
    Post.objects.filter(pk__in=[post.pk for post in posts]).update(deleted=True, idempotency_key="", **empty_content)
    Tagging.objects.filter(post__in=[post for post in posts if post.tags]).delete()
    for post in posts:
        record_counter_deltas(post, -1)
        if post.repost_of_id is None:
            emit(PostDeleted(post_id=post.pk))


@transaction.atomic
def create_repost(account: Account, post_id: int) -> Post:
    context = _begin_publishing(account)
    _ACQUIRE_SHARED_REPOST_LOCK.execute(post_id=queries.get_visible_post(account, post_id).id)
    # Read again under the lock, so that the job that deletes the original's reposts cannot miss this one.
    original = queries.get_visible_post(account, post_id)
    if not original.repostable:
        raise ValidationError("Only public and unlisted posts can be reposted.", code="visibility")
    if existing_repost := _find_repost(account, original.id):
        return existing_repost
    repost = Post.objects.create(
        id=snowflake_ids.generate_id(),
        author=account,
        repost_of_id=original.id,
        visibility=original.visibility,
        fanout_mode=context.fanout_mode,
    )
    record_counter_deltas(repost, +1)
    _emit_published(repost, context)
    emit(PostReposted(post_id=original.id, account_id=account.pk))
    return repost


def wait_for_reposts(post_id: int) -> None:
    """Blocks until every transaction that is creating a repost of `post_id` has ended."""
    _ACQUIRE_EXCLUSIVE_REPOST_LOCK.execute(post_id=post_id)


@transaction.atomic
def undo_repost(account: Account, post_id: int) -> None:
    snowflake_ids.acquire_publish_lock(account.pk)
    if repost := _find_repost(account, _get_original_id(post_id)):
        # If the original was deleted, its deletion job may delete the repost concurrently.
        with suppress(Post.DoesNotExist):
            delete_post(account, repost.pk)


@transaction.atomic
def like_post(account: Account, post_id: int) -> None:
    state.lock_accounts_shared(account)
    post_id = queries.get_visible_post(account, post_id).id
    if _INSERT_LIKE.execute(account_id=account.pk, post_id=post_id):
        post_counters.record_counter_delta(post_id, likes=+1)
        emit(PostLiked(post_id=post_id, account_id=account.pk))


@transaction.atomic
def unlike_post(account: Account, post_id: int) -> None:
    post_id = _get_original_id(post_id)
    deleted_count, _ = Like.objects.filter(account=account, post_id=post_id).delete()
    if deleted_count:
        post_counters.record_counter_delta(post_id, likes=-1)


def _begin_publishing(author: Account) -> PublishContext:
    """Acquires the publish lock of `author` for the rest of the transaction."""
    snowflake_ids.acquire_publish_lock(author.pk)
    contexts = _PUBLISH_CONTEXT.fetch_records(author_id=author.pk)
    if not contexts:
        raise ValidationError("This account can’t post.", code="inactive")
    return contexts[0]


def _emit_published(post: Post, context: PublishContext) -> None:
    # `followers_count` selects only the queue. The dispatcher reads `post.fanout_mode`.
    is_large_audience = (
        context.followers_count > settings.FANOUT_PAGE_SIZE
        and post.visibility != Visibility.DIRECT
        and post.fanout_mode == FanoutMode.PUSH
    )
    event_type = PostPublishedToLargeAudience if is_large_audience else PostPublished
    emit(event_type(post_id=post.pk, author_id=post.author_id))


def _find_post_by_idempotency_key(key_hash: str) -> Post | None:
    min_id = snowflake_ids.get_min_id_for_age(IDEMPOTENCY_WINDOW_SECONDS)
    return next((post for post in Post.objects.filter(idempotency_key=key_hash) if post.pk > min_id), None)


def _lock_post(author: Account, post_id: int, **filters: None) -> Post:
    return Post.objects.select_for_update(no_key=True).get(pk=post_id, author=author, deleted=False, **filters)


def _get_original_id(post_id: int) -> int:
    return Post.objects.filter(pk=post_id).values_list("repost_of", flat=True).first() or post_id


def _find_repost(account: Account, post_id: int) -> Post | None:
    return Post.objects.filter(author=account, repost_of_id=post_id, deleted=False).first()


def record_counter_deltas(post: Post, amount: int) -> None:
    """Counters are public, so none includes direct posts, and `replies_count` excludes followers-only replies."""
    if post.visibility != Visibility.DIRECT:
        account_counters.record_counter_delta(post.author_id, posts=amount)
    if post.repost_of_id:
        post_counters.record_counter_delta(post.repost_of_id, reposts=amount)
    if post.in_reply_to_id and post.visibility in OPEN_VISIBILITIES:
        post_counters.record_counter_delta(post.in_reply_to_id, replies=amount)
