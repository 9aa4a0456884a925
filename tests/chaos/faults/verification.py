"""Checks the responses, feeds, jobs and processes after a run, and prints the results."""

import time
from typing import NamedTuple

from django.utils import timezone

from apps.feeds import audit
from apps.outbox import counters
from apps.outbox.models import Job
from apps.outbox.outcomes import MAX_ATTEMPTS
from celeryconfig import PERIODIC_TASKS, Task
from tests.chaos.faults.injector import FaultInjector
from tests.chaos.faults.tasks import JobFault
from tests.chaos.faults.traffic import NO_RESPONSE, RequestRecord, Traffic
from tests.support.polling import wait_until

MAX_RECOVERY_SECONDS = 30
MAX_SHARD_FAULT_LATENCY_SECONDS = 0.5
DEAD_LETTER_TIMEOUT_SECONDS = 300
PERIODIC_TASK_WINDOW_SECONDS = 10
# The statuses with which a request may fail during each fault.
ALLOWED_FAILURES = {
    "restart postgres": {503},
    "freeze postgres": {503},
    "kill web server": {NO_RESPONSE},
    "partition web host": {NO_RESPONSE, 503},
    "change shard count": {NO_RESPONSE},
}


class FaultResult(NamedTuple):
    started_at: float
    ended_at: float
    recovery_seconds: float


type ResultsByFault = dict[str, list[FaultResult]]


def verify_run(results: ResultsByFault, traffic: Traffic, injector: FaultInjector) -> bool:
    failures = _check_requests(results, traffic.requests)
    item_count = traffic.check_complete_feeds()
    report = audit.audit_feeds(audit.get_all_reader_ids())
    faulty_job_count = injector.malformed_job_count + len(injector.job_faults)
    wait_until(lambda: Job.objects.dead_lettered().count() >= faulty_job_count, DEAD_LETTER_TIMEOUT_SECONDS)
    stalled_task_count = _count_stalled_periodic_tasks()

    totals, fault_count = counters.get_counters(), sum(map(len, results.values()))
    print(f"\n{fault_count} faults, {len(traffic.acknowledged_posts)} posts, {len(traffic.requests)} requests.")
    print(
        f"{item_count} feed items paged; {totals['feed_inserts']} inserts; {report.compared_count} cache keys audited."
    )
    print(f"Feed reads from the cache: {totals['opens_from_cache']}; from SQL: {totals['opens_from_sql']}.")
    for fault in injector.job_faults:
        failures += _check_job_fault(fault)
    workers = injector.cluster.workers
    exit_count = sum(worker.exit_count for worker in workers)
    timeout_count = sum(worker.hard_timeout_count for worker in workers)
    crash_count = len(JobFault.CRASH.get_attempt_batches())
    print(f"{exit_count} worker exits: {timeout_count} hard timeouts and {crash_count} injected crashes.")

    error_counts = dict(traffic.error_counts) | {
        "audit differences": len(report.differences) + totals["audit_differences"],
        "valid jobs dead-lettered": Job.objects.dead_lettered().count() - faulty_job_count,
        "periodic tasks stalled": stalled_task_count,
        "unexplained worker exits": max(0, exit_count - timeout_count - crash_count),
    }
    print(error_counts)
    failures += [f"{count} {name}" for name, count in error_counts.items() if count]
    print("\n".join(["FAILED", *failures] if failures else ["Passed."]))
    return not failures


def _check_requests(results: ResultsByFault, all_requests: list[RequestRecord]) -> list[str]:
    failures = []
    fault_names = [_find_overlapping_fault(request, results) for request in all_requests]
    print("\n| Fault | Count | Requests | Failed requests | Maximum latency | Maximum recovery time |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, fault_results in sorted(results.items()):
        requests = [request for request, fault in zip(all_requests, fault_names, strict=True) if fault == name]
        failed_statuses = [request.status for request in requests if request.status not in (200, 201)]
        latency = max(request.duration_seconds for request in requests if request.status != NO_RESPONSE)
        recovery = max(result.recovery_seconds for result in fault_results)
        counts = f"{len(fault_results)} | {len(requests)} | {len(failed_statuses)}"
        print(f"| {name} | {counts} | {latency:.2f} s | {recovery:.1f} s |")
        if unexpected_statuses := set(failed_statuses) - ALLOWED_FAILURES.get(name, set()):
            failures.append(f"{name}: requests failed with the statuses {unexpected_statuses}")
        if recovery > MAX_RECOVERY_SECONDS:
            failures.append(f"{name}: recovery took {recovery:.0f} s")
        if "shard" in name and name != "change shard count" and latency > MAX_SHARD_FAULT_LATENCY_SECONDS:
            failures.append(f"{name}: a request took {latency:.2f} s")
    return failures


def _find_overlapping_fault(request: RequestRecord, results: ResultsByFault) -> str | None:
    """If `request` overlaps two faults, this prefers the one that allows its status."""
    ended_at = request.started_at + request.duration_seconds
    names = [
        name
        for name, fault_results in results.items()
        if any(request.started_at < result.ended_at and result.started_at <= ended_at for result in fault_results)
    ]
    return max(names, key=lambda name: request.status in ALLOWED_FAILURES.get(name, ()), default=None)


def _check_job_fault(fault: JobFault) -> list[str]:
    fan_outs = Job.objects.for_tasks(Task.FAN_OUT)
    first_batch, *retry_batches = fault.get_attempt_batches()
    attempt_count = 1 + len(retry_batches)
    finished_count = fan_outs.finished().filter(payload__post_id__in=first_batch).count()
    label = f"{fault.name.lower()} job"
    print(f"The {label} ran {attempt_count} times; {finished_count} of the {len(first_batch)} in its batch finished.")
    checks = {
        "was not dead-lettered": fan_outs.dead_lettered().filter(payload__author_id=fault.value).exists(),
        f"ran {attempt_count} times, not {MAX_ATTEMPTS}": attempt_count == MAX_ATTEMPTS,
        "was not batched on its first attempt": bool(first_batch),
        "was batched on a retry": not any(retry_batches),
        "prevented other jobs in its batch from finishing": finished_count == len(first_batch),
    }
    return [f"the {label} {failure}" for failure, has_passed in checks.items() if not has_passed]


def _count_stalled_periodic_tasks() -> int:
    """Considers only the tasks whose interval is shorter than PERIODIC_TASK_WINDOW_SECONDS."""
    started_at = timezone.now()
    tasks = [
        task for task, interval in PERIODIC_TASKS.items() if interval.total_seconds() < PERIODIC_TASK_WINDOW_SECONDS
    ]
    time.sleep(PERIODIC_TASK_WINDOW_SECONDS)
    return len(tasks) - Job.objects.for_tasks(*tasks).filter(due_at__gt=started_at).count()
