from apps.accounts import counters, deletion, fanout_mode, profiles
from apps.accounts.events import AccountDeleted, AccountUnlocked
from apps.outbox.batch_deletion import DeletionCursor, run_deletion_steps
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import Progress
from celeryconfig import Task


@outbox_task(Task.CLASSIFY_ACCOUNTS)
def classify_accounts() -> Progress:
    has_more_deltas = counters.apply_counter_deltas()
    fanout_mode.classify_accounts()
    return Progress(repeat=has_more_deltas)


@outbox_task(Task.ACCEPT_FOLLOW_REQUESTS, AccountUnlocked)
def accept_follow_requests(event: AccountUnlocked) -> Progress:
    return Progress(repeat=profiles.accept_pending_follow_requests(event.account_id))


@outbox_task(Task.DELETE_ACCOUNT_RELATIONSHIPS, AccountDeleted, DeletionCursor)
def delete_account_relationships(event: AccountDeleted, cursor: DeletionCursor) -> Progress:
    return run_deletion_steps(deletion.ACCOUNT_DELETION_STEPS, event.account_id, cursor)
