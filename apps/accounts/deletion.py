"""Account deletion. Access and the profile are removed immediately; jobs delete the related rows in batches."""

from django.contrib.auth.hashers import make_password
from django.db import transaction

from apps.accounts import state
from apps.accounts.events import AccountDeleted
from apps.accounts.models import (
    Account,
    AccountState,
    FanoutMode,
    FollowRequest,
    ImportRow,
    ModeChange,
    RelationshipImport,
    Restriction,
)
from apps.media import storage
from apps.outbox.batch_deletion import DeletionStep, create_queryset_step, create_sql_step
from apps.outbox.producer import emit

PERSONAL_FIELDS = ["email", "display_name", "bio", "avatar", "time_zone"]

ACCOUNT_DELETION_STEPS: dict[str, DeletionStep] = {
    "following": create_sql_step(
        "accounts/relationships/sql/delete_follows.sql", owner="follower_id", key="followee_id"
    ),
    "followers": create_sql_step(
        "accounts/relationships/sql/delete_follows.sql", owner="followee_id", key="follower_id"
    ),
    "incoming_requests": create_sql_step(
        "outbox/sql/delete_batch.sql", table="accounts_followrequest", owner="followee_id", key="id"
    ),
    "outgoing_requests": create_queryset_step(lambda account_id: FollowRequest.objects.filter(follower_id=account_id)),
    "own_restrictions": create_queryset_step(lambda account_id: Restriction.objects.filter(owner_id=account_id)),
    "targeting_restrictions": create_queryset_step(lambda account_id: Restriction.objects.filter(target_id=account_id)),
    "import_rows": create_queryset_step(
        lambda account_id: ImportRow.objects.filter(relationship_import__owner_id=account_id)
    ),
    "imports": create_queryset_step(lambda account_id: RelationshipImport.objects.filter(owner_id=account_id)),
    "mode_changes": create_queryset_step(lambda account_id: ModeChange.objects.filter(account_id=account_id)),
}


@transaction.atomic
def delete_account(account: Account) -> bool:
    """Irreversible. Returns False if `account` was already deleted."""
    state.lock_account_exclusive(account)
    account_row = Account.objects.filter(pk=account.pk).exclude(state=AccountState.DELETED)
    previous = account_row.select_for_update(no_key=True).first()
    if previous is None:
        return False
    account_row.update(
        state=AccountState.DELETED,
        password=make_password(None),
        is_staff=False,
        is_superuser=False,
        fanout_mode=FanoutMode.PUSH,
        mode_pinned=False,
        last_login=None,
        last_active_at=None,
        **dict.fromkeys(PERSONAL_FIELDS, ""),
    )
    account.groups.clear()
    account.user_permissions.clear()
    storage.schedule_file_deletion([previous.avatar.name])
    emit(AccountDeleted(account_id=account.pk))
    account.refresh_from_db()
    return True
