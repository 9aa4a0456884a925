from datetime import datetime
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import F
from django_outbox_pattern.choices import StatusChoice
from django_outbox_pattern.models import Published

from celeryconfig import TaskSpec


class JobState(models.IntegerChoices):
    PENDING = StatusChoice.SCHEDULE.value
    DEAD_LETTERED = StatusChoice.FAILED.value, "Dead-lettered"
    FINISHED = StatusChoice.SUCCEEDED.value


class JobQuerySet(models.QuerySet["Job"]):
    def for_tasks(self, *tasks: TaskSpec) -> Self:
        return self.filter(destination__in=[task.task_name for task in tasks])

    def unfinished(self) -> Self:
        return self.filter(status__lt=JobState.FINISHED)

    def pending(self) -> Self:
        return self.filter(status=JobState.PENDING)

    def dead_lettered(self) -> Self:
        return self.filter(status=JobState.DEAD_LETTERED)

    def finished(self) -> Self:
        return self.filter(status=JobState.FINISHED)

    def latest_first(self) -> Self:
        """The index order of finished jobs, and of dead-lettered jobs."""
        return self.order_by("-expires_at")


class JobManager(models.Manager["Job"]):
    def get_queryset(self) -> JobQuerySet:
        """Annotates each job with descriptive names for the columns of `Published`, for use in filters too."""
        return JobQuerySet(self.model, using=self._db).annotate(
            task_name=F("destination"),
            payload=F("body"),
            state=F("status"),
            attempts=F("retry"),
            due_at=F("added"),
            next_run_at=F("expires_at"),
        )


class Job(Published):
    """One run of a task, in one or more pages. It is a row of django-outbox-pattern's table."""

    task_name: str
    payload: Any
    state: int  # A JobState.
    attempts: int  # Started since the last successful page.
    due_at: datetime  # The start of the job's lag. Leases and failures do not change it.
    next_run_at: datetime  # When the relay next sends it. For a finished or dead-lettered job, when it ended.

    objects: ClassVar[Any] = JobManager.from_queryset(JobQuerySet)()

    class Meta:
        proxy = True

    def __str__(self) -> str:
        return self.destination

    @property
    def correlation_id(self) -> str:
        return self._get_header("correlation_id", "")

    @property
    def page(self) -> int:
        """The number of the next page to run, or of the last page if the job is finished."""
        return self._get_header("page", 1)

    @property
    def cursor(self) -> Any:
        return self._get_header("cursor", None)

    @property
    def counters(self) -> dict[str, int]:
        return self._get_header("counters", {})

    @property
    def error(self) -> str:
        """The traceback of the last failed attempt."""
        return str(self._get_header("error", ""))

    def _get_header(self, name: str, default: Any) -> Any:
        # Malformed headers may be the reason that the job was dead-lettered.
        return self.headers.get(name, default) if isinstance(self.headers, dict) else default


class CounterShard(models.Model):
    """One shard of a site-wide counter. Connections write to different shards, so they do not queue on a row lock."""

    pk = models.CompositePrimaryKey("name", "shard")
    name = models.TextField()
    shard = models.SmallIntegerField()
    value = models.BigIntegerField()
    updated_at = models.DateTimeField()

    class Meta:
        db_table = "outbox_total"

    def __str__(self) -> str:
        return f"{self.name}[{self.shard}]"
