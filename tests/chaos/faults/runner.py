"""Injects a sequence of faults, and measures the time that fan-out takes to recover from each."""

import random
import time
from collections import defaultdict
from functools import partial

from django.core.management import call_command
from django.utils import timezone

from apps.feeds.cache.shards import ShardUnavailableError
from apps.outbox.models import Job
from celeryconfig import Task
from tests.chaos.faults.cluster import Cluster
from tests.chaos.faults.injector import Fault, FaultInjector
from tests.chaos.faults.traffic import Traffic, warm_all_feeds
from tests.chaos.faults.verification import FaultResult, verify_run
from tests.support.polling import wait_until

RECOVERY_TIMEOUT_SECONDS = 300


def run_faults(cluster: Cluster, *, fault_count: int, seed: int, name_filter: str) -> bool:
    """Returns whether every check passed."""
    call_command("migrate", verbosity=0)
    traffic = Traffic(cluster.web_servers, seed)
    traffic.create_accounts()
    cluster.start_site()
    injector = FaultInjector(cluster, traffic, seed)
    traffic.start()
    results = defaultdict(list)
    for number, (name, fault) in enumerate(_plan_faults(injector, fault_count, seed, name_filter), start=1):
        result = _inject_fault(fault, cluster)
        results[name].append(result)
        print(f"{number:4}  {name}: recovered after {result.recovery_seconds:.1f} s", flush=True)
        if "shard" in name and number % 3 == 0:
            wait_until(_try_warm_feeds)
    traffic.stop()
    return verify_run(results, traffic, injector)


def _plan_faults(injector: FaultInjector, fault_count: int, seed: int, name_filter: str) -> list[tuple[str, Fault]]:
    def select_faults(faults: list[Fault]) -> list[tuple[str, Fault]]:
        named_faults = [(fault.__name__.replace("_", " "), fault) for fault in faults]
        return [(name, fault) for name, fault in named_faults if name_filter in name]

    plan = (select_faults(injector.get_repeatable_faults()) * fault_count)[:fault_count]
    random.Random(seed).shuffle(plan)
    if not name_filter:
        first_count, second_count = (2, 3) if injector.cluster.hosts else (3, 2)
        for index, shard_count in ((fault_count * 2 // 3, second_count), (fault_count // 3, first_count)):
            plan.insert(index, ("change shard count", partial(injector.change_shard_count, shard_count)))
    # These come last: their retries overlap the verification, and no other fault alters their attempt counts.
    return plan + select_faults([injector.enqueue_crashing_job, injector.enqueue_hanging_job])


def _inject_fault(fault: Fault, cluster: Cluster) -> FaultResult:
    started_at = time.monotonic()
    fault()
    restored_at = time.monotonic()
    # The filter on `author_id` excludes malformed jobs and those with a `JobFault`.
    delayed_jobs = Job.objects.for_tasks(Task.FAN_OUT, Task.FAN_OUT_LARGE).filter(
        payload__author_id__gt=0, due_at__lte=timezone.now()
    )
    wait_until(lambda: not delayed_jobs.pending().exists(), RECOVERY_TIMEOUT_SECONDS)
    recovery_seconds = time.monotonic() - restored_at
    time.sleep(0.5)
    if exited_names := [process.name for process in (*cluster.web_servers, cluster.beat) if process.pid is None]:
        raise RuntimeError(f"These processes exited during the fault: {exited_names}.")
    return FaultResult(started_at, time.monotonic(), recovery_seconds)


def _try_warm_feeds() -> bool:
    """Restores the cached feeds that a fault deleted, so that later chains have feeds to write to."""
    try:
        warm_all_feeds()
    except ShardUnavailableError:
        return False
    return True
