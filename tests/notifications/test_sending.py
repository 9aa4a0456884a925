"""Behaviour common to all channels: deduplication, revalidation, throttling, retries and load shedding."""

import sys
import threading
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection

from apps.accounts import deletion, state
from apps.accounts.relationships import actions as relationships
from apps.notifications import preferences
from apps.notifications.channels import CHANNELS
from apps.notifications.delivery import backpressure, circuit_breakers, scheduling, sending
from apps.notifications.inbox import actions, queries
from apps.notifications.models import Delivery, DeliveryStatus, EmailFrequency, Kind, Notification
from apps.ops.monitoring import channel_health
from apps.outbox.models import Job
from apps.posts import actions as posts
from celeryconfig import Task
from tests.notifications.clock import advance_time
from tests.notifications.inbox import read_headlines, view_inbox
from tests.support.factories import AccountFactory, PostFactory
from tests.support.outbox import expire_leases, lease_due_messages, run_message, run_periodic_task
from tests.support.providers import ProviderResponse


def get_titles(push):
    return [message.content["title"] for message in push.received]


def test_default_preferences_send_only_mentions_and_batch_email_hourly(
    author, stranger, push, enable_push, smtp, enable_email, drain
):
    enable_push(author)
    enable_email(author)
    preferences.get_preferences(author.pk).delete()
    posts.like_post(stranger, PostFactory(author=author).pk)
    relationships.follow_account(stranger, author)
    posts.publish_post(stranger, "@author")
    drain()
    advance_time(minutes=59)
    assert (get_titles(push), smtp.received) == (["stranger mentioned you"], [])
    advance_time(minutes=2)
    assert [message.content["Subject"] for message in smtp.received] == ["stranger mentioned you"]


@pytest.mark.django_db(transaction=True)
def test_concurrent_digest_attempts_send_one_email_listing_all_likes(author, smtp, enable_email, drain):
    enable_email(author, EmailFrequency.HOURLY)
    post, likers = PostFactory(author=author), AccountFactory.create_batch(10)
    for liker in likers:
        posts.like_post(liker, post.pk)
    drain()
    digest = Delivery.objects.get()
    Delivery.objects.update(created_at=digest.created_at - timedelta(hours=1), next_attempt_at=digest.created_at)
    barrier = threading.Barrier(2)

    def attempt_delivery():
        barrier.wait()
        sending.attempt_delivery(str(digest.pk))
        connection.close()

    threads = [threading.Thread(target=attempt_delivery) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    [email] = smtp.received
    assert email.content["Subject"].endswith("and 9 others liked your post")
    actor_names = email.content.get_body("plain").get_content().splitlines()[1]
    assert sorted(actor_names.split(", ")) == sorted(map(str, likers))


def test_delivery_deferred_past_the_message_lease_is_sent_once(author, stranger, smtp, enable_email, drain):
    enable_email(author, EmailFrequency.DAILY)
    posts.publish_post(stranger, "@author")
    drain()
    # The broker holds no message until the job is due, and an early or duplicate message has no effect.
    assert lease_due_messages() == []
    expire_leases()
    [message] = lease_due_messages()
    run_message(*message)
    run_message(*message)
    assert smtp.received == []

    advance_time(days=1, hours=1)
    run_message(*message)
    advance_time(days=1)
    assert len(smtp.received) == 1


INVALIDATING_ACTIONS = {
    "block": lambda recipient, actor, post: relationships.block_account(recipient, actor),
    "mute": lambda recipient, actor, post: relationships.mute_account(recipient, actor),
    "deleted post": lambda recipient, actor, post: posts.delete_post(actor, post.pk),
    "suspended actor": lambda recipient, actor, post: state.suspend_account(actor),
    "suspended recipient": lambda recipient, actor, post: state.suspend_account(recipient),
    "read on the site": lambda recipient, actor, post: view_inbox(recipient),
    "cleared": lambda recipient, actor, post: actions.clear_inbox(recipient),
    "kind disabled": lambda recipient, actor, post: preferences.set_enabled_kinds(recipient, {"email": [Kind.LIKE]}),
}


@pytest.mark.parametrize("invalidate", INVALIDATING_ACTIONS.values(), ids=INVALIDATING_ACTIONS)
def test_pending_email_is_revalidated_before_sending(author, stranger, smtp, enable_email, drain, invalidate):
    enable_email(author, EmailFrequency.HOURLY)
    post = posts.publish_post(stranger, "@author")
    drain()
    invalidate(author, stranger, post)
    advance_time(hours=2)
    assert (smtp.received, Delivery.objects.get().status) == ([], DeliveryStatus.SKIPPED)


def test_account_deletion_cancels_deliveries_and_deletes_all_rows(
    author, stranger, push, enable_push, sms, enable_sms, drain
):
    enable_push(author)
    enable_sms(author)
    posts.like_post(stranger, PostFactory(author=author).pk)
    drain()
    assert Delivery.objects.count() == 2
    deletion.delete_account(author)
    advance_time(minutes=1)
    assert (push.request_times, sms.request_times) == ([], [])
    assert [model for model in apps.get_app_config("notifications").get_models() if model.objects.exists()] == []


def test_block_between_attempts_cancels_the_retry(author, stranger, push, enable_push, drain):
    enable_push(author)
    push.response = ProviderResponse(503)
    posts.publish_post(stranger, "@author")
    drain()
    push.response = None
    relationships.block_account(author, stranger)
    advance_time(minutes=1)
    assert (len(push.request_times), push.received, queries.get_badge_count(author), read_headlines(author)) == (
        1,
        [],
        0,
        [],
    )


def test_likes_are_throttled_and_grouped_without_delaying_a_mention(author, stranger, push, enable_push, drain):
    enable_push(author)
    post = PostFactory(author=author)
    for likers in (AccountFactory.create_batch(2) for _ in range(24)):
        for liker in likers:
            posts.like_post(liker, post.pk)
        drain()
        advance_time(minutes=15)
    posts.publish_post(stranger, "@author")
    drain()
    assert get_titles(push)[-1] == "stranger mentioned you"
    assert len(push.received) <= 8
    assert any(title.endswith("others liked your post") for title in get_titles(push))


def test_mentions_beyond_the_burst_size_are_combined(author, stranger, push, enable_push, drain):
    enable_push(author)
    for _ in range(25):
        posts.publish_post(stranger, "@author")
        drain()
    assert len(push.received) == 10
    advance_time(minutes=1)
    assert get_titles(push)[10:] == ["stranger mentioned you, and 14 more"]


def test_pull_mode_post_is_delivered_under_the_in_flight_limit(celebrity, push, enable_push, drain, monkeypatch):
    monkeypatch.setattr(scheduling, "PAGE_SIZE", 2)
    monkeypatch.setattr(backpressure, "MAX_POSTS_IN_FLIGHT", 3)
    subscribers = AccountFactory.create_batch(7)
    for subscriber in subscribers:
        relationships.follow_account(subscriber, celebrity, notify=True)
        enable_push(subscriber)
    post = posts.publish_post(celebrity, "News")
    drain(Task.NOTIFY_SUBSCRIBERS, Task.SCHEDULE_SUBSCRIBERS)
    assert Job.objects.pending().for_tasks(Task.SEND_PUSH_BULK).count() == 4

    for _ in range(3):
        advance_time(seconds=5)
    scheduling.schedule_subscriber_page(CHANNELS["push"], post.pk, celebrity.pk, after_id=0)
    drain()
    assert sorted(message.recipient for message in push.received) == sorted(
        subscriber.username for subscriber in subscribers
    )
    assert set(get_titles(push)) == {"celebrity posted"}
    assert not Notification.objects.filter(kind=Kind.POST).exists()


def test_breaker_limits_requests_during_an_outage_and_backlog_drains(
    stranger, sms, enable_sms, push, enable_push, drain
):
    accounts = AccountFactory.create_batch(12)
    for account in accounts:
        enable_sms(account)
        enable_push(account)
    sms.response = ProviderResponse(503)
    posts.publish_post(stranger, " ".join(map(str, accounts)))
    drain()
    assert (len(sms.request_times), len(push.received)) == (circuit_breakers.FAILURE_THRESHOLD, 12)
    health = channel_health.get_channel_health()["sms"]
    assert (health.is_breaker_open, health.backlog_count, health.failed_attempt_count, health.last_error) == (
        True,
        12,
        5,
        "HTTP 503",
    )

    for _ in range(5):
        advance_time(minutes=1)
    assert circuit_breakers.FAILURE_THRESHOLD < len(sms.request_times) <= circuit_breakers.FAILURE_THRESHOLD + 5

    sms.response = None
    advance_time(minutes=30)
    health = channel_health.get_channel_health()["sms"]
    assert (len(sms.received), health.sent_count, health.is_breaker_open, health.backlog_count) == (12, 12, False, 0)


def test_backoff_grows_and_has_jitter():
    policy = CHANNELS["push"].retry_policy
    assert len({policy.get_backoff(3) for _ in range(5)}) == 5
    assert policy.get_backoff(1) <= policy.initial_backoff < policy.get_backoff(3) < policy.get_backoff(9999)
    assert policy.get_backoff(9999) <= policy.max_backoff


def test_failed_delivery_is_retried_from_the_admin(author, stranger, push, enable_push, drain, client):
    enable_push(author)
    push.response = ProviderResponse(500)
    posts.publish_post(stranger, "@author The secret word")
    drain()
    advance_time(hours=13)
    assert channel_health.get_channel_health()["push"].failed_count == 1

    client.force_login(AccountFactory(is_staff=True, is_superuser=True))
    changelist_url, delivery = "/admin/notifications/delivery/", Delivery.objects.get()
    for response in (client.get(changelist_url), client.get(f"{changelist_url}{delivery.pk}/change/")):
        assert b"HTTP 500" in response.content
        assert b"secret word" not in response.content
    push.response = None
    client.post(changelist_url, {"action": "retry_deliveries", "_selected_action": [delivery.pk]})
    drain()
    assert (len(push.received), Delivery.objects.get().status) == (1, DeliveryStatus.SENT)

    advance_time(days=8)
    run_periodic_task(Task.DELETE_EXPIRED_NOTIFICATIONS)
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(
    ("minutes", "expected_status"),
    [(1, DeliveryStatus.SENDING), (3, DeliveryStatus.SENT), (13 * 60, DeliveryStatus.FAILED)],
)
def test_delivery_lease_expires_after_a_worker_crash(
    author, stranger, push, enable_push, drain, monkeypatch, minutes, expected_status
):
    enable_push(author)
    posts.publish_post(stranger, "@author")
    drain(Task.NOTIFY_ADDRESSEES)
    with monkeypatch.context() as patch:
        patch.setattr(sending, "_send_to_destinations", lambda *arguments: sys.exit())
        with pytest.raises(SystemExit):
            drain()
    advance_time(minutes=minutes)
    assert (Delivery.objects.get().status, len(push.received)) == (
        expected_status,
        expected_status == DeliveryStatus.SENT,
    )


@pytest.mark.parametrize(
    ("backlog_count", "expected_verbs"),
    [(0, ["followed", "liked", "reposted"]), (3, ["followed", "reposted"]), (6, [])],
)
def test_backlog_sheds_likes_then_reposts_and_follows(
    author, stranger, smtp, enable_email, drain, monkeypatch, backlog_count, expected_verbs
):
    monkeypatch.setattr(backpressure, "SHED_THRESHOLDS", {Kind.LIKE: 3, Kind.REPOST: 6, Kind.FOLLOW: 6})
    Delivery.objects.bulk_create(
        Delivery(recipient=stranger, channel="email", category="personal", status=DeliveryStatus.SENDING)
        for _ in range(backlog_count)
    )
    enable_email(author)
    post = PostFactory(author=author)
    posts.like_post(stranger, post.pk)
    posts.create_repost(stranger, post.pk)
    relationships.follow_account(stranger, author)
    posts.publish_post(stranger, "Well said", in_reply_to_id=post.pk)
    drain()
    advance_time(minutes=1)

    email_text = " ".join(message.content.get_body("plain").get_content() for message in smtp.received)
    assert [verb for verb in ("followed", "liked", "replied", "reposted") if verb in email_text] == sorted(
        [*expected_verbs, "replied"]
    )
    assert (channel_health.get_channel_health()["email"].shed_count, len(read_headlines(author))) == (
        3 - len(expected_verbs),
        4,
    )
