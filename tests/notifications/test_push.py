import json
import time
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.http import urlsafe_base64_decode

from apps.accounts import profiles
from apps.notifications import push_subscriptions
from apps.notifications.channels import push_services
from apps.notifications.delivery import circuit_breakers
from apps.notifications.models import Breaker, Delivery, DeliveryStatus, PushSubscription
from apps.ops.monitoring import channel_health
from apps.posts import actions as posts
from celeryconfig import Task
from tests.notifications.clock import advance_time
from tests.support.factories import AccountFactory
from tests.support.outbox import run_periodic_task
from tests.support.providers import ProviderResponse, PushService


@pytest.fixture
def send_mention(author, stranger, enable_push, drain):
    enable_push(author)

    def publish_and_drain(text="@author Hello", **options):
        post = posts.publish_post(stranger, text, **options)
        drain()
        return post

    return publish_and_drain


def test_push_is_encrypted_and_signed_and_has_a_ttl(send_mention, push, settings):
    post = send_mention("@author Tea & <cake>\nat four")
    [message] = push.received
    assert message.content == {
        "tag": Delivery.objects.get().pk.hex,
        "title": "stranger mentioned you",
        "body": "@author Tea & <cake> at four",
        "url": f"{settings.SITE_URL}/@stranger/{post.pk}",
    }
    token, key = (part.partition("=")[2] for part in message.headers["Authorization"].split(","))
    claims = json.loads(urlsafe_base64_decode(token.split(".")[1]))
    assert (claims["aud"], key) == (f"https://{push.host}", push_services.get_public_key())
    assert 0 < claims["exp"] - time.time() < 24 * 3600
    assert int(message.headers["TTL"]) > 0


def test_content_warning_replaces_the_body(send_mention, push):
    send_mention("@author The butler did it", warning="Spoilers")
    assert push.received[0].content["body"] == "Content warning: Spoilers"


def test_longest_message_fits_the_payload_limit(send_mention, push, stranger):
    profiles.update_profile(stranger, display_name="👩‍👩‍👧‍👦" * 50)
    send_mention("@author", warning="👩‍👩‍👧‍👦" * 200)
    assert int(push.received[0].headers["Content-Length"]) <= 4096


@pytest.mark.parametrize("status", [404, 410])
def test_expired_subscription_is_deleted(send_mention, push, status):
    push.response = ProviderResponse(status)
    send_mention()
    assert (PushSubscription.objects.count(), Delivery.objects.get().status) == (0, DeliveryStatus.SKIPPED)


@pytest.mark.parametrize("status", [400, 403, 413])
def test_client_error_is_not_retried(send_mention, push, status):
    push.response = ProviderResponse(status)
    send_mention()
    advance_time(hours=1)
    assert (len(push.request_times), Delivery.objects.get().status, Breaker.objects.count()) == (
        1,
        DeliveryStatus.FAILED,
        0,
    )


def test_redirect_is_not_followed(send_mention, push):
    push.responses_by_recipient["author"] = ProviderResponse(
        307, headers=(("Location", push.create_browser_subscription("other")["endpoint"]),)
    )
    send_mention()
    assert (len(push.request_times), Delivery.objects.get().last_error) == (1, "HTTP 307")


def test_retry_respects_retry_after_and_skips_delivered_destinations(send_mention, push, enable_push, author):
    enable_push(author, "tablet")
    push.responses_by_recipient["tablet"] = ProviderResponse(429, headers=(("Retry-After", "600"),))
    send_mention()
    assert Delivery.objects.get().next_attempt_at > timezone.now() + timedelta(minutes=10)

    push.responses_by_recipient.clear()
    advance_time(minutes=11)
    assert [message.recipient for message in push.received] == ["author", "tablet"]


def test_one_accounts_failing_destinations_count_as_one_outage(send_mention, push, enable_push, author):
    for index in range(circuit_breakers.FAILURE_THRESHOLD):
        enable_push(author, str(index))
    push.response = ProviderResponse(503)
    send_mention()
    assert (len(push.request_times), Breaker.objects.get().failure_count) == (circuit_breakers.FAILURE_THRESHOLD + 1, 1)


def test_outage_of_one_push_service_does_not_affect_others(
    author, stranger, push, enable_push, settings, tmp_path, drain
):
    with PushService(tmp_path) as other_service:
        settings.PUSH_HOSTS = [push.host, other_service.host]
        accounts = AccountFactory.create_batch(circuit_breakers.FAILURE_THRESHOLD + 3)
        for account in accounts:
            enable_push(account)
            push_subscriptions.create_subscription(
                account, **other_service.create_browser_subscription(account.username)
            )
        other_service.response = ProviderResponse(503)
        posts.publish_post(stranger, " ".join(map(str, accounts)))
        drain()
        assert (len(push.received), len(other_service.request_times)) == (
            len(accounts),
            circuit_breakers.FAILURE_THRESHOLD,
        )
        assert channel_health.get_channel_health()["push"].last_error.startswith("HTTP 503 from")

        other_service.response = None
        advance_time(minutes=1)
        assert (len(push.received), len(other_service.received)) == (len(accounts), len(accounts))
        assert not channel_health.get_channel_health()["push"].is_breaker_open


def test_expired_breaker_is_deleted(db):
    Breaker.objects.create(name="push example.test", failure_count=9, open_until=timezone.now())
    for hours, is_open in ((1, True), (3, False)):
        advance_time(hours=hours)
        run_periodic_task(Task.DELETE_EXPIRED_NOTIFICATIONS)
        assert channel_health.get_channel_health()["push"].is_breaker_open == is_open


def test_host_removed_from_the_allowlist_receives_no_request(send_mention, push, settings):
    settings.PUSH_HOSTS = []
    send_mention()
    assert (push.request_times, Delivery.objects.get().status) == ([], DeliveryStatus.FAILED)


# The next two tests only validate strings. They create no subscription and open no connection.
@pytest.mark.parametrize(
    "endpoint",
    [
        "https://fcm.googleapis.com/fcm/send/a1:B-c_d",
        "https://updates.push.services.mozilla.com/wpush/v2/gAAAA",
        "https://wns2-par02p.notify.windows.com/w/?token=BQYAAA%2b%3d",
        "https://web.push.apple.com/QOa-b_c",
    ],
)
def test_endpoints_of_browser_vendors_are_allowed(endpoint):
    assert push_services.is_allowed_endpoint(endpoint)
    assert not push_services.get_service_name(endpoint).startswith(("wns2", "web."))


@pytest.mark.parametrize(
    "endpoint",
    [
        "",
        "http://fcm.googleapis.com/a",
        "https://fcm.googleapis.com:8443/a",
        "https://fcm.googleapis.com.example.test/a",
        "https://fcm.googleapis.com@example.test/a",
        "https://example.test\\@fcm.googleapis.com/a",
        "https://example.test/#.push.apple.com/",
        "https://web-push.apple.com/a",
        "https://fcm.googleapis.com/a\n",
        "https://localhost/a",
    ],
)
def test_other_endpoints_are_rejected(endpoint):
    assert not push_services.is_allowed_endpoint(endpoint)


@pytest.mark.parametrize(
    "overrides", [{"p256dh": "B" * 87}, {"p256dh": "é"}, {"auth": ""}, {"endpoint": "https://a.test/"}]
)
def test_invalid_subscription_is_rejected(author, push, overrides):
    with pytest.raises(ValidationError):
        push_subscriptions.create_subscription(author, **push.create_browser_subscription("phone") | overrides)


def test_subscription_moves_between_accounts_and_the_oldest_is_evicted(author, stranger, push):
    shared_browser = push.create_browser_subscription("shared")
    push_subscriptions.create_subscription(stranger, **shared_browser)
    push_subscriptions.create_subscription(author, **shared_browser)
    assert PushSubscription.objects.get().account == author

    for index in range(push_subscriptions.MAX_SUBSCRIPTIONS):
        push_subscriptions.create_subscription(author, **push.create_browser_subscription(str(index)))
    assert PushSubscription.objects.count() == push_subscriptions.MAX_SUBSCRIPTIONS
    assert not PushSubscription.objects.filter(endpoint=shared_browser["endpoint"]).exists()
