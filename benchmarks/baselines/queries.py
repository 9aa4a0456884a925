"""Home feeds through the ORM: one query for the page, and one each for its photos, likes and reposts."""

from django.db.models import F, Q, QuerySet, prefetch_related_objects
from django.db.models.functions import Now

from apps.accounts.models import Account, AccountState, Follow, Restriction
from apps.core.pagination import DEFAULT_LIMIT
from apps.posts.models import Like, Post, Visibility
from apps.posts.snowflake_ids import SEQUENCE_BITS
from benchmarks.baselines import store

REPOST_WINDOW = 24 * 3600 * 1000 << SEQUENCE_BITS


def read_home_from_redis(reader: Account) -> list[Post]:
    """Reads twice the page size from Redis, because some ids are filtered out."""
    return _load_page(reader, Post.objects.filter(id__in=store.get_newest_ids(reader.pk, 2 * DEFAULT_LIMIT)))


def read_home_from_postgres(reader: Account) -> list[Post]:
    return _load_page(reader, Post.objects.all())


def _load_page(reader: Account, posts: QuerySet[Post]) -> list[Post]:
    followee_ids = Follow.objects.filter(follower=reader).values("followee_id")
    restrictions = Restriction.objects.filter(Q(expires_at=None) | Q(expires_at__gt=Now()), owner=reader)
    restricted_ids = list(restrictions.values_list("target_id", flat=True))
    is_live_repost = Q(repost_of__deleted=False, repost_of__author__state=AccountState.ACTIVE)
    is_duplicate = Q(repost_of__author__in=followee_ids, repost_of_id__gt=F("id") - REPOST_WINDOW)
    passes_reply_filter = Q(in_reply_to_account__in=followee_ids) | Q(in_reply_to_account=reader)
    items = list(
        posts.filter(Q(author__in=followee_ids) | Q(author=reader), deleted=False, author__state=AccountState.ACTIVE)
        .filter(~Q(visibility=Visibility.DIRECT) | Q(mentioned_ids__contains=[reader.pk]))
        .filter(Q(repost_of=None) | is_live_repost & ~is_duplicate)
        .filter(Q(in_reply_to=None) | passes_reply_filter | Q(in_reply_to_account=F("author")) | Q(author=reader))
        .exclude(
            Q(author__in=restricted_ids)
            | Q(repost_of__author__in=restricted_ids)
            | Q(in_reply_to_account__in=restricted_ids)
        )
        .select_related("author", "repost_of__author")
        .defer("words", "text", "repost_of__words", "repost_of__text")
        .order_by("-id")[:DEFAULT_LIMIT]
    )
    displayed_posts = [item.repost_of or item for item in items]
    prefetch_related_objects([post for post in displayed_posts if post.has_photos], "photos")
    prefetch_related_objects([post for post in displayed_posts if post.in_reply_to_id], "in_reply_to_account")
    liked_ids = set(Like.objects.filter(account=reader, post__in=displayed_posts).values_list("post_id", flat=True))
    reposts = Post.objects.filter(author=reader, repost_of__in=displayed_posts, deleted=False)
    reposted_ids = set(reposts.values_list("repost_of_id", flat=True))
    for item, post in zip(items, displayed_posts, strict=True):
        item.displayed_post = post
        post.liked, post.reposted = post.pk in liked_ids, post.pk in reposted_ids
    return items
