"""Fan-out statistics, computed from outbox jobs. They cover at most FINISHED_JOB_RETENTION."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from apps.accounts.models import Account, FanoutMode
from apps.core.db.records import RecordStatement
from apps.core.db.statements import Statement
from apps.outbox.maintenance import FINISHED_JOB_RETENTION
from apps.posts import snowflake_ids
from celeryconfig import Task

TASK_NAMES = [Task.FAN_OUT.task_name, Task.FAN_OUT_LARGE.task_name]
LAG_TARGET_SECONDS = {"push": 5, "pull": 2}
LAG_WINDOW = timedelta(minutes=1)
# Bounds each query's cost. On a busy site the statistics cover a shorter period instead.
MAX_SCANNED_JOBS = 5000
MAX_RESULTS = 8


@dataclass(frozen=True)
class Lag:
    """The time from the timestamp in a post's id to the end of its fan-out."""

    post_count: int = 0
    p50_seconds: float | None = None
    p99_seconds: float | None = None


class FanOut(NamedTuple):
    """A row of the `fan_out_columns` SQL macro."""

    post_id: int
    author_id: int
    is_finished: bool
    is_dead_lettered: bool
    mode: str
    write_count: int
    skipped_count: int
    lag_seconds: float

    @property
    def posted_at(self) -> datetime:
        return snowflake_ids.get_datetime(self.post_id)

    @property
    def state_label(self) -> str:
        if self.is_finished:
            return "Written to timeline" if self.mode == FanoutMode.PULL else "Pushed"
        if self.is_dead_lettered:
            return "Dead-lettered"
        return "In progress" if self.write_count or self.skipped_count else "Pending"


class AuthorWrites(NamedTuple):
    author: Account
    post_count: int
    write_count: int


_ID_FORMAT = {"epoch_ms": snowflake_ids.EPOCH_MS, "sequence_bits": snowflake_ids.SEQUENCE_BITS}
_LAG = Statement("ops/monitoring/sql/lag.sql", **_ID_FORMAT)
_TOP_AUTHORS = Statement("ops/monitoring/sql/top_authors.sql", **_ID_FORMAT)
_IN_PROGRESS = RecordStatement("ops/monitoring/sql/in_progress.sql", FanOut, **_ID_FORMAT)
_BY_AUTHOR = RecordStatement("ops/monitoring/sql/by_author.sql", FanOut, **_ID_FORMAT)


def get_lag_by_mode() -> dict[str, Lag]:
    rows = _LAG.fetch_all(window=LAG_WINDOW, max_jobs=MAX_SCANNED_JOBS)
    lag_by_mode = {mode: Lag(post_count, round(p50, 3), round(p99, 3)) for mode, post_count, (p50, p99) in rows}
    return {mode: lag_by_mode.get(mode, Lag()) for mode in FanoutMode.values}


def get_unfinished_fan_outs() -> list[tuple[Account | None, FanOut]]:
    fan_outs = _IN_PROGRESS.fetch_records(max_jobs=MAX_RESULTS)
    authors = Account.objects.in_bulk({fan_out.author_id for fan_out in fan_outs})
    return [(authors.get(fan_out.author_id), fan_out) for fan_out in fan_outs]


def get_author_fan_outs(author: Account) -> list[FanOut]:
    min_post_id = snowflake_ids.get_min_id_for_age(FINISHED_JOB_RETENTION.total_seconds())
    return _BY_AUTHOR.fetch_records(
        author_id=author.pk, min_post_id=min_post_id, max_jobs=MAX_SCANNED_JOBS, limit=MAX_RESULTS
    )


def get_top_authors() -> list[AuthorWrites]:
    """The authors whose finished fan-outs made the most writes."""
    rows = _TOP_AUTHORS.fetch_all(window=FINISHED_JOB_RETENTION, max_jobs=MAX_SCANNED_JOBS, limit=MAX_RESULTS)
    authors = Account.objects.in_bulk([author_id for author_id, *_ in rows])
    return [AuthorWrites(authors[author_id], *counts) for author_id, *counts in rows if author_id in authors]
