"""Fills a site that has no workers, and prints as JSON what the upgrade test needs to know about the data.

Release 0.1.0 runs this script in its `feedsite shell`, so the script uses that release's modules and names. Do not
update them when the current code is renamed.
"""

import io
import json
from datetime import timedelta
from unittest import mock

from allauth.account.models import EmailAddress
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.mail import send_mail
from django.db.models import F
from django.db.models.functions import Now
from django.test import override_settings
from django.utils import timezone
from PIL import Image

import celeryconfig
from apps.accounts import actions as relationships
from apps.accounts import deletion, graph_import, modes, profiles
from apps.accounts.lists import imports
from apps.accounts.models import Account, FanoutMode, Follow
from apps.api import tokens
from apps.notifications import account_mail, phones, preferences, unsubscribing
from apps.notifications.channels.base import Refused, TryLater
from apps.notifications.models import AccountMail, Delivery, Preferences
from apps.ops import history, moderation, status
from apps.ops.models import Incident, Reading
from apps.outbox import actions as outbox
from apps.outbox import drain, handlers, runner, totals, turns
from apps.outbox.models import Event
from apps.posts import actions as posts
from apps.posts import photos, reports
from apps.posts.models import Like
from feedsite.celery import app

PASSWORD = "correct horse battery"
PASSWORD_HASH = make_password(PASSWORD)
FOLLOWER_COUNT = 2500
IMPORT_ROW_COUNT = 60
DIGEST_DELAY = timedelta(seconds=25)
# With these, a job over five rows stores a cursor after its first page.
PAGE_SIZE_CONSTANTS = [
    "apps.accounts.counts.FOLD_BATCH",
    "apps.accounts.profiles.ACCEPT_BATCH",
    "apps.accounts.sweeps.BATCH",
    "apps.api.tasks.BATCH",
    "apps.notifications.fan_out.PAGE_SIZE",
    "apps.notifications.scheduling.PAGE_SIZE",
    "apps.posts.clean_up.POSTS_AT_A_TIME",
    "apps.posts.counts.FOLD_BATCH",
]

app.loader.import_default_modules()
turns.TURN_SECONDS = 0
manifest = {"password": PASSWORD, "post_ids": {}, "dead_lettered_jobs": {}}


def create_account(username, *, email_pace=None):
    """With `email_pace`, the account has a verified address."""
    account = Account.objects.create(username=username, password=PASSWORD_HASH)
    if email_pace:
        EmailAddress.objects.create(user=account, email=f"{username}@example.com", verified=True, primary=True)
        Preferences.objects.create(account=account, email_pace=email_pace)
    return account


def create_image(color):
    buffer = io.BytesIO()
    Image.new("RGB", (64, 48), color).save(buffer, "JPEG")
    return SimpleUploadedFile("image.jpg", buffer.getvalue())


def publish_post(name, author, text, **options):
    post = posts.publish(author, text, **options)
    manifest["post_ids"][name] = post.pk
    return post


def run_page(job):
    job.refresh_from_db()
    runner.run(handlers.registered()[job.destination], [{"id": str(job.pk), "step": job.headers.get("step", 0)}])
    job.refresh_from_db()


def get_job(task, **payload):
    return Event.objects.pending().get(destination=task, body__contains=payload)


def start_job(task, **payload):
    """Runs one page, which must leave the job with a cursor."""
    job = get_job(task, **payload)
    run_page(job)
    assert job.headers.get("cursor") is not None, (task, job.headers)
    return job


def dead_letter_job(name, job, failing_function):
    error = f"Injected failure of the {name} job"
    with mock.patch(failing_function, side_effect=RuntimeError(error)):
        for _ in range(runner.ATTEMPTS):
            run_page(job)
    assert Event.objects.parked().filter(pk=job.pk).exists()
    manifest["dead_lettered_jobs"][name] = {"id": str(job.pk), "error": error}


def run_due_jobs():
    while drain.due_tasks():
        for job in Event.objects.pending().filter(expires_at__lte=Now()):
            run_page(job)
            while job.headers.get("cursor") not in (None, "waiting") and not job.retry:
                run_page(job)
    assert not Event.objects.unfinished().filter(retry__gt=0).exists()


# Data with no unfinished job.

graph_import.load((f"follower{index}", "popular") for index in range(FOLLOWER_COUNT))
popular = Account.objects.get(username="popular")
followers = list(Account.objects.filter(username__startswith="follower").order_by("id")[:5])
reader, author, celebrity, recipient = map(create_account, ["reader", "author", "celebrity", "recipient"])
moderator, operator, protected = map(create_account, ["moderator", "operator", "protected"])
deleted, importer, unlocked, announcer = map(create_account, ["deleted", "importer", "unlocked", "announcer"])
immediate, subscriber, forgetful, rejected = (
    create_account(username, email_pace="at_once") for username in ("immediate", "subscriber", "forgetful", "rejected")
)
due_soon, due_later = (create_account(username, email_pace="hourly") for username in ("due_soon", "due_later"))

modes.pin(celebrity, FanoutMode.PULL, operator=moderator)
profiles.update_profile(author, display_name="Ève Автор", bio="A bio", avatar=create_image("red"))
relationships.follow(reader, author)
relationships.follow(reader, celebrity, notify=True)
relationships.follow(author, reader)
relationships.mute(reader, followers[0], seconds=86400)
relationships.block(reader, followers[1])
publish_post("public", author, "Привет #upgrade @reader", photo_ids=[photos.upload(author, create_image("blue")).pk])
private_photo = photos.upload(author, create_image("green"), "A description")
publish_post("private", author, "For followers", visibility="private", warning="Spoiler", photo_ids=[private_photo.pk])
pulled_post = publish_post("pulled", celebrity, "Merged on read")
posts.like(reader, pulled_post.pk)
posts.like(author, posts.publish(reader, "A reply", in_reply_to_id=pulled_post.pk).pk)

moderation.appoint_moderator(moderator)
reports.report(reader, author, category="spam", comment="An open report", post_ids=[manifest["post_ids"]["public"]])
Account.objects.filter(pk=operator.pk).update(is_staff=True)
operator.user_permissions.set(Permission.objects.filter(codename__regex="^(view|change)_"))
manifest["totp_secret"] = generate_totp_secret()
TOTP.activate(protected, manifest["totp_secret"])
manifest["recovery_code"] = RecoveryCodes.activate(protected).get_unused_codes()[0]
manifest["unsubscribe_url"] = unsubscribing.link_for(create_account("unsubscriber", email_pace="at_once").pk)

deleted_post = publish_post("deleted", recipient, "To be deleted")
stuck_post = publish_post("dead_lettered_deletion", recipient, "To be deleted by a job that fails")
liked_post = publish_post("liked", recipient, "To be liked")
profiles.update_profile(deleted, avatar=create_image("black"))
manifest["deleted_avatar"] = deleted.avatar.name
EmailAddress.objects.create(user=deleted, email="deleted@example.com")
tokens.issue([deleted.pk] * 5)
profiles.update_profile(unlocked, locked=True)
for follower in followers:
    posts.like(follower, deleted_post.pk)
    posts.like(follower, stuck_post.pk)
    posts.publish(follower, "Hello @deleted", visibility="direct")
    posts.like(deleted, posts.publish(follower, "Liked by an account that is deleted later").pk)
    posts.publish(deleted, "By an account that is deleted later")
    relationships.follow(follower, deleted)
    relationships.follow(follower, unlocked)
    relationships.follow(follower, announcer, notify=True)
relationships.follow(subscriber, announcer, notify=True)
preferences.choose_kinds(subscriber, {"email": ["post"]})
posts.publish(author, "Hello @rejected", visibility="direct")
manifest["delivery_error"] = "SMTP 550 for the recipient"
with mock.patch("apps.notifications.channels.email.hand_over", side_effect=Refused(manifest["delivery_error"])):
    # The account counts inside a status change only once these have run.
    outbox.enqueue_periodic("accounts.classify")
    outbox.enqueue_periodic("posts.fold_counts")
    run_due_jobs()

# Jobs that have stored a cursor.

for constant in PAGE_SIZE_CONSTANTS:
    mock.patch(constant, 2).start()

start_job("feeds.fan_out_large", post_id=publish_post("large_fan_out", popular, "To many followers").pk)

posts.delete(recipient, deleted_post.pk)
start_job("posts.sweep_post", post_id=deleted_post.pk)
start_job("notifications.forget_post", post_id=deleted_post.pk)

deletion.delete_account(deleted)
for task in ("accounts.sweep_account", "posts.sweep_account", "notifications.forget_account", "api.forget_account"):
    start_job(task)

addresses = "\n".join(f"follower{index}" for index in range(100, 100 + IMPORT_ROW_COUNT))
imports.start(importer, "follows", SimpleUploadedFile("following_accounts.csv", addresses.encode()))
start_job("accounts.import_list")

profiles.update_profile(unlocked, locked=False)
start_job("accounts.accept_waiting_requests")

announcement = publish_post("announced_in_part", announcer, "First announcement")
start_job("notifications.announce", post_id=announcement.pk)
announcement = publish_post("scheduled_in_part", announcer, "Second announcement")
announce_job = start_job("notifications.announce", post_id=announcement.pk)
while announce_job.headers["cursor"]:
    run_page(announce_job)
start_job("notifications.schedule_subscribers", channel="email")

send_mail("Deferred mail", "Body", None, ["deferred@example.com"], connection=account_mail.OutboxBackend())
with mock.patch("apps.notifications.account_mail.hand_over", side_effect=TryLater("SMTP 450 for the recipient")):
    start_job("notifications.account_mail")

with (
    override_settings(SMS_URL="configured"),
    mock.patch("apps.notifications.phones.send_text", side_effect=TryLater("HTTP 429")),
):
    phones.request_code(reader, "+44 7400 123456")
    code_job = start_job("notifications.send_code")
Event.objects.filter(pk=code_job.pk).update(added=Now(), expires_at=Now())

for follower in followers:
    posts.like(follower, liked_post.pk)
for _ in range(5):
    AccountMail.objects.create(subject="Expired", gave_up=True, created_at=timezone.now() - timedelta(days=30))
for task in celeryconfig.beat_schedule:
    outbox.enqueue_periodic(task)
for task in ("accounts.classify", "posts.fold_counts", "notifications.purge"):
    start_job(task)

# Dead-lettered jobs, with and without a cursor.

posts.delete(recipient, stuck_post.pk)
dead_letter_job("deletion", start_job("posts.sweep_post", post_id=stuck_post.pk), "apps.accounts.sweeps.advance")
posts.like(celebrity, liked_post.pk)
like_job = get_job("notifications.liked", account_id=celebrity.pk)
dead_letter_job("like", like_job, "apps.notifications.fan_out.notify_author")

# Jobs that have not started.

posts.like(announcer, liked_post.pk)
posts.repost(importer, liked_post.pk)
relationships.follow(moderator, recipient)
profiles.update_profile(recipient, locked=True)
relationships.follow(operator, recipient)
posts.publish(moderator, "Hello @recipient")
run_page(get_job("notifications.addressed", post_id=posts.publish(moderator, "Hello @immediate").pk))
for channel in ("push", "sms"):
    for lane in ("personal", "posts"):
        delivery = Delivery.objects.create(recipient=immediate, channel=channel, lane=lane)
        outbox.enqueue(delivery.task, delivery_id=str(delivery.pk))

# Digests that are scheduled for later.

digest_post = posts.publish(moderator, "A digest for @due_soon and @due_later")
run_page(get_job("notifications.addressed", post_id=digest_post.pk))
Delivery.objects.filter(recipient=due_soon).update(created_at=F("created_at") - timedelta(hours=1) + DIGEST_DELAY)
digests = Delivery.objects.filter(recipient__in=[due_soon, due_later])
manifest["scheduled_job_ids"] = [str(start_job(digest.task, delivery_id=str(digest.pk)).pk) for digest in digests]
manifest["digest_due_at"] = Delivery.objects.get(recipient=due_soon).ready_at.timestamp()

pending_jobs = Event.objects.pending()
missing_tasks = set(handlers.registered()) - set(pending_jobs.values_list("destination", flat=True))
assert not missing_tasks, f"No job is pending for {missing_tasks}."
manifest["pending_job_ids"] = [str(job.pk) for job in pending_jobs if job.body]
# A fan-out's first page includes the author. A page at or before the cursor must not be counted again.
manifest["remaining_fan_out_recipients"] = sum(
    Follow.objects.filter(followee_id=job.body["author_id"], follower_id__gt=job.headers.get("cursor", 0)).count()
    + ("cursor" not in job.headers)
    for job in pending_jobs.filter(destination__startswith="feeds.fan_out")
)

# Counters, and the dashboard's history from half an hour ago.

counter_names = [
    *("feed_inserts", "feeds_skipped", "timeline_writes", "opens_from_cache", "opens_from_sql", "audit_lists"),
    *(f"{channel}_{name}" for channel in ("push", "email", "sms") for name in ("sent", "failures", "shed")),
    *("account_mail_sent", "account_mail_failures", "audit_differences"),
]
totals.add({name: index * 1_000_000 for index, name in enumerate(counter_names, 1)})
for index in range(3):
    sampled_at = timezone.now() - timedelta(minutes=30) + index * history.STEP
    values = {name: (value or 0) + index + 1 for name, value in history.figures_of(status.read()).items()}
    Reading.objects.create(turn=sampled_at.timestamp() // 10, at=sampled_at, figures=values)
manifest["incident_detail"] = "An incident that ended before the upgrade."
Incident.objects.create(
    alert="BeatSilent", detail=manifest["incident_detail"], raised=True, began_at=sampled_at, ended_at=timezone.now()
)

usernames = ["reader", "recipient", "importer", "unlocked", "subscriber", "admin"]
account_ids = dict(Account.objects.filter(username__in=[*usernames, "deleted"]).values_list("username", "id"))
manifest["account_ids"] = account_ids
manifest["tokens"] = dict(zip(usernames, tokens.issue([account_ids[name] for name in usernames]), strict=True))
manifest["like_count"] = Like.objects.filter(post_id=liked_post.pk).count()
manifest |= {"follower_count": len(followers), "import_row_count": IMPORT_ROW_COUNT}
print(json.dumps(manifest))
