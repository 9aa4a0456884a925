"""SMS, through Twilio's Messages API."""

from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import QuerySet

from apps.notifications.channels import http, quotas
from apps.notifications.channels.base import (
    Channel,
    DestinationGoneError,
    PermanentSendError,
    ProviderOutageError,
    RetryPolicy,
)
from apps.notifications.delivery.messages import Message
from apps.notifications.models import Phone
from celeryconfig import Task

TIMEOUT_SECONDS = 10
# Twilio's error codes for numbers that cannot receive SMS, with the reason to display to the account.
REJECTION_REASONS = {
    21211: "This isn’t a valid number.",
    21610: "This number has replied STOP. Reply START to that text, then ask for a new code.",
    21614: "This number can’t receive texts.",
}


class SmsChannel(Channel):
    name = "sms"
    label = "Text"
    task = Task.SEND_SMS
    bulk_task = Task.SEND_SMS_BULK
    retry_policy = RetryPolicy(
        initial_backoff=timedelta(seconds=20), max_backoff=timedelta(minutes=30), max_duration=timedelta(hours=12)
    )
    default_kinds = ()

    def is_configured(self) -> bool:
        return bool(settings.SMS_URL)

    def get_destinations(self) -> QuerySet[Phone]:
        return Phone.objects.filter(verified=True, rejection_reason="")

    def reserve_quota(self, account_id: int) -> datetime | None:
        limits = {"sms": settings.SMS_PER_DAY, f"sms:{account_id}": settings.SMS_PER_ACCOUNT}
        return None if quotas.consume_quota(limits) else quotas.get_next_reset_time()

    def send_message(self, destination: Phone, message: Message) -> None:
        # No user-written text: SMS is not private, and recipients trust what comes from the site's number.
        send_sms(destination.number, f"{message.plain_title} {message.url} Reply STOP to opt out.")


def send_sms(number: str, body: str) -> None:
    # Requests reads the Twilio account's SID and token from the URL.
    account_sid = urlsplit(settings.SMS_URL).username
    sender_parameter = "MessagingServiceSid" if settings.SMS_FROM.startswith("MG") else "From"
    response = http.send_post_request(
        f"{settings.SMS_URL}/2010-04-01/Accounts/{account_sid}/Messages.json",
        data={"To": number, sender_parameter: settings.SMS_FROM, "Body": f"{settings.SITE_NAME}: {body}"},
        timeout_seconds=TIMEOUT_SECONDS,
    )
    if response.status_code < 300:
        return
    try:
        error_code = int(response.json()["code"])
    except ValueError, KeyError, TypeError:
        error_code = None
    reason = f"HTTP {response.status_code}, Twilio error {error_code}"
    if error_code in REJECTION_REASONS:
        Phone.objects.filter(number=number).update(rejection_reason=REJECTION_REASONS[error_code])
        raise DestinationGoneError(reason)
    if response.status_code == 400:
        raise PermanentSendError(reason)
    # Any other status, such as an invalid token or a rate limit, affects all recipients.
    raise ProviderOutageError(reason, http.get_retry_after_seconds(response))
