"""The posts that an account has liked."""

from collections.abc import Sequence

from apps.accounts.models import Account
from apps.core.pagination import Page, Window
from apps.posts import queries
from apps.posts.hydration import HydratedPost
from apps.posts.models import Like


def get_liked_posts_page(account: Account, window: Window) -> Page[HydratedPost]:
    """Orders by the newest like, so each `item_id` and the page's cursors are like ids."""

    def get_like_ids(batch_window: Window) -> list[int]:
        return list(batch_window.apply_to(Like.objects.all(), account_id=account.pk).values_list("id", flat=True))

    def hydrate_likes(like_ids: Sequence[int], limit: int) -> list[HydratedPost]:
        post_ids_by_like = dict(Like.objects.filter(pk__in=like_ids).values_list("id", "post"))
        like_ids_by_post = {post_ids_by_like[like_id]: like_id for like_id in like_ids if like_id in post_ids_by_like}
        posts = queries.get_visible_posts(account, list(like_ids_by_post))
        return [post._replace(item_id=like_ids_by_post[post.id]) for post in posts[:limit]]

    return queries.fill_page(window, get_like_ids, hydrate_likes)
