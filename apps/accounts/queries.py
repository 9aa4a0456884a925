"""Looks up accounts, and formats and parses their addresses."""

import re
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import QuerySet

from apps.accounts.models import USERNAME_PATTERN, Account, AccountState
from apps.core.db.statements import Statement

ACCOUNT_COLUMNS = [field.attname for field in Account._meta.concrete_fields]
_SELECT_BY_ID = Statement(
    f"SELECT {', '.join(ACCOUNT_COLUMNS)} FROM accounts_account WHERE id = %(id)s::bigint AND state = 'active'"
)


def get_active_accounts() -> QuerySet[Account]:
    return Account.objects.filter(state=AccountState.ACTIVE)


def get_account_by_id(account_id: int) -> Account:
    """Raises Account.DoesNotExist unless the account is active."""
    row = _SELECT_BY_ID.fetch_one(id=account_id) if 0 < account_id < 2**31 else None
    if row is None:
        raise Account.DoesNotExist
    return Account.from_db("default", ACCOUNT_COLUMNS, row)


def get_account_by_username(username: str) -> Account:
    """Raises Account.DoesNotExist unless the account is active."""
    if not re.fullmatch(USERNAME_PATTERN, username):
        raise Account.DoesNotExist
    return get_active_accounts().get(username__iexact=username)


def format_address(username: str) -> str:
    return f"{username}@{urlsplit(settings.SITE_URL).netloc}"


def parse_local_username(address: str) -> str | None:
    """Returns the username in `ann`, `@ann` or `ann@this.site`, or None if `address` is on another server."""
    username, separator, host = address.removeprefix("@").partition("@")
    is_local = not separator or host.lower() in (settings.SITE_HOST, urlsplit(settings.SITE_URL).netloc)
    return username if is_local else None
