"""Sets each account's fan-out mode, which decides whether its posts are pushed or pulled."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from apps.accounts.models import Account, AccountState, FanoutMode, ModeChange


@transaction.atomic
def classify_accounts() -> int:
    """Changes the mode of each unpinned account that has crossed the hysteresis range, and returns their number."""
    needs_pull = Q(fanout_mode=FanoutMode.PUSH, followers_count__gte=settings.PULL_AT)
    needs_push = Q(has_timeline=True, fanout_mode=FanoutMode.PULL, followers_count__lt=settings.PUSH_BELOW)
    accounts = (
        Account.objects.filter(needs_pull | needs_push, mode_pinned=False)
        # A deleted account loses its followers, which must not record a mode change after its history is deleted.
        .exclude(state=AccountState.DELETED)
        .select_for_update(no_key=True, skip_locked=True)
    )
    for account in accounts:
        _set_mode(account, _choose_mode(account), ModeChange.Cause.CLASSIFIER, None)
    return len(accounts)


@transaction.atomic
def pin_fanout_mode(account: Account, mode: FanoutMode, *, operator: Account | None = None) -> None:
    account = Account.objects.select_for_update(no_key=True).get(pk=account.pk)
    _set_mode(account, mode, ModeChange.Cause.PINNED, operator)


@transaction.atomic
def unpin_fanout_mode(account: Account, *, operator: Account | None = None) -> None:
    pinned_row = Account.objects.filter(pk=account.pk, mode_pinned=True)
    if pinned_account := pinned_row.select_for_update(no_key=True).first():
        _set_mode(pinned_account, _choose_mode(pinned_account), ModeChange.Cause.UNPINNED, operator)


def _choose_mode(account: Account) -> str:
    if account.followers_count >= settings.PULL_AT:
        return FanoutMode.PULL
    if account.followers_count < settings.PUSH_BELOW:
        return FanoutMode.PUSH
    return account.fanout_mode


def _set_mode(account: Account, mode: str, cause: ModeChange.Cause, operator: Account | None) -> None:
    account.fanout_mode = mode
    account.mode_pinned = cause == ModeChange.Cause.PINNED
    account.has_timeline |= mode == FanoutMode.PULL
    account.save(update_fields=["fanout_mode", "mode_pinned", "has_timeline"])
    ModeChange.objects.create(
        account=account, mode=mode, cause=cause, followers_count=account.followers_count, operator=operator
    )
