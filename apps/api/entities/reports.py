from typing import Annotated, TypedDict

from apps.accounts import models as account_models
from apps.api.entities.accounts import Account, serialize_account
from apps.api.entities.values import Id, SchemaKeywords, Timestamp, format_timestamp
from apps.posts import models


class Report(TypedDict):
    id: Id
    action_taken: bool
    action_taken_at: None
    category: Annotated[str, SchemaKeywords(enum=models.Report.Category.values)]
    comment: str
    forwarded: bool
    created_at: Timestamp
    status_ids: list[Id]
    rule_ids: None
    target_account: Account


def serialize_report(report: models.Report, target: account_models.Account) -> Report:
    return {
        "id": str(report.pk),
        "action_taken": False,
        "action_taken_at": None,
        "category": report.category,
        "comment": report.comment,
        "forwarded": False,
        "created_at": format_timestamp(report.created_at),
        "status_ids": [str(post_id) for post_id in report.post_ids],
        "rule_ids": None,
        "target_account": serialize_account(target),
    }
