from apps.accounts.events import AccountDeleted
from apps.outbox.batch_deletion import DeletionCursor, run_deletion_steps
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import Progress
from apps.posts import counters, deletion, photos
from apps.posts.events import PostDeleted
from celeryconfig import Task


@outbox_task(Task.AGGREGATE_POST_COUNTERS)
def aggregate_counters() -> Progress:
    return Progress(repeat=counters.apply_counter_deltas())


@outbox_task(Task.DELETE_POST_REFERENCES, PostDeleted, DeletionCursor, batch_size=25)
def delete_post_references(event: PostDeleted, cursor: DeletionCursor) -> Progress:
    return run_deletion_steps(deletion.POST_DELETION_STEPS, event.post_id, cursor)


@outbox_task(Task.DELETE_ACCOUNT_POSTS, AccountDeleted, DeletionCursor)
def delete_account_posts(event: AccountDeleted, cursor: DeletionCursor) -> Progress:
    return run_deletion_steps(deletion.ACCOUNT_DELETION_STEPS, event.account_id, cursor)


@outbox_task(Task.DELETE_EXPIRED_UPLOADS)
def delete_expired_uploads() -> Progress:
    return Progress(repeat=photos.delete_photo_batch(photos.get_expired_uploads()))
