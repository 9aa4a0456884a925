from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.db.models.functions import Now

from apps.accounts.events import AccountDeleted
from apps.notifications.models import AccountMail
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import Progress
from apps.web.models import Session
from celeryconfig import Task

DELETE_BATCH_SIZE = 5000


@outbox_task(Task.DELETE_EXPIRED_SESSIONS)
def delete_expired_sessions() -> Progress:
    expired_sessions = Session.objects.filter(expire_date__lt=Now())[:DELETE_BATCH_SIZE]
    deleted_count, _ = Session.objects.filter(pk__in=expired_sessions).delete()
    return Progress(repeat=deleted_count == DELETE_BATCH_SIZE)


@outbox_task(Task.DELETE_ACCOUNT_CREDENTIALS, AccountDeleted)
def delete_account_credentials(event: AccountDeleted) -> None:
    """Also makes the account's email address available to a new account."""
    emails = list(EmailAddress.objects.filter(user_id=event.account_id).values_list("email", flat=True))
    # An unverified address can also belong to another account, whose mail must still be sent.
    shared_addresses = EmailAddress.objects.filter(email__in=emails).exclude(user_id=event.account_id)
    AccountMail.objects.filter(to__in=emails).exclude(to__in=shared_addresses.values("email")).delete()
    Session.objects.filter(account_id=event.account_id).delete()
    for model in (EmailAddress, Authenticator):
        model.objects.filter(user_id=event.account_id).delete()
