"""The CPU and memory that an idle site uses, and the disk space of the graph."""

import contextlib
import time
from collections.abc import Callable, Iterator

import psutil

from apps.accounts.models import Account, Follow
from apps.core.db.statements import Statement
from apps.posts.models import Post
from benchmarks.harness import Harness, wait_until_idle
from benchmarks.results import Table

SAMPLE_SECONDS = 60

_TABLE_SIZE = Statement("SELECT pg_total_relation_size(%(table)s::text)")


def run_scenario(harness: Harness) -> Iterator[Table]:
    launcher, seconds = psutil.Process(harness.site.pid), harness.scale_count(SAMPLE_SECONDS)
    wait_until_idle()
    time.sleep(5)
    initial_cpu_seconds = _sum_over_processes(launcher, _get_cpu_seconds)
    time.sleep(seconds)
    cpu_utilization = (_sum_over_processes(launcher, _get_cpu_seconds) - initial_cpu_seconds) / seconds
    memory_bytes = _sum_over_processes(launcher, lambda process: process.memory_full_info().pss)
    table = Table("idle", ["Idle, all processes", "Measured"])
    table.add_row("CPU", f"{cpu_utilization:.1%} of a core")
    table.add_row("Memory (proportional set size)", f"{memory_bytes / 1e6:,.0f} MB")
    yield table

    table = Table("disk", ["Table, with its indexes", "Rows", "Bytes a row"])
    for model in (Account, Follow, Post):
        row_count, byte_count = model.objects.count(), _TABLE_SIZE.fetch_value(table=model._meta.db_table)
        table.add_row(f"{model.__name__}s", f"{row_count:,}", f"{byte_count / row_count:,.0f}")
    yield table


def _get_cpu_seconds(process: psutil.Process) -> float:
    """Includes children that have exited."""
    return sum(process.cpu_times()[:4])


def _sum_over_processes(root: psutil.Process, get_value: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += get_value(process)
    return total
