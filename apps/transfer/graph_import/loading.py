"""Loads a follower graph in bulk. Postgres does the work, so memory does not grow with the graph."""

from collections.abc import Callable, Iterable
from itertools import batched
from typing import NamedTuple

from django.db import connection, transaction

from apps.accounts import counters, fanout_mode
from apps.core.db.statements import render_sql

COPY_BATCH_SIZE = 10_000


class GraphImportResult(NamedTuple):
    account_count: int
    follow_count: int
    duplicate_count: int  # Pairs that occur earlier in the file or already exist.
    self_follow_count: int
    blocked_count: int
    deleted_count: int


def import_graph(
    pairs: Iterable[tuple[str, str]], *, on_step: Callable[[str], object] = lambda step: None
) -> GraphImportResult:
    """Atomically adds (follower, followee) `pairs` of valid usernames, with no notifications or follow requests."""
    # The classifier reads only the aggregated counters.
    while counters.apply_counter_deltas():
        pass
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_render_script("begin"))
        rows = (f"{follower}\t{followee}\n" for follower, followee in pairs)
        with cursor.copy("COPY graph_pair (follower, followee) FROM STDIN") as copy:
            for batch in batched(rows, COPY_BATCH_SIZE, strict=False):
                copy.write("".join(batch))
        for step in ("accounts", "follows", "counts"):
            on_step(step)
            cursor.execute(_render_script(step))
        fanout_mode.classify_accounts()
        cursor.execute(_render_script("summary"))
        result = GraphImportResult(*cursor.fetchone())
        cursor.execute("DROP TABLE graph_pair, graph_name, graph_new_account, graph_edge, graph_added, graph_blocked")
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE accounts_account, accounts_follow")
    return result


def _render_script(name: str) -> str:
    return render_sql(f"transfer/graph_import/sql/{name}.sql")
