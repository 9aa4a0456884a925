from apps.outbox import maintenance
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import Progress
from celeryconfig import Task


@outbox_task(Task.MAINTAIN_OUTBOX)
def maintain_jobs() -> Progress:
    if maintenance.delete_finished_jobs():
        return Progress(repeat=True)
    maintenance.dead_letter_unknown_jobs()
    return Progress()
