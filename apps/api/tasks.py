from django.db.models import QuerySet
from django.db.models.functions import Now
from oauth2_provider.models import Grant

from apps.accounts.events import AccountDeleted
from apps.api import tokens
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import Progress
from celeryconfig import Task

DELETE_BATCH_SIZE = 500


@outbox_task(Task.DELETE_ACCOUNT_TOKENS, AccountDeleted)
def delete_account_tokens(event: AccountDeleted) -> Progress:
    """The tokens already stopped working when the account's state changed."""
    return _delete_batch(*tokens.get_credential_querysets(event.account_id))


@outbox_task(Task.DELETE_EXPIRED_GRANTS)
def delete_expired_grants() -> Progress:
    return _delete_batch(Grant.objects.filter(expires__lt=Now()))


def _delete_batch(*querysets: QuerySet) -> Progress:
    for queryset in querysets:
        row_ids = list(queryset.values_list("pk", flat=True)[:DELETE_BATCH_SIZE])
        queryset.filter(pk__in=row_ids).delete()
        if len(row_ids) == DELETE_BATCH_SIZE:
            return Progress(repeat=True)
    return Progress()
