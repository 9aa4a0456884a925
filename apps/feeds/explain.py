"""Explains to an operator why a post is or is not in a reader's home feed."""

from typing import NamedTuple

from apps.accounts.models import Account, FanoutMode
from apps.core.db.records import CheckedStatement
from apps.feeds.cache import reader as cache_reader
from apps.feeds.cache.shards import ShardUnavailableError
from apps.posts.models import Post

# By column of sql/explain.sql.
CHECK_LABELS = {
    "is_not_deleted": "The post is not deleted",
    "are_authors_active": "Its author and, for a repost, the reposter are active",
    "passes_follow_filter": "The reader published it, or follows the account that did (with reposts on, for a repost)",
    "passes_visibility_filter": "Its visibility includes the reader",
    "passes_block_filter": "There is no block between the reader and its author or reposter",
    "passes_mute_filter": "The reader has not muted an account involved, or blocked the account replied to",
    "passes_reply_filter": "It is not a reply to an account that the reader doesn’t follow",
    "passes_duplicate_filter": "It is not a repost of a post that reached the reader in the preceding 24 hours",
}

_EXPLAIN = CheckedStatement("feeds/sql/explain.sql", ["in_feed", *CHECK_LABELS])


class Explanation(NamedTuple):
    in_feed: bool
    checks: list[tuple[str, bool]]  # The label and result of each check, up to the first that fails.
    delivery: str


def explain_feed_item(reader: Account, post: Post) -> Explanation:
    in_feed, *results = _EXPLAIN.fetch_one(reader_id=reader.pk, post_id=post.pk)
    check_count = results.index(False) + 1 if False in results else len(results)
    checks = list(zip(CHECK_LABELS.values(), results, strict=True))
    return Explanation(in_feed, checks[:check_count], _describe_delivery(reader, post, in_feed))


def _describe_delivery(reader: Account, post: Post, in_feed: bool) -> str:
    state = cache_reader.get_reader_state(reader.pk)
    if not cache_reader.is_cache_usable(state):
        return "SQL is serving feeds, because of a fan-out backlog or a change to the shard configuration."
    if post.pk in (state.unfinished_post_ids or ()):
        return "Its fan-out is unfinished, so feed reads take it from the outbox."
    try:
        sources = cache_reader.fetch_sources(reader.pk, state)
    except ShardUnavailableError as error:
        return f"Shard {error} is unavailable, so SQL is serving this reader."
    if post.fanout_mode == FanoutMode.PULL:
        source_name, cached = "author’s timeline", sources.timelines.get(post.author_id)
    else:
        source_name, cached = "reader’s feed", sources.feed
    if cached is None:
        return f"The {source_name} is not cached for this reader. Their next feed read rebuilds any source it needs."
    if post.pk in cached.ids:
        return f"It is cached in the {source_name}." + ("" if in_feed else " The rules above filter it out on read.")
    if post.pk <= cached.low_watermark:
        return f"It is at or below the low watermark of the {source_name}, so it is read from SQL."
    if in_feed:
        return f"It is missing from the cached {source_name}, which is an error. Rebuild the feed to repair it."
    return f"It is not cached in the {source_name}."
