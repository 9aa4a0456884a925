import struct

from apps.core.pagination import MAX_ID, Window
from apps.feeds.cache import reader as cache_reader
from apps.feeds.cache import shards, store
from apps.feeds.home import read_home_page


def read_home_ids(reader, **window):
    return [post.item_id for post in read_home_page(reader, Window(**window)).items]


def read_all_home_ids(reader, limit=20):
    item_ids, before = [], MAX_ID
    while before:
        page = read_home_page(reader, Window(before=before, limit=limit))
        item_ids += [post.item_id for post in page.items]
        before = page.next_max_id
    return item_ids


def get_cached_sources(reader):
    return cache_reader.fetch_sources(reader.pk, cache_reader.get_reader_state(reader.pk))


def get_cached_feed_ids(reader):
    """Returns the stored ids in insertion order, with duplicates, or None on a cache miss."""
    if get_cached_sources(reader).feed is None:
        return None
    value = shards.get_ring().get_shard(reader.pk).client.get(store.CacheKind.FEED.get_key(reader.pk))
    return [post_id for (post_id,) in struct.iter_unpack("<q", value[store.HEADER_BYTES :])]


def sort_ids_descending(posts):
    return sorted((post.pk for post in posts), reverse=True)
