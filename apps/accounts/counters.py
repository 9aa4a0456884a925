"""Follower, following and post counts."""

from collections.abc import Iterable
from typing import NamedTuple

from apps.core.counters import DELTA_BATCH_SIZE
from apps.core.db.statements import Statement

_SELECT_COUNTS = Statement("accounts/sql/counts.sql")
_INSERT_DELTA = Statement(
    "INSERT INTO accounts_countchange (account_id, followers_count, following_count, posts_count)"
    " VALUES (%(account_id)s::int, %(followers)s::int, %(following)s::int, %(posts)s::int)"
)
_APPLY_DELTAS = Statement(
    "core/sql/apply_counter_deltas.sql",
    table="accounts_account",
    delta_table="accounts_countchange",
    key="account_id",
    columns=["followers_count", "following_count", "posts_count"],
)


class AccountCounts(NamedTuple):
    followers: int
    following: int
    posts: int


def get_account_counts(account_ids: Iterable[int]) -> dict[int, AccountCounts]:
    """Includes the deltas that are not yet aggregated, so the counts are exact even if no worker is running."""
    return {row[0]: AccountCounts(*row[1:]) for row in _SELECT_COUNTS.fetch_all(account_ids=list(account_ids))}


def record_counter_delta(account_id: int, *, followers: int = 0, following: int = 0, posts: int = 0) -> None:
    _INSERT_DELTA.execute(account_id=account_id, followers=followers, following=following, posts=posts)


def apply_counter_deltas() -> bool:
    """Aggregates one batch of deltas into the account rows, and returns whether more may remain."""
    return _APPLY_DELTAS.fetch_value(limit=DELTA_BATCH_SIZE) == DELTA_BATCH_SIZE
