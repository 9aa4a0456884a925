"""Reads home feeds and timelines from Postgres, without the cache."""

from collections.abc import Iterable

from apps.core.db.statements import Statement
from apps.core.pagination import Window

_DEFINITION = Statement("feeds/sql/definition.sql")
_CANDIDATES = {ascending: Statement("feeds/sql/candidates.sql", ascending=ascending) for ascending in (False, True)}
_NEWEST_POST_IDS = Statement(
    "SELECT id FROM posts_post WHERE author_id = %(author_id)s::int AND NOT deleted"
    " ORDER BY id DESC LIMIT %(limit)s::int"
)


def get_home_ids(reader_id: int, *, after: int = 0, excluded_ids: Iterable[int] = ()) -> list[int]:
    """Returns the whole feed from its SQL definition, newest first. This is exact but slow."""
    return _DEFINITION.fetch_column(reader_id=reader_id, after=after, excluded_ids=list(excluded_ids))


def get_candidate_ids(reader_id: int, window: Window) -> list[int]:
    """Returns ids of posts by the reader and the accounts that they follow, without applying the home rule."""
    return _CANDIDATES[window.ascending].fetch_value(
        reader_id=reader_id, before=window.before, after=window.after, limit=window.limit
    )


def get_newest_post_ids(author_id: int, limit: int) -> list[int]:
    return _NEWEST_POST_IDS.fetch_column(author_id=author_id, limit=limit)
