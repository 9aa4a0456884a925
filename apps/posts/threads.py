"""A post's ancestors and descendants. A mute of the post's own author does not apply: the viewer requested it."""

from typing import NamedTuple

from django.core.exceptions import ValidationError

from apps.accounts.models import Account
from apps.core.db.records import CheckedStatement
from apps.core.db.statements import Statement
from apps.core.pagination import MAX_ID
from apps.posts import queries
from apps.posts.hydration import HydratedPost

MAX_ANCESTORS = 100

_ANCESTORS = Statement("posts/sql/ancestors.sql")
_DESCENDANTS = CheckedStatement("posts/sql/descendants.sql", ["id", "depth"])


class RepliesPage(NamedTuple):
    items: list[tuple[int, HydratedPost]]  # (depth, reply) pairs. A direct reply has depth 1.
    next_after: int | None  # `after` for the next page, or None on the last page.


def get_ancestors(viewer: Account | None, post: HydratedPost) -> list[HydratedPost]:
    """Returns the visible posts among the nearest MAX_ANCESTORS ancestors of `post`, oldest first."""
    if post.in_reply_to_id is None:
        return []
    ancestor_ids = _ANCESTORS.fetch_column(post_id=post.id, stop_id=0, limit=MAX_ANCESTORS)
    return queries.get_listed_posts(viewer, ancestor_ids[::-1], mute_exempt_id=post.author.id)


def get_descendants(
    viewer: Account | None, post: HydratedPost, *, after: int | None = None, limit: int = 40
) -> RepliesPage:
    """Returns replies in depth-first preorder, with siblings oldest first."""
    start_id, start_depth = (after, _get_reply_depth(post, after)) if after else (post.id, 0)
    items: list[tuple[int, HydratedPost]] = []
    # One extra item shows whether there is a next page.
    target_count = batch_size = limit + 1
    while True:
        rows = _DESCENDANTS.fetch_all(post_id=start_id, depth=start_depth, limit=batch_size)
        depths_by_id = dict(rows)
        replies = queries.get_listed_posts(
            viewer, list(depths_by_id), target_count - len(items), mute_exempt_id=post.author.id
        )
        items += [(depths_by_id[reply.id], reply) for reply in replies]
        if len(items) == target_count:
            _, last_reply = items[limit - 1]
            return RepliesPage(items[:limit], last_reply.id)
        if len(rows) < batch_size:
            return RepliesPage(items, None)
        start_id, start_depth = rows[-1]
        batch_size = min(batch_size * 4, queries.MAX_BATCH_SIZE)


def _get_reply_depth(post: HydratedPost, reply_id: int) -> int:
    """Raises ValidationError unless `reply_id` is a descendant of `post`."""
    is_valid_id = 0 < reply_id <= MAX_ID
    ancestor_ids = _ANCESTORS.fetch_column(post_id=reply_id, stop_id=post.id, limit=None) if is_valid_id else []
    if post.id not in ancestor_ids:
        raise ValidationError("That page of replies doesn’t belong to this post.", code="cursor")
    return len(ancestor_ids)
