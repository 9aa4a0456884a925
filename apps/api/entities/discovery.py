from collections.abc import Sequence
from typing import Literal, TypedDict

from apps.accounts import models
from apps.api.entities.accounts import Account, serialize_accounts
from apps.api.entities.statuses import Status, StatusTag, serialize_status_tag
from apps.api.entities.values import EmptyList


class Tag(StatusTag):
    history: EmptyList
    following: bool


class Search(TypedDict):
    accounts: list[Account]
    statuses: list[Status]
    hashtags: list[Tag]


class Suggestion(TypedDict):
    source: Literal["global"]
    sources: EmptyList
    account: Account


def serialize_tag(name: str) -> Tag:
    return {**serialize_status_tag(name), "history": [], "following": False}


def serialize_suggestions(accounts: Sequence[models.Account]) -> list[Suggestion]:
    return [{"source": "global", "sources": [], "account": account} for account in serialize_accounts(accounts)]
