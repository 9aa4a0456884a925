"""Fake providers on loopback. No test sends to any other host."""

import pytest
from allauth.account.models import EmailAddress
from django.utils import timezone

from apps.notifications import preferences, push_subscriptions
from apps.notifications.models import EmailFrequency, Kind, Phone
from tests.support.providers import MailServer, PushService, SmsService

PHONE_NUMBER = "+447400123456"


@pytest.fixture
def push(settings, monkeypatch, tmp_path):
    with PushService(tmp_path) as service:
        settings.PUSH_HOSTS = [service.host]
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(service.certificate_path))
        yield service


@pytest.fixture
def smtp(settings):
    with MailServer() as server:
        settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": server.port}}}
        yield server


@pytest.fixture
def sms(settings):
    with SmsService() as service:
        settings.SMS_URL, settings.SMS_FROM = service.environment.values()
        yield service


@pytest.fixture
def enable_push(push):
    """Returns a function that gives an account a push subscription, and enables every kind on the channel."""

    def enable_channel(account, browser_name=None):
        push_subscriptions.create_subscription(
            account, **push.create_browser_subscription(browser_name or account.username)
        )
        preferences.set_enabled_kinds(account, {"push": Kind})

    return enable_channel


@pytest.fixture
def enable_email(smtp):
    def enable_channel(account, frequency=EmailFrequency.IMMEDIATE):
        EmailAddress.objects.create(user=account, email=account.email, verified=True, primary=True)
        preferences.set_enabled_kinds(account, {"email": Kind})
        preferences.set_delivery_times(account, email_frequency=frequency, quiet_from=None, quiet_until=None)

    return enable_channel


@pytest.fixture
def enable_sms(sms):
    def enable_channel(account):
        Phone.objects.create(account=account, number=PHONE_NUMBER, verified=True, code_issued_at=timezone.now())
        preferences.set_enabled_kinds(account, {"sms": Kind})

    return enable_channel
