"""Scenarios in which work arrives faster than the workers can run it."""

import time
from statistics import median

from django.core.files.base import ContentFile
from django.test import Client

from apps.accounts.models import Account
from apps.accounts.relationships import actions as relationships
from apps.notifications.delivery import backpressure
from apps.notifications.delivery.timing import THROTTLE_POLICIES
from apps.notifications.models import DeliveryCategory, Kind, Notification
from apps.ops.monitoring import channel_health
from apps.outbox.models import Job
from apps.posts import actions
from apps.transfer.relationships import imports as relationship_imports
from celeryconfig import Task
from tests.chaos.notifications.context import (
    POST_TEXT,
    ScenarioContext,
    get_push_backlog,
    report_check,
)
from tests.support.polling import wait_until

IMPORT_ROW_COUNT = 5000


def post_during_relationship_import(context: ScenarioContext) -> list[bool]:
    """While one account imports many follows, another publishes posts and requests password resets."""
    followees = Account.objects.bulk_create(Account(username=f"followee{index}") for index in range(IMPORT_ROW_COUNT))
    importer, poster = Account.objects.create_user("importer"), context.create_account("poster")
    csv_file = ContentFile("\n".join(map(str, followees)).encode(), "follows.csv")
    relationship_imports.start_import(importer, "follows", csv_file)
    latencies = []
    while Job.objects.unfinished().for_tasks(Task.IMPORT_RELATIONSHIPS).exists():
        start_time, email_count = time.time(), len(context.smtp.received)
        post = actions.publish_post(poster, POST_TEXT)
        Client(headers={"Host": "localhost"}).post("/accounts/password/reset/", {"email": poster.email})
        wait_until(Job.objects.finished().for_tasks(Task.FAN_OUT).filter(payload__post_id=post.pk).exists)
        wait_until(lambda previous_count=email_count: len(context.smtp.received) > previous_count)
        latencies.append(time.time() - start_time)
        time.sleep(1)
    wait_until(lambda: not Job.objects.unfinished().for_tasks(Task.NOTIFY_FOLLOW).exists())
    notification_count = Notification.objects.filter(actor=importer).count()
    return [
        report_check(
            max(latencies) < 5,
            f"{len(latencies)} posts and resets: median {median(latencies):.2f} s, max {max(latencies):.2f} s",
        ),
        report_check(notification_count == IMPORT_ROW_COUNT, f"{notification_count:,} follow notifications"),
    ]


def overload_push_channel(context: ScenarioContext) -> list[bool]:
    """With the push worker stopped, the backlog of likes, follows and mentions exceeds both shedding thresholds."""
    context.workers["push"].stop()
    actor = Account.objects.create_user("actor")
    accounts = context.create_push_accounts("overloaded", backpressure.SHED_THRESHOLDS[Kind.FOLLOW] + 500)
    # The keys are the verbs in the push titles.
    recipients = {"liked": accounts[0::2], "followed": accounts[1::2], "mentioned": accounts[::100]}
    for author, followee in zip(recipients["liked"], recipients["followed"], strict=True):
        actions.like_post(actor, actions.publish_post(author, POST_TEXT).pk)
        relationships.follow_account(actor, followee)
    for account in recipients["mentioned"]:
        actions.publish_post(actor, f"{account} {POST_TEXT}")
    total_count = sum(map(len, recipients.values()))
    wait_until(lambda: get_push_backlog() == total_count, interval_seconds=0.5)
    time.sleep(THROTTLE_POLICIES[DeliveryCategory.REACTIONS].batch_delay.total_seconds())

    context.workers["push"].start()
    wait_until(lambda: not get_push_backlog(), 900, interval_seconds=0.5)
    titles = [message.content["title"] for message in context.get_push_messages("overloaded")]
    shed_counts = {verb: len(recipients[verb]) - sum(verb in title for title in titles) for verb in recipients}
    summary = ", ".join(f"{shed_counts[verb]:,} of {len(recipients[verb]):,} {verb}" for verb in recipients)
    reported_count = channel_health.get_channel_health()["push"].shed_count
    return [
        report_check(
            shed_counts["liked"] > shed_counts["followed"] > shed_counts["mentioned"] == 0, f"Shed: {summary}"
        ),
        report_check(shed_counts["liked"] < len(recipients["liked"]), "Likes were sent again below the threshold"),
        report_check(reported_count == sum(shed_counts.values()), f"{reported_count:,} counted as shed"),
        report_check(
            Notification.objects.filter(actor=actor).count() == total_count, f"All {total_count:,} are in the inboxes"
        ),
    ]
