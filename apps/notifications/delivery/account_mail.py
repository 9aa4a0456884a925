"""Transactional email, such as password resets. It has its own queue and circuit breaker, and is never shed."""

from datetime import timedelta
from uuid import UUID

from django.core.mail import EmailMessage
from django.db import transaction
from django.utils import timezone

from apps.notifications.channels.base import PermanentSendError, RetryableSendError, RetryPolicy
from apps.notifications.channels.email import send_email
from apps.notifications.delivery import circuit_breakers
from apps.notifications.models import AccountMail
from apps.notifications.payloads import AccountMailPayload
from apps.outbox.producer import enqueue
from apps.outbox.schemas import Progress
from celeryconfig import Task

CHANNEL_NAME = "account_mail"
RETRY_POLICY = RetryPolicy(
    initial_backoff=timedelta(seconds=5), max_backoff=timedelta(minutes=5), max_duration=timedelta(days=1)
)


@transaction.atomic
def enqueue_account_mail(*, to: str, subject: str, body: str) -> None:
    """Stores a plain-text message for a worker to send, so that no request waits for a mail server."""
    mail = AccountMail.objects.create(to=to, subject=subject, body=body)
    # The admin shows job payloads, and the body may contain a secret, so the payload is only the id.
    enqueue(Task.SEND_ACCOUNT_MAIL, AccountMailPayload(mail.pk))


def attempt_account_mail(mail_id: UUID) -> Progress | None:
    # Only this task writes the row, so it can stay locked during the send. A duplicate waits, then finds no row.
    with transaction.atomic():
        mail = AccountMail.objects.select_for_update().filter(pk=mail_id, failed=False).first()
        if mail is None:
            return None
        if not circuit_breakers.allow_request(CHANNEL_NAME):
            return _reschedule_mail(
                mail, circuit_breakers.COOLDOWN, mail.last_error or circuit_breakers.BREAKER_OPEN_ERROR
            )
        mail.attempts += 1
        try:
            with circuit_breakers.record_send_result(CHANNEL_NAME):
                send_email(EmailMessage(mail.subject, mail.body, to=[mail.to]), mail.pk)
        except RetryableSendError as error:
            return _reschedule_mail(mail, RETRY_POLICY.get_backoff(mail.attempts), str(error))
        except PermanentSendError as error:
            _mark_failed(mail, str(error))
        else:
            mail.delete()
    return None


def _reschedule_mail(mail: AccountMail, delay: timedelta, last_error: str) -> Progress | None:
    if timezone.now() - mail.created_at > RETRY_POLICY.max_duration:
        _mark_failed(mail, last_error)
        return None
    mail.last_error = last_error
    mail.save()
    return Progress(repeat=True, delay_seconds=delay.total_seconds())


def _mark_failed(mail: AccountMail, last_error: str) -> None:
    mail.failed, mail.body, mail.last_error = True, "", last_error
    mail.save()
