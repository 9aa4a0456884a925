"""Compares cached feeds and timelines with Postgres directly. A feed read would hide some errors by filtering."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Q

from apps.accounts import queries as account_queries
from apps.accounts.models import FanoutMode, Follow
from apps.core.db.statements import Statement
from apps.feeds import sql_source
from apps.feeds.actions import get_recently_active_accounts
from apps.feeds.cache import reader, shards, store
from apps.feeds.cache.shards import ShardUnavailableError
from apps.feeds.cache.store import CachedIds, CacheKind
from apps.posts.models import Post

_RANDOM_ACCOUNT_ID = Statement("SELECT floor(random() * coalesce(max(id), 0))::int FROM accounts_account")


@dataclass(frozen=True)
class Difference:
    kind: CacheKind
    account_id: int
    missing_ids: list[int]  # Ids of posts that should be cached.
    foreign_ids: list[int]  # Ids of cached posts whose author is not a source of this feed or timeline.


@dataclass
class AuditReport:
    compared_count: int = 0  # The number of feeds and timelines compared.
    uncached_reader_count: int = (
        0  # Readers with no valid cached feed. This is not an error: their next read rebuilds it.
    )
    unchecked_reader_count: int = 0  # Readers with an unavailable shard, or whose reads currently bypass the cache.
    differences: list[Difference] = field(default_factory=list)


def sample_reader_ids(sample_size: int) -> list[int]:
    """Returns consecutive ids of recently active accounts, starting at a random id and wrapping around."""
    start_id = _RANDOM_ACCOUNT_ID.fetch_value()
    reader_ids = get_recently_active_accounts().order_by("id").values_list("id", flat=True)
    sample = list(reader_ids.filter(id__gt=start_id)[:sample_size])
    return sample + list(reader_ids.filter(id__lte=start_id)[: sample_size - len(sample)])


def get_all_reader_ids() -> Iterable[int]:
    return account_queries.get_active_accounts().order_by("id").values_list("id", flat=True).iterator()


def audit_feeds(reader_ids: Iterable[int], *, repair: bool = False) -> AuditReport:
    """Audits each reader's feed and the timelines merged into it. `repair` deletes the keys that differ."""
    report = AuditReport()
    audited_author_ids: set[int] = set()
    for reader_id in reader_ids:
        try:
            for difference in _audit_reader(reader_id, report, audited_author_ids):
                report.differences.append(difference)
                if repair:
                    shard = shards.get_ring().get_shard(difference.account_id)
                    store.delete_cached_ids(shard, difference.kind, difference.account_id)
        except ShardUnavailableError:
            report.unchecked_reader_count += 1
    return report


def _audit_reader(reader_id: int, report: AuditReport, audited_author_ids: set[int]) -> list[Difference]:
    state = reader.get_reader_state(reader_id)
    if not reader.is_cache_usable(state):
        report.unchecked_reader_count += 1
        return []
    sources = reader.fetch_sources(reader_id, state)
    differences = []
    if sources.feed is None:
        report.uncached_reader_count += 1
    else:
        differences.append(_compare_feed(reader_id, sources.feed))
    for author_id, timeline in sources.timelines.items():
        if timeline is not None and author_id not in audited_author_ids:
            audited_author_ids.add(author_id)
            differences.append(_compare_timeline(author_id, timeline))
    report.compared_count += len(differences)
    return [confirmed for difference in differences if (confirmed := _confirm_difference(reader_id, state, difference))]


def _compare_feed(reader_id: int, feed: CachedIds) -> Difference:
    uncached_ids = sql_source.get_home_ids(reader_id, after=feed.low_watermark, excluded_ids=feed.ids)
    missing_posts = Post.objects.filter(id__in=uncached_ids, fanout_mode=FanoutMode.PUSH)
    followee_ids = Follow.objects.filter(follower_id=reader_id).values("followee_id")
    return Difference(
        CacheKind.FEED,
        reader_id,
        list(missing_posts.values_list("id", flat=True)),
        _find_foreign_ids(feed, Q(author_id=reader_id) | Q(author_id__in=followee_ids)),
    )


def _compare_timeline(author_id: int, timeline: CachedIds) -> Difference:
    expected_posts = Post.objects.filter(
        author_id=author_id, fanout_mode=FanoutMode.PULL, deleted=False, id__gt=timeline.low_watermark
    )
    return Difference(
        CacheKind.TIMELINE,
        author_id,
        list(expected_posts.exclude(id__in=timeline.ids).values_list("id", flat=True)),
        _find_foreign_ids(timeline, Q(author_id=author_id)),
    )


def _find_foreign_ids(cached: CachedIds, author_filter: Q) -> list[int]:
    matching_ids = Post.objects.filter(author_filter, id__in=cached.ids).values_list("id", flat=True)
    return sorted(set(cached.ids) - set(matching_ids))


def _confirm_difference(reader_id: int, initial_state: reader.ReaderState, difference: Difference) -> Difference | None:
    """Reads the cache again, to exclude differences caused by a concurrent fan-out, deletion or follow change."""
    if not difference.missing_ids and not difference.foreign_ids:
        return None
    state = reader.get_reader_state(reader_id)
    if not reader.is_cache_usable(state) or state.follow_version != initial_state.follow_version:
        return None
    sources = reader.fetch_sources(reader_id, state)
    cached = sources.feed if difference.kind is CacheKind.FEED else sources.timelines.get(difference.account_id)
    if cached is None:
        return None
    readable_ids = {*cached.ids, *(state.unfinished_post_ids or ())}
    uncached_ids = [post_id for post_id in set(difference.missing_ids) - readable_ids if post_id > cached.low_watermark]
    missing_ids = sorted(Post.objects.filter(id__in=uncached_ids, deleted=False).values_list("id", flat=True))
    foreign_ids = [post_id for post_id in difference.foreign_ids if post_id in cached.ids]
    if not missing_ids and not foreign_ids:
        return None
    return Difference(difference.kind, difference.account_id, missing_ids, foreign_ids)
