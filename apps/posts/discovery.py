"""Explore and hashtag pages. They contain only public posts, for every viewer."""

from functools import partial

from apps.accounts.models import Account
from apps.core.db.records import CheckedStatement
from apps.core.db.statements import Statement
from apps.core.pagination import Page, Window
from apps.posts import markup, queries, snowflake_ids
from apps.posts.hydration import HydratedPost
from apps.posts.models import EXPLORE_FILTER, Post, Tagging

# The number of newest posts, and of newest taggings, that are ranked.
POPULAR_SAMPLE_SIZE = 5000
TRENDING_SAMPLE_SIZE = 1000
TRENDING_WINDOW_SECONDS = 7 * 24 * 3600

_POPULAR_POSTS = Statement("posts/sql/popular.sql", sample_size=POPULAR_SAMPLE_SIZE)
_TRENDING_TAGS = CheckedStatement(
    "posts/sql/trending_tags.sql", ["tag", "post_count"], sample_size=TRENDING_SAMPLE_SIZE
)


def get_public_page(viewer: Account | None, window: Window) -> Page[HydratedPost]:
    return queries.get_posts_page(viewer, Post.objects.filter(EXPLORE_FILTER), window)


def get_tag_page(viewer: Account | None, tag: str, window: Window) -> Page[HydratedPost]:
    tag = markup.normalize_tag(tag)
    taggings = Tagging.objects.all() if markup.is_valid_tag(tag) else Tagging.objects.none()

    def get_candidate_ids(batch_window: Window) -> list[int]:
        return list(batch_window.apply_to(taggings, "post_id", tag=tag).values_list("post_id", flat=True))

    return queries.fill_page(window, get_candidate_ids, partial(queries.get_listed_posts, viewer))


def get_popular_posts(viewer: Account | None, limit: int) -> list[HydratedPost]:
    """Ranks the newest posts on Explore by likes + 2 * reposts + replies."""
    return queries.get_listed_posts(viewer, _POPULAR_POSTS.fetch_column(limit=queries.MAX_BATCH_SIZE), limit)


def get_trending_tags(limit: int) -> list[tuple[str, int]]:
    """Returns (tag, post count) pairs, ranked by distinct authors so that one account cannot make a tag trend."""
    return _TRENDING_TAGS.fetch_all(after_id=snowflake_ids.get_min_id_for_age(TRENDING_WINDOW_SECONDS), limit=limit)
