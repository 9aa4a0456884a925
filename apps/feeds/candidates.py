"""Finds the ids that may be in a home feed, before the home rule filters them."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from apps.core.pagination import MAX_ID, Window
from apps.feeds import sql_source
from apps.feeds.cache.reader import MergedSources


class CandidateSource:
    """Reads ids from the cache above its low watermark and from SQL at or below it, under one cursor.

    If `cached` is None, every id comes from SQL.
    """

    def __init__(self, reader_id: int, cached: MergedSources | None) -> None:
        self._reader_id = reader_id
        self._low_watermark = cached.low_watermark if cached else MAX_ID
        self._id_sequences = cached.id_sequences if cached else []
        self.used_sql = cached is None or cached.was_rebuilt

    def get_ids(self, window: Window) -> list[int]:
        if window.ascending:
            return self._get_cached_ids(window) if window.after >= self._low_watermark else self._query_ids(window)
        item_ids = self._get_cached_ids(window)
        if len(item_ids) < window.limit and window.after < self._low_watermark:
            before = min(window.before, self._low_watermark + 1)
            item_ids += self._query_ids(replace(window, before=before, limit=window.limit - len(item_ids)))
        return item_ids

    def _get_cached_ids(self, window: Window) -> list[int]:
        after, before, limit = max(window.after, self._low_watermark), window.before, window.limit
        item_ids: set[int] = set()
        for post_ids in self._id_sequences:
            start, end = bisect_right(post_ids, after), bisect_left(post_ids, before)
            # A sequence with more than `limit` ids in range narrows the range for the remaining sequences.
            if end - start > limit and window.ascending:
                end = start + limit
                before = post_ids[end]
            elif end - start > limit:
                start = end - limit
                after = post_ids[start - 1]
            item_ids.update(post_ids[start:end])
        return sorted(item_ids, reverse=not window.ascending)[:limit]

    def _query_ids(self, window: Window) -> list[int]:
        self.used_sql = True
        return sql_source.get_candidate_ids(self._reader_id, window)
