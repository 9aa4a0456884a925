"""Account search and follow suggestions."""

from apps.accounts import queries
from apps.accounts.models import Account
from apps.core import text_validation
from apps.core.db.statements import Statement

MAX_QUERY_LENGTH = 200
MAX_RESULTS = 200

_SEARCH = Statement("accounts/sql/search_accounts.sql", max_results=MAX_RESULTS)
_SUGGESTIONS = Statement("accounts/sql/suggestions.sql")


def search_accounts(viewer: Account | None, query: str, limit: int = 20, offset: int = 0) -> list[Account]:
    """Ranks an exact username match first, then the accounts that `viewer` follows, then by follower count."""
    name = text_validation.clean_text(query, label="The search", max_length=MAX_QUERY_LENGTH)
    name = queries.parse_local_username(name) or name
    if not name or offset >= MAX_RESULTS:
        return []
    account_ids = _SEARCH.fetch_column(viewer_id=viewer.pk if viewer else 0, name=name)
    return _load_accounts_in_order(account_ids[offset : offset + limit])


def suggest_accounts(viewer: Account | None, limit: int) -> list[Account]:
    """Returns second-degree followees of `viewer`, then the accounts with the most followers."""
    account_ids = _SUGGESTIONS.fetch_column(viewer_id=viewer.pk if viewer else 0, limit=limit)
    return _load_accounts_in_order(list(dict.fromkeys(account_ids))[:limit])


def _load_accounts_in_order(account_ids: list[int]) -> list[Account]:
    accounts = Account.objects.in_bulk(account_ids)
    return [accounts[account_id] for account_id in account_ids]
