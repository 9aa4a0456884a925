"""The background steps after a post or its author is deleted. The visibility rule already hides these rows."""

from django.db.models import QuerySet

from apps.core.pagination import Window
from apps.outbox.batch_deletion import DeletionStep, create_sql_step
from apps.posts import actions, photos, snowflake_ids
from apps.posts.models import Photo, Post

POST_BATCH_SIZE = 100


def _wait_for_reposts(post_id: int, after_id: int) -> None:
    actions.wait_for_reposts(post_id)


def _delete_posts(author_id: int, after_id: int) -> int | None:
    # Also waits for a transaction that was publishing when the account was deleted.
    snowflake_ids.acquire_publish_lock(author_id)
    live_posts = Post.objects.filter(deleted=False).select_for_update(no_key=True)
    window = Window(after=after_id, limit=POST_BATCH_SIZE, ascending=True)
    batch = list(window.apply_to(live_posts, author_id=author_id))
    actions.soft_delete_posts(batch)
    return batch[-1].pk if len(batch) == POST_BATCH_SIZE else None


def _delete_photos(queryset: QuerySet[Photo]) -> int | None:
    return 0 if photos.delete_photo_batch(queryset) else None


POST_DELETION_STEPS: dict[str, DeletionStep] = {
    "photos": lambda post_id, after_id: _delete_photos(Photo.objects.filter(post_id=post_id)),
    "concurrent_reposts": _wait_for_reposts,
    "reposts": create_sql_step("posts/sql/delete_reposts.sql"),
    "likes": create_sql_step("posts/sql/delete_likes.sql", owner="post_id"),
}

ACCOUNT_DELETION_STEPS: dict[str, DeletionStep] = {
    "photos": lambda account_id, after_id: _delete_photos(Photo.objects.filter(owner_id=account_id)),
    "posts": _delete_posts,
    "likes": create_sql_step("posts/sql/delete_likes.sql", owner="account_id"),
}
