"""The sorted-set baseline's fan-out, on the same outbox, queues, workers, batch sizes and page size as Feedsite's."""

from django.conf import settings

import celeryconfig
from apps.accounts.models import Follow
from apps.feeds import tasks as feed_tasks
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import KeysetCursor, Payload, Progress, continue_after
from benchmarks.baselines import store
from celeryconfig import Task, TaskSpec


class BaselinePost(Payload, frozen=True):
    post_id: int
    author_id: int


def fan_out_page(post: BaselinePost, cursor: KeysetCursor) -> Progress:
    page_size = settings.FANOUT_PAGE_SIZE
    follows = Follow.objects.filter(followee_id=post.author_id, follower_id__gt=cursor.after_id).order_by("follower_id")
    page = list(follows.values_list("follower_id", flat=True)[:page_size])
    insert_count = store.push_post(post.post_id, page if cursor.after_id else [post.author_id, *page])
    return continue_after(page[-1] if len(page) == page_size else None, {"baseline_inserts": insert_count})


def register_baseline(task: Task, batch_size: int) -> TaskSpec:
    baseline = TaskSpec(task.task_name.replace("feeds.", "baseline."), task.queue, task.timeout_seconds)
    celeryconfig.task_routes[baseline.task_name] = celeryconfig.task_routes[task.task_name]
    outbox_task(baseline, BaselinePost, KeysetCursor, batch_size=batch_size)(fan_out_page)
    return baseline


FAN_OUT = register_baseline(Task.FAN_OUT, feed_tasks.BATCH_SIZE)
FAN_OUT_LARGE = register_baseline(Task.FAN_OUT_LARGE, feed_tasks.LARGE_BATCH_SIZE)
