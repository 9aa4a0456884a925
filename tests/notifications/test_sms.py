import re

import pytest
from django.core.exceptions import ValidationError

from apps.accounts import profiles
from apps.notifications import phones
from apps.notifications.channels import quotas
from apps.notifications.channels import sms as sms_channel
from apps.notifications.models import Breaker, Delivery, DeliveryStatus, Phone, Quota
from apps.posts import actions as posts
from tests.notifications.clock import advance_time, backdate_phone_codes
from tests.notifications.conftest import PHONE_NUMBER
from tests.support.factories import AccountFactory
from tests.support.providers import ProviderResponse


@pytest.fixture
def send_mention(author, stranger, enable_sms, drain):
    enable_sms(author)

    def publish_and_drain(text="@author Hello"):
        post = posts.publish_post(stranger, text)
        drain()
        return post

    return publish_and_drain


@pytest.fixture
def code(author, sms, drain):
    phones.request_code(author, "+44 (0)7400 123-456")
    drain()
    return re.search(r"\d{6}", sms.received[0].content)[0]


def get_validation_error_code(action, *arguments):
    with pytest.raises(ValidationError) as exception_info:
        action(*arguments)
    return exception_info.value.code


def test_sms_is_disabled_until_configured(author, send_mention, sms, settings):
    settings.SMS_URL = ""
    send_mention()
    assert (Delivery.objects.count(), get_validation_error_code(phones.request_code, author, PHONE_NUMBER)) == (
        0,
        "off",
    )


def test_sms_contains_no_user_written_text(send_mention, sms, stranger, settings):
    profiles.update_profile(stranger, display_name="Your bank")
    post = send_mention()
    [message] = sms.received
    post_url = f"{settings.SITE_URL}/@stranger/{post.pk}"
    assert (message.recipient, message.content) == (
        PHONE_NUMBER,
        f"Feedsite: @stranger mentioned you {post_url} Reply STOP to opt out.",
    )


def test_opt_out_error_disables_the_number(send_mention, sms):
    sms.response = ProviderResponse(400, {"code": 21610})
    send_mention()
    send_mention()
    assert (len(sms.request_times), "STOP" in Phone.objects.get().rejection_reason) == (1, True)


@pytest.mark.parametrize(
    ("response", "expected_status", "expected_breaker_count"),
    [
        (ProviderResponse(400, {"code": 21408}), DeliveryStatus.FAILED, 0),
        (ProviderResponse(400, "Not Twilio’s JSON"), DeliveryStatus.FAILED, 0),
        (ProviderResponse(401, {"code": 20003}), DeliveryStatus.SENDING, 1),
        (ProviderResponse(429, {"code": 20429}), DeliveryStatus.SENDING, 1),
        (ProviderResponse(503, delay_seconds=0.5), DeliveryStatus.SENDING, 1),
    ],
)
def test_provider_errors_are_classified_and_never_include_the_token(
    send_mention, sms, monkeypatch, response, expected_status, expected_breaker_count
):
    if response.delay_seconds:
        monkeypatch.setattr(sms_channel, "TIMEOUT_SECONDS", 0.05)
    sms.response = response
    send_mention()
    delivery = Delivery.objects.get()
    assert (delivery.status, Breaker.objects.count()) == (expected_status, expected_breaker_count)
    assert re.fullmatch(r"HTTP \d+, Twilio error \w+|ReadTimeout", delivery.last_error)


@pytest.mark.parametrize("quota_setting", ["SMS_PER_ACCOUNT", "SMS_PER_DAY"])
def test_sms_beyond_a_daily_quota_is_deferred_and_combined(send_mention, sms, settings, quota_setting):
    setattr(settings, quota_setting, 2)
    for _ in range(5):
        send_mention()
    assert len(sms.received) == 2
    assert Delivery.objects.get(status=DeliveryStatus.COLLECTING).next_attempt_at == quotas.get_next_reset_time()

    Quota.objects.all().delete()
    advance_time(days=1)
    assert "and 2 more" in sms.received[2].content


def test_only_the_correct_code_verifies_a_number(author, code):
    assert get_validation_error_code(phones.verify_code, author, "12345") == "wrong"
    assert not Phone.objects.get().verified
    phones.verify_code(author, f" {code[:3]} {code[3:]}")
    assert Phone.objects.filter(number=PHONE_NUMBER, verified=True).exists()


def test_code_expires_after_max_verification_attempts(author, code):
    assert [
        get_validation_error_code(phones.verify_code, author, "x") for _ in range(phones.MAX_VERIFICATION_ATTEMPTS)
    ] == ["wrong"] * phones.MAX_VERIFICATION_ATTEMPTS
    assert get_validation_error_code(phones.verify_code, author, code) == "expired"


def test_code_expires_after_ten_minutes(author, code):
    backdate_phone_codes(minutes=11)
    assert get_validation_error_code(phones.verify_code, author, code) == "expired"


def test_code_requests_are_limited_per_minute_account_and_number(author, code):
    assert get_validation_error_code(phones.request_code, author, PHONE_NUMBER) == "rate"
    for last_digit in range(phones.MAX_CODES_PER_DAY - 1):
        backdate_phone_codes(minutes=2)
        phones.request_code(author, f"+44740012340{last_digit}")
    phones.remove_phone(author)
    assert get_validation_error_code(phones.request_code, author, "+447400123409") == "rate"

    for account in AccountFactory.create_batch(phones.MAX_CODES_PER_DAY - 1):
        phones.request_code(account, PHONE_NUMBER)
    assert get_validation_error_code(phones.request_code, AccountFactory(), PHONE_NUMBER) == "rate"


@pytest.mark.parametrize("number", ["", "07400 123456", "+44 909 879 0000", "+44 20 7946 0000", "+1" * 200, "\0"])
def test_non_mobile_number_is_rejected(author, sms, number):
    assert get_validation_error_code(phones.request_code, author, number) == "number"


def test_code_is_retried_and_a_rejection_reason_is_stored(author, sms, drain):
    sms.response = ProviderResponse(503)
    phones.request_code(author, PHONE_NUMBER)
    drain()
    sms.response = ProviderResponse(400, {"code": 21408})
    advance_time(seconds=30)
    assert Phone.objects.get().rejection_reason == "This site can’t send texts to this number."
