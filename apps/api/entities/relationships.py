from collections.abc import Sequence
from typing import TypedDict

from apps.accounts import models
from apps.accounts.relationships import queries
from apps.api.entities.accounts import Account, serialize_accounts
from apps.api.entities.values import Id, Timestamp, format_timestamp


class Relationship(TypedDict):
    id: Id
    following: bool
    showing_reblogs: bool
    notifying: bool
    languages: None
    followed_by: bool
    blocking: bool
    blocked_by: bool
    muting: bool
    muting_notifications: bool
    requested: bool
    requested_by: bool
    domain_blocking: bool
    endorsed: bool
    note: str


class MutedAccount(Account):
    mute_expires_at: Timestamp | None


def serialize_muted_accounts(viewer: models.Account, accounts: Sequence[models.Account]) -> list[MutedAccount]:
    mutes = queries.get_active_mutes(viewer).filter(target__in=accounts).values_list("target", "expires_at")
    expiry_by_id = {str(target_id): format_timestamp(expires_at) for target_id, expires_at in mutes if expires_at}
    return [{**account, "mute_expires_at": expiry_by_id.get(account["id"])} for account in serialize_accounts(accounts)]


def serialize_relationships(viewer: models.Account, account_ids: Sequence[int]) -> list[Relationship]:
    relationships = queries.get_relationships(viewer, account_ids)
    return [_serialize_relationship(relationships[account_id]) for account_id in account_ids]


def _serialize_relationship(relationship: queries.Relationship) -> Relationship:
    return {
        "id": str(relationship.id),
        "following": relationship.following,
        "showing_reblogs": relationship.showing_reposts,
        "notifying": relationship.notifying,
        "languages": None,
        "followed_by": relationship.followed_by,
        "blocking": relationship.blocking,
        "blocked_by": relationship.blocked_by,
        "muting": relationship.muting,
        "muting_notifications": relationship.muting_notifications,
        "requested": relationship.requested,
        "requested_by": relationship.requested_by,
        "domain_blocking": False,
        "endorsed": False,
        "note": "",
    }
