from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypedDict

from apps.accounts import counters, models
from apps.api import links
from apps.api.entities.values import EmptyList, Id, Timestamp, Url, format_timestamp, make_links_absolute
from apps.posts import markup
from apps.posts.hydration import AccountSummary

# As on Mastodon, the count stops at one page of requests.
MAX_FOLLOW_REQUEST_COUNT = 40


class Account(TypedDict):
    id: Id
    username: str
    acct: str
    url: Url
    uri: Url
    display_name: str
    note: str
    avatar: Url
    avatar_static: Url
    header: Url
    header_static: Url
    locked: bool
    bot: bool
    group: bool
    discoverable: bool
    indexable: bool
    hide_collections: bool
    created_at: Timestamp
    last_status_at: None
    statuses_count: int
    followers_count: int
    following_count: int
    fields: EmptyList
    emojis: EmptyList
    roles: EmptyList


class Source(TypedDict):
    note: str
    fields: EmptyList
    privacy: Literal["public"]
    sensitive: bool
    language: str
    follow_requests_count: int


class Role(TypedDict):
    id: str
    name: str
    color: str
    permissions: str
    highlighted: bool


class CredentialAccount(Account):
    source: Source
    role: Role


# The cache key contains every input of the result, so it cannot be stale. Callers must not mutate the result.
@lru_cache(maxsize=2048)
def serialize_account_summary(summary: AccountSummary) -> Account:
    url = links.PROFILE.build_url(summary.username)
    avatar_url, header_url = links.build_avatar_url(summary.avatar), links.build_blank_header_url()
    return {
        "id": str(summary.id),
        "username": summary.username,
        "acct": summary.username,
        "url": url,
        "uri": url,
        "display_name": summary.display_name,
        "note": make_links_absolute(markup.render_markup(summary.bio, {}).html) if summary.bio else "",
        "avatar": avatar_url,
        "avatar_static": avatar_url,
        "header": header_url,
        "header_static": header_url,
        "locked": summary.locked,
        "bot": False,
        "group": False,
        "discoverable": True,
        "indexable": True,
        "hide_collections": False,
        "created_at": format_timestamp(summary.date_joined),
        "last_status_at": None,
        "statuses_count": summary.posts_count,
        "followers_count": summary.followers_count,
        "following_count": summary.following_count,
        "fields": [],
        "emojis": [],
        "roles": [],
    }


def serialize_accounts(accounts: Sequence[models.Account]) -> list[Account]:
    """Reads the exact counters of all the accounts in one query."""
    counts_by_id = counters.get_account_counts(account.pk for account in accounts) if accounts else {}
    return [
        serialize_account_summary(
            AccountSummary(
                account.pk,
                account.username,
                account.display_name,
                account.avatar.name or "",
                account.bio,
                account.locked,
                account.date_joined,
                *counts_by_id[account.pk],
            )
        )
        for account in accounts
    ]


def serialize_account(account: models.Account) -> Account:
    return serialize_accounts([account])[0]


def serialize_credential_account(account: models.Account) -> CredentialAccount:
    follow_requests = account.requests_in.filter(follower__state=models.AccountState.ACTIVE)
    return {
        **serialize_account(account),
        "source": {
            "note": account.bio,
            "fields": [],
            "privacy": "public",
            "sensitive": False,
            "language": "",
            "follow_requests_count": follow_requests[:MAX_FOLLOW_REQUEST_COUNT].count(),
        },
        "role": {"id": "-99", "name": "", "color": "", "permissions": "0", "highlighted": False},
    }
