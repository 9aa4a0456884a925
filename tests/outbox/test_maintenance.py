from datetime import timedelta

from apps.outbox import maintenance
from apps.outbox.models import Job, JobState
from celeryconfig import Task
from tests.outbox.sample_task import SAMPLE_TASK, enqueue_samples
from tests.support.outbox import (
    create_raw_job,
    drain_outbox,
    run_periodic_task,
    shift_next_run,
)


def test_only_old_finished_jobs_are_deleted(register):
    register(lambda payload: None)
    enqueue_samples(1, 2)
    drain_outbox()
    enqueue_samples(3)
    shift_next_run(Job.objects.exclude(payload__number=2), -timedelta(days=400))
    run_periodic_task(Task.MAINTAIN_OUTBOX)

    assert sorted((job.payload["number"], job.state) for job in Job.objects.for_tasks(SAMPLE_TASK)) == [
        (2, JobState.FINISHED),
        (3, JobState.PENDING),
    ]


def test_a_job_for_an_unknown_task_is_dead_lettered_after_a_grace_period(db):
    job = create_raw_job("feeds.removed", {})
    run_periodic_task(Task.MAINTAIN_OUTBOX)
    assert not Job.objects.dead_lettered().exists()

    shift_next_run(Job.objects.filter(pk=job.pk), -maintenance.UNKNOWN_TASK_GRACE)
    run_periodic_task(Task.MAINTAIN_OUTBOX)
    assert Job.objects.dead_lettered().get().error == maintenance.UNKNOWN_TASK_ERROR
