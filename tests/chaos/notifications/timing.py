"""Scenarios in which deliveries are deferred by a digest or by quiet hours."""

import time
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.accounts.models import Account
from apps.accounts.relationships import actions as relationships
from apps.core.pagination import Window
from apps.notifications import preferences
from apps.notifications.delivery.jobs import enqueue_delivery
from apps.notifications.inbox import queries, reader
from apps.notifications.models import Delivery, DeliveryItem, EmailFrequency
from apps.outbox.broker import MESSAGE_LEASE
from apps.outbox.models import Job
from apps.posts import actions
from celeryconfig import Task
from feedsite.launcher.role_process import RoleProcess
from feedsite.launcher.services import Broker
from tests.chaos.notifications.context import (
    POST_TEXT,
    ScenarioContext,
    get_phone_number,
    report_check,
)
from tests.support.polling import wait_until

TIME_ZONE = ZoneInfo("Asia/Kathmandu")


def duplicate_digest_jobs(context: ScenarioContext) -> list[bool]:
    author, blocker = context.create_account("digest_author"), context.create_account("blocker")
    likers = [Account.objects.create_user(f"liker{index}") for index in range(10)]
    post = actions.publish_post(author, POST_TEXT)
    for liker in likers:
        actions.like_post(liker, post.pk)
    actions.publish_post(likers[0], f"{blocker} {POST_TEXT}")
    digests = Delivery.objects.filter(category="digest", recipient__in=[author, blocker])
    wait_until(
        lambda: DeliveryItem.objects.filter(delivery__in=digests.filter(ready_at__gt=timezone.now())).count() == 11
    )
    relationships.block_account(blocker, likers[0])

    # Makes each digest due, with 100 jobs for two workers to run concurrently.
    with RoleProcess(context.data_directory, "email", name="email-2"):
        digests.update(created_at=F("created_at") - timedelta(hours=1), next_attempt_at=timezone.now())
        with transaction.atomic():
            for digest in digests:
                for _ in range(100):
                    enqueue_delivery(digest.pk, digest.channel, digest.category)
        due_jobs = Job.objects.pending().for_tasks(Task.SEND_EMAIL_BULK).filter(due_at__lte=timezone.now())
        wait_until(lambda: not due_jobs.exists() and not digests.filter(finished_at=None).exists())

    bodies = [
        message.content.get_body("plain").get_content()
        for message in context.smtp.received
        if message.recipient == author.email
    ]
    return [
        report_check(
            len(bodies) == 1 and all(str(liker) in bodies[0] for liker in likers),
            "Ten likes: one email, naming all ten",
        ),
        report_check(
            all(message.recipient != blocker.email for message in context.smtp.received), "After a block: no email"
        ),
        report_check(
            queries.get_badge_count(blocker) == len(reader.read_grouped_page(blocker, Window()).items) == 0,
            "After a block: no badge count and no inbox entry",
        ),
    ]


def restart_during_quiet_hours(context: ScenarioContext) -> list[bool]:
    """Defers three mentions for longer than a message lease, then flushes the broker and kills the workers."""
    recipient = context.create_account("quiet_recipient", EmailFrequency.IMMEDIATE)
    author = Account.objects.create_user("quiet_author")
    Account.objects.filter(pk=recipient.pk).update(time_zone=TIME_ZONE.key)
    quiet_end = timezone.now().astimezone(TIME_ZONE) + 2.5 * MESSAGE_LEASE
    preferences.set_delivery_times(
        recipient,
        email_frequency=EmailFrequency.IMMEDIATE,
        quiet_from=(quiet_end - timedelta(hours=8)).time(),
        quiet_until=quiet_end.time(),
    )
    for _ in range(3):
        actions.publish_post(author, f"{recipient} {POST_TEXT}")
    deliveries = Delivery.objects.filter(recipient=recipient, ready_at=quiet_end)
    wait_until(lambda: DeliveryItem.objects.filter(delivery__in=deliveries).count() == 3 * 3)
    # A job that is killed before it records the deferral stays leased for its task's timeout, past `quiet_end`.
    jobs = Job.objects.pending().filter(payload__delivery_id__in=[str(delivery.pk) for delivery in deliveries])
    wait_until(lambda: jobs.filter(attempts=0).count() == 3)

    Broker(context.data_directory).create_client().flushall()
    for role in ("push", "email", "sms"):
        context.workers[role].kill()
        context.workers[role].start()
    wait_until(lambda: not deliveries.filter(finished_at=None).exists())
    # A duplicate would be sent when a message lease expires.
    time.sleep(MESSAGE_LEASE.total_seconds() + 2)

    results = []
    for channel_name, provider, address in (
        ("push", context.push, recipient.username),
        ("email", context.smtp, recipient.email),
        ("sms", context.sms, get_phone_number(recipient)),
    ):
        messages = [message for message in provider.received if message.recipient == address]
        delays = [round(message.received_at - quiet_end.timestamp(), 2) for message in messages]
        is_combined = len(messages) == 1 and "and 2 more" in str(messages[0].content)
        results.append(
            report_check(
                is_combined and 0 <= delays[0] < 5,
                f"{channel_name}: one message for all three, {delays} s after quiet hours ended",
            )
        )
    return results
