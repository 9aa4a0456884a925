"""The generated graph: the id range of each group of accounts, and the code that loads it."""

import time
from dataclasses import dataclass
from pathlib import Path

import jinja2
import psycopg

from apps.posts import snowflake_ids

CELEBRITIES = range(1, 21)
# The accounts that post most. READERS follow them.
FREQUENT_AUTHORS = range(2001, 22_001)
# By the number of accounts that each follows, including CELEBRITIES.
READERS = {50: range(101, 301), 300: range(301, 501), 5000: range(501, 551)}
SMALL_FOLLOWER_COUNT = 350

_SECONDARY_INDEXES = """
    SELECT indexname, indexdef FROM pg_indexes
    WHERE tablename IN ('accounts_account', 'accounts_follow', 'posts_post')
        AND indexname NOT IN (SELECT conname FROM pg_constraint)
"""


@dataclass(frozen=True)
class Graph:
    population: range  # The accounts that follow and post at random. It starts with FREQUENT_AUTHORS.
    active_accounts: range  # Those with a cached feed. They include every follower of the large and small authors.
    post_count: int
    day_count: int = 30
    large_authors: range = range(21, 31)
    small_authors: range = range(1001, 2001)

    @property
    def large_follower_count(self) -> int:
        return len(self.active_accounts) * 99 // 100


FULL_GRAPH = Graph(range(2001, 1_002_001), range(2010, 1_002_001, 10), post_count=3_000_000)
SMOKE_GRAPH = Graph(range(2001, 22_001), range(2010, 22_001, 10), post_count=60_000, small_authors=range(1001, 1021))
# FULL_GRAPH's active account count and posts per day, without its inactive accounts and older posts.
RELEASE_GRAPH = Graph(
    range(2001, 102_001),
    range(2001, 102_001),
    post_count=400_000,
    day_count=4,
    large_authors=range(21, 22),
    small_authors=range(1001, 1002),
)


def load_graph(graph: Graph, database_url: str) -> None:
    """Uses no models, so it also loads the schema of the previous release. Accounts are left unclassified."""
    first_post_id = snowflake_ids.get_min_id_for_age(graph.day_count * 86_400)
    script = jinja2.Template((Path(__file__).parent / "sql" / "generate.sql").read_text()).render(
        graph=graph,
        celebrities=CELEBRITIES,
        frequent_authors=FREQUENT_AUTHORS,
        readers=READERS,
        small_follower_count=SMALL_FOLLOWER_COUNT,
        power_law_follow_count=len(graph.population) * 9 // 2,
        first_post_id=first_post_id,
        post_id_step=(snowflake_ids.get_min_id_for_age(0) - first_post_id) // graph.post_count,
    )
    started_at = time.monotonic()
    with psycopg.connect(database_url, autocommit=True) as connection:
        with connection.transaction():
            connection.execute("SET LOCAL work_mem = '512MB'; SET LOCAL maintenance_work_mem = '1GB'")
            # Skips the foreign key check of each row.
            connection.execute("SET LOCAL session_replication_role = replica")
            indexes: dict[str, str] = dict(connection.execute(_SECONDARY_INDEXES).fetchall())
            connection.execute(f"DROP INDEX {', '.join(indexes)}")
            connection.execute(script)
            connection.execute(";".join(indexes.values()))
        connection.execute("VACUUM ANALYZE")
    print(f"Generated the graph in {time.monotonic() - started_at:.0f} s.", flush=True)
