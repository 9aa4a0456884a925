"""Verifies an account's phone number with a code sent by SMS."""

import math
from datetime import datetime, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

# phonenumbers is imported where it is used, because only web processes parse numbers.
from apps.accounts.models import Account
from apps.notifications.channels import quotas
from apps.notifications.channels.base import PermanentSendError, RetryableSendError
from apps.notifications.channels.sms import SmsChannel, send_sms
from apps.notifications.delivery import circuit_breakers
from apps.notifications.models import Phone
from apps.notifications.payloads import PhoneCodeCursor, PhoneCodePayload
from apps.outbox.producer import enqueue
from apps.outbox.schemas import Progress
from celeryconfig import Task

CODE_TTL = timedelta(minutes=10)
MIN_CODE_INTERVAL = timedelta(minutes=1)
MAX_CODES_PER_DAY = 5
MAX_VERIFICATION_ATTEMPTS = 5


@transaction.atomic
def request_code(account: Account, raw_number: str) -> None:
    """Replaces the account's number. Each SMS is billed, so these limits apply even with FEEDSITE_RATE_LIMITS off."""
    if not SmsChannel().is_configured():
        raise ValidationError("This site sends no texts.", code="off")
    number = _normalize_number(raw_number)
    now = timezone.now()
    if Phone.objects.select_for_update().filter(account=account, code_issued_at__gt=now - MIN_CODE_INTERVAL).exists():
        raise ValidationError("A code was sent a moment ago. Wait a minute before asking for another.", code="rate")
    limits = {
        "sms": settings.SMS_PER_DAY,
        # Codes may use only half of the daily quota, so that a burst of sign-ups cannot block notifications.
        "sms:codes": math.ceil(settings.SMS_PER_DAY / 2),
        f"sms:codes:{account.pk}": MAX_CODES_PER_DAY,
        f"sms:codes:{_compute_hmac('notifications.number', number)}": MAX_CODES_PER_DAY,
    }
    if not quotas.consume_quota(limits):
        raise ValidationError("No more codes can be sent today. Try again tomorrow.", code="rate")
    field_values = {
        "number": number,
        "verified": False,
        "rejection_reason": "",
        "code_issued_at": now,
        "verification_attempts": 0,
    }
    Phone.objects.update_or_create(account=account, defaults=field_values)
    enqueue(Task.SEND_PHONE_CODE, PhoneCodePayload(account.pk, now))


def verify_code(account: Account, submitted_code: str) -> None:
    with transaction.atomic():
        phone = Phone.objects.select_for_update().filter(account=account).first()
        if phone and phone.verified:
            return
        if phone is None or phone.verification_attempts >= MAX_VERIFICATION_ATTEMPTS or _is_code_expired(phone):
            raise ValidationError("That code has expired. Ask for a new one.", code="expired")
        phone.verification_attempts += 1
        phone.verified = constant_time_compare("".join(submitted_code.split()), _derive_code(phone))
        phone.save()
    # Raising inside the transaction would roll back the increment of `verification_attempts`.
    if not phone.verified:
        raise ValidationError("That isn’t the code we sent.", code="wrong")


def remove_phone(account: Account) -> None:
    Phone.objects.filter(account=account).delete()


def send_code(account_id: int, issued_at: datetime, failed_send_count: int) -> Progress | None:
    phone = Phone.objects.filter(account_id=account_id, code_issued_at=issued_at, verified=False).first()
    if phone is None or _is_code_expired(phone) or not SmsChannel().is_configured():
        return None
    if not circuit_breakers.allow_request(SmsChannel.name):
        return Progress(repeat=True, delay_seconds=circuit_breakers.COOLDOWN.total_seconds())
    try:
        with circuit_breakers.record_send_result(SmsChannel.name):
            send_sms(phone.number, f"Your code is {_derive_code(phone)}.")
    except RetryableSendError:
        return Progress(
            cursor=PhoneCodeCursor(failed_send_count + 1),
            delay_seconds=SmsChannel.retry_policy.get_backoff(failed_send_count + 1).total_seconds(),
        )
    except PermanentSendError:
        # Keeps the more specific reason that `send_sms` may have stored.
        Phone.objects.filter(account_id=account_id, code_issued_at=issued_at, rejection_reason="").update(
            rejection_reason="This site can’t send texts to this number."
        )
    return None


def _normalize_number(raw_number: str) -> str:
    """Returns a mobile number in E.164 format, or raises `ValidationError`."""
    import phonenumbers

    try:
        number = phonenumbers.parse(raw_number)
    except phonenumbers.NumberParseException:
        raise ValidationError("Start with + and the country code, as in +44 7400 123456.", code="number") from None
    # Excludes premium-rate numbers, whose owners are paid for each SMS that they receive.
    mobile_types = (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE_OR_MOBILE)
    if phonenumbers.number_type(number) not in mobile_types:
        raise ValidationError("That isn’t a mobile number.", code="number")
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def _is_code_expired(phone: Phone) -> bool:
    return timezone.now() - phone.code_issued_at > CODE_TTL


def _derive_code(phone: Phone) -> str:
    digest = _compute_hmac("notifications.code", f"{phone.pk} {phone.number} {phone.code_issued_at.timestamp()}")
    return f"{int(digest, 16) % 10**6:06}"


def _compute_hmac(salt: str, value: str) -> str:
    # Stored quota names and issued codes depend on the algorithm, so it must not follow Django's default.
    return salted_hmac(salt, value, algorithm="sha1").hexdigest()
