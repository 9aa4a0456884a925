"""The Top feed: the newest home feed items, ranked by engagement and age."""

import time
from datetime import timedelta
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db.models.functions import Now

from apps.accounts.models import Account
from apps.core.pagination import DEFAULT_LIMIT, Window
from apps.feeds import home
from apps.feeds.models import Ranking
from apps.posts import snowflake_ids
from apps.posts.hydration import HydratedPost

MAX_RANKED_ITEMS = 200
RANKING_RETENTION = timedelta(hours=6)


class TopPage(NamedTuple):
    items: list[HydratedPost]
    next_cursor: str | None


def compute_score(post: HydratedPost, unix_time: float) -> float:
    age_hours = max(0, unix_time - snowflake_ids.get_unix_time(post.item_id)) / 3600
    return (1 + post.likes_count + 2 * post.reposts_count + 2 * post.replies_count) / (age_hours + 2) ** 1.5


def read_top_page(reader: Account, cursor: str = "", limit: int = DEFAULT_LIMIT) -> TopPage:
    """Returns items by descending score. A `cursor` continues in the order that was stored for its first page."""
    if not cursor:
        return _read_first_page(reader, limit)
    ranking_id, _, offset = cursor.partition("-")
    if not all(part.isascii() and part.isdigit() and len(part) < 19 for part in (ranking_id, offset)):
        raise ValidationError("That isn’t a link to a page of Top.", code="cursor")
    ranking = Ranking.objects.filter(pk=ranking_id, reader=reader).first()
    if ranking is None:
        raise ValidationError("This ranking has expired. Open Top again for a fresh one.", code="cursor")
    posts = home.hydrate_home_items(reader, ranking.item_ids[int(offset) :], limit)
    next_offset = ranking.item_ids.index(posts[-1].item_id) + 1 if len(posts) == limit else len(ranking.item_ids)
    return TopPage(posts, f"{ranking.pk}-{next_offset}" if next_offset < len(ranking.item_ids) else None)


def delete_expired_rankings() -> None:
    Ranking.objects.filter(created_at__lt=Now() - RANKING_RETENTION).delete()


def _read_first_page(reader: Account, limit: int) -> TopPage:
    unix_time = time.time()
    posts = home.read_home_page(reader, Window(limit=MAX_RANKED_ITEMS)).items
    posts.sort(key=lambda post: compute_score(post, unix_time), reverse=True)
    if len(posts) <= limit:
        return TopPage(posts, None)
    ranking = Ranking.objects.create(reader=reader, item_ids=[post.item_id for post in posts])
    return TopPage(posts[:limit], f"{ranking.pk}-{limit}")
