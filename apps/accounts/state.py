"""Account state transitions and locks. Every read checks the state, so a transition applies to the next request."""

from typing import NamedTuple

from apps.accounts.models import Account, AccountState
from apps.core.db.statements import Statement

_LOCK_SHARED = Statement("SELECT pg_advisory_xact_lock_shared(-1, id) FROM unnest(%(account_ids)s::int[]) AS id")
_LOCK_EXCLUSIVE = Statement("SELECT pg_advisory_xact_lock(-1, %(account_id)s::int)")
_SELECT_STATUSES = Statement(
    "SELECT id, state = 'active', locked FROM accounts_account"
    " WHERE id = ANY (%(account_ids)s::int[]) AND state <> 'deleted'"
)


class AccountStatus(NamedTuple):
    is_active: bool
    locked: bool


def suspend_account(account: Account) -> bool:
    return _change_state(account, AccountState.SUSPENDED, allowed_from=[AccountState.ACTIVE, AccountState.PENDING])


def restore_account(account: Account) -> bool:
    return _change_state(account, AccountState.ACTIVE, allowed_from=[AccountState.SUSPENDED])


def approve_account(account: Account) -> bool:
    return _change_state(account, AccountState.ACTIVE, allowed_from=[AccountState.PENDING])


def lock_accounts_shared(*accounts: Account) -> dict[int, AccountStatus]:
    """Prevents `accounts` from being deleted or unlocked until the transaction ends.

    Without the lock, the caller could commit a row after the job that should have deleted or accepted it has run.
    Raises Account.DoesNotExist if one of the accounts is already deleted.
    """
    account_ids = sorted({account.pk for account in accounts})
    _LOCK_SHARED.execute(account_ids=account_ids)
    statuses = {row[0]: AccountStatus(*row[1:]) for row in _SELECT_STATUSES.fetch_all(account_ids=account_ids)}
    if len(statuses) < len(account_ids):
        raise Account.DoesNotExist
    return statuses


def lock_account_exclusive(account: Account) -> None:
    """Waits for the holders of the shared lock, and blocks new ones until the transaction ends."""
    _LOCK_EXCLUSIVE.execute(account_id=account.pk)


def _change_state(account: Account, state: AccountState, *, allowed_from: list[AccountState]) -> bool:
    updated_count = Account.objects.filter(pk=account.pk, state__in=allowed_from).update(state=state)
    if updated_count:
        account.state = state
    return bool(updated_count)
