import json
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.http import HttpRequest
from django.utils.formats import localize
from django.utils.html import format_html

from apps.ops.admin.actions import ActionAdmin, bulk_action
from apps.ops.admin.filters import Condition, create_choice_filter
from apps.ops.templatetags.ops import error_line
from apps.outbox import maintenance
from apps.outbox.models import Job, JobQuerySet, JobState

STATE_CONDITIONS: dict[str, Condition] = {
    "Unfinished": JobQuerySet.unfinished,
    "Dead-lettered": JobQuerySet.dead_lettered,
    "Finished": JobQuerySet.finished,
}


@admin.register(Job)
class JobAdmin(ActionAdmin):
    list_display = ["task", "payload", "state", "due_at", "page", "attempts", "result"]
    list_filter = [create_choice_filter("state", STATE_CONDITIONS, with_all=False)]
    fields = [
        *("task", "payload", "state", "due_at", "page", "attempts", "counters"),
        *("cursor", "correlation_id", "traceback"),
    ]
    actions = ["retry_jobs"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        """`IndexOrderedChangeList` would drop the second column of the ordering."""
        return ChangeList

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        """The order of the selected state's partial index."""
        has_ended = request.GET.get("state") in ("dead-lettered", "finished")
        return ["-next_run_at"] if has_ended else ["task_name", "next_run_at"]

    def get_change_form_context(self, request: HttpRequest, job: Job) -> dict[str, Any]:
        return {"title": job.task_name}

    def task(self, job: Job) -> str:
        return job.task_name

    def payload(self, job: Job) -> str:
        return json.dumps(job.payload)

    def state(self, job: Job) -> str:
        return JobState(job.state).label

    def due_at(self, job: Job) -> str:
        return localize(job.due_at)

    def attempts(self, job: Job) -> int:
        return job.attempts

    def counters(self, job: Job) -> str:
        return json.dumps(job.counters) if job.counters else self.get_empty_value_display()

    def cursor(self, job: Job) -> str:
        return self.get_empty_value_display() if job.cursor is None else json.dumps(job.cursor)

    @admin.display(description="error or counters")
    def result(self, job: Job) -> str:
        return error_line(job) or self.counters(job)

    @admin.display(description="last error")
    def traceback(self, job: Job) -> str:
        return format_html("<pre>{}</pre>", job.error)

    @bulk_action("Retry", applies_to=lambda job: job.state == JobState.DEAD_LETTERED)
    def retry_jobs(self, request: HttpRequest, jobs: JobQuerySet) -> None:
        messages.success(request, f"Dead-lettered jobs requeued: {maintenance.retry_jobs(jobs):,}.")
