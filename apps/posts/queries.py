"""Reads posts. Hydration and authorization are one statement, so no caller can load a post without the check."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from django.db.models import F, Q, QuerySet

from apps.accounts.models import Account
from apps.accounts.relationships import queries as relationship_queries
from apps.core.pagination import MAX_ID, Page, Window
from apps.posts.hydration import HydratedPost, HydrationStatement
from apps.posts.models import Like, Post

MAX_BATCH_SIZE = 1000

_HYDRATE_BY_ID = HydrationStatement("posts/sql/hydrate_posts.sql", is_listing=False)
_HYDRATE_LISTING = HydrationStatement("posts/sql/hydrate_posts.sql", is_listing=True)


def get_visible_posts(viewer: Account | None, post_ids: Sequence[int]) -> list[HydratedPost]:
    """Returns posts that `viewer` requested by id, in the order given. Mutes do not apply."""
    return _HYDRATE_BY_ID.fetch_posts(viewer, post_ids, len(post_ids))


def get_listed_posts(
    viewer: Account | None, post_ids: Sequence[int], limit: int | None = None, *, mute_exempt_id: int = 0
) -> list[HydratedPost]:
    """Returns the first `limit` of `post_ids` that `viewer` may see in a listing, in the order given.

    Mutes apply, except a mute of the account `mute_exempt_id`.
    """
    return _HYDRATE_LISTING.fetch_posts(viewer, post_ids, limit or len(post_ids), mute_exempt_id=mute_exempt_id)


def get_visible_post(viewer: Account | None, post_id: int) -> HydratedPost:
    """Raises Post.DoesNotExist if the post is hidden or missing."""
    posts = get_visible_posts(viewer, [post_id]) if 0 < post_id <= MAX_ID else []
    if not posts:
        raise Post.DoesNotExist
    return posts[0]


def get_own_post(author: Account, post_id: int) -> Post:
    """Returns the model instance for editing. Raises Post.DoesNotExist unless it is an original post by `author`."""
    return Post.objects.get(pk=post_id, author=author, deleted=False, repost_of=None)


def fill_page(
    window: Window,
    get_candidate_ids: Callable[[Window], Sequence[int]],
    hydrate_items: Callable[[Sequence[int], int], list[HydratedPost]],
) -> Page[HydratedPost]:
    """Reads growing batches of candidates until the page is full, so only the last page is short.

    `get_candidate_ids(batch_window)` returns ids in the window's order, and fewer than its limit only at the end.
    `hydrate_items(ids, limit)` returns the first `limit` of them that the viewer may see.
    """
    posts: list[HydratedPost] = []
    batch_window = replace(window, limit=window.limit * 2)
    while True:
        candidate_ids = get_candidate_ids(batch_window)
        posts += hydrate_items(candidate_ids, window.limit - len(posts))
        if len(posts) == window.limit or len(candidate_ids) < batch_window.limit:
            return Page.from_items(window, posts, [post.item_id for post in posts])
        batch_size = min(batch_window.limit * 4, MAX_BATCH_SIZE)
        if window.ascending:
            batch_window = replace(batch_window, after=candidate_ids[-1], limit=batch_size)
        else:
            batch_window = replace(batch_window, before=candidate_ids[-1], limit=batch_size)


def get_posts_page(
    viewer: Account | None, posts: QuerySet[Post], window: Window, *, mute_exempt_id: int = 0, **index_prefix: int
) -> Page[HydratedPost]:
    """`index_prefix` filters `posts` by the columns that precede `id` in an index. See `Window.apply_to`."""

    def get_candidate_ids(batch_window: Window) -> list[int]:
        batch = batch_window.apply_to(posts.filter(deleted=False), "id", **index_prefix)
        return list(batch.values_list("id", flat=True))

    def hydrate_items(post_ids: Sequence[int], limit: int) -> list[HydratedPost]:
        return get_listed_posts(viewer, post_ids, limit, mute_exempt_id=mute_exempt_id)

    return fill_page(window, get_candidate_ids, hydrate_items)


def get_profile_page(
    viewer: Account | None,
    account: Account,
    window: Window,
    *,
    include_replies: bool = True,
    include_reposts: bool = True,
    only_photos: bool = False,
) -> Page[HydratedPost]:
    posts = Post.objects.all()
    if viewer is not None and relationship_queries.is_blocked(viewer, account):
        posts = posts.none()
    if not include_replies:
        posts = posts.filter(Q(in_reply_to=None) | Q(in_reply_to_account=F("author")))
    if not include_reposts:
        posts = posts.filter(repost_of=None)
    if only_photos:
        posts = posts.filter(has_photos=True)
    return get_posts_page(viewer, posts, window, mute_exempt_id=account.pk, author_id=account.pk)


def get_liking_accounts_page(viewer: Account | None, post_id: int, window: Window) -> Page[Account]:
    post_id = get_visible_post(viewer, post_id).id
    likes = Like.objects.all()
    return relationship_queries.get_visible_accounts_page(viewer, likes, "account", window, post_id=post_id)


def get_reposting_accounts_page(viewer: Account | None, post_id: int, window: Window) -> Page[Account]:
    post_id = get_visible_post(viewer, post_id).id
    reposts = Post.objects.filter(deleted=False)
    return relationship_queries.get_visible_accounts_page(viewer, reposts, "author", window, repost_of_id=post_id)
