import uuid
from itertools import batched

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Case, Value, When

NEW_TASK_NAMES = {
    "accounts.accept_waiting_requests": "accounts.accept_follow_requests",
    "accounts.classify": "accounts.classify_accounts",
    "accounts.delete_files": "media.delete_files",
    "accounts.import_list": "transfer.import_relationships",
    "accounts.purge_imports": "transfer.delete_expired_imports",
    "accounts.sweep_account": "accounts.delete_account_relationships",
    "api.forget_account": "api.delete_account_tokens",
    "api.purge_codes": "api.delete_expired_grants",
    "feeds.upkeep": "feeds.maintain_feeds",
    "notifications.accepted": "notifications.notify_follow_accepted",
    "notifications.account_mail": "notifications.send_account_mail",
    "notifications.addressed": "notifications.notify_addressees",
    "notifications.announce": "notifications.notify_subscribers",
    "notifications.email": "notifications.send_email",
    "notifications.email_bulk": "notifications.send_email_bulk",
    "notifications.followed": "notifications.notify_follow",
    "notifications.forget_account": "notifications.delete_account_notifications",
    "notifications.forget_post": "notifications.delete_post_notifications",
    "notifications.liked": "notifications.notify_like",
    "notifications.purge": "notifications.delete_expired_notifications",
    "notifications.push": "notifications.send_push",
    "notifications.push_bulk": "notifications.send_push_bulk",
    "notifications.reposted": "notifications.notify_repost",
    "notifications.requested": "notifications.notify_follow_request",
    "notifications.send_code": "notifications.send_phone_code",
    "notifications.sms": "notifications.send_sms",
    "notifications.sms_bulk": "notifications.send_sms_bulk",
    "outbox.purge": "outbox.maintain_jobs",
    "posts.fold_counts": "posts.aggregate_counters",
    "posts.purge_photos": "posts.delete_expired_uploads",
    "posts.sweep_account": "posts.delete_account_posts",
    "posts.sweep_post": "posts.delete_post_references",
    "web.forget_account": "web.delete_account_credentials",
    "web.purge_sessions": "web.delete_expired_sessions",
}
# A deletion cursor was [step index, key].
DELETION_STEP_NAMES = {
    "accounts.sweep_account": [
        "following",
        "followers",
        "incoming_requests",
        "outgoing_requests",
        "own_restrictions",
        "targeting_restrictions",
        "import_rows",
    ],
    "posts.sweep_post": ["photos", "concurrent_reposts", "reposts", "likes"],
    "posts.sweep_account": ["photos", "posts", "likes"],
    "notifications.purge": [
        "groups",
        "announcements",
        "notifications",
        "deliveries",
        "account_mail",
        "breakers",
        "quotas",
    ],
    "notifications.forget_post": ["groups", "announcements", "notifications", "delivery_items"],
    "notifications.forget_account": [
        "phone",
        "push_subscriptions",
        "preferences",
        "inbox",
        "deliveries",
        "groups",
        "announcements",
        "notifications",
    ],
}
# These cursors were a bare id.
KEYSET_TASKS = {
    "accounts.import_list",
    "feeds.fan_out",
    "feeds.fan_out_large",
    "notifications.announce",
    "notifications.schedule_subscribers",
}
BATCH_SIZE = 1000


def convert_cursor(task_name: str, cursor: object) -> dict[str, object] | None:
    match cursor:
        case [int(index), int(key)] if index < len(DELETION_STEP_NAMES.get(task_name, ())):
            return {"step": DELETION_STEP_NAMES[task_name][index], "after_key": key}
        case int() if task_name in KEYSET_TASKS:
            return {"after_id": cursor}
        case int() if task_name == "notifications.send_code":
            return {"failed_send_count": cursor}
    # "more", "waiting" and True stored no position.
    return None


def convert_jobs(apps: Apps, schema_editor: object) -> None:
    jobs = apps.get_model("django_outbox_pattern", "Published").objects
    # A job that has never run has no other header than its correlation id.
    for batch in batched(jobs.filter(headers__has_key="step").iterator(BATCH_SIZE), BATCH_SIZE, strict=False):
        started_jobs = [job for job in batch if isinstance(job.headers, dict)]
        for job in started_jobs:
            job.headers = {
                "correlation_id": job.headers.get("correlation_id", job.id.hex),
                "cursor": convert_cursor(job.destination, job.headers.get("cursor")),
                "counters": job.headers.get("tally") or {},
                "error": job.headers.get("error", ""),
            }
        jobs.bulk_update(started_jobs, ["headers"])
    for old_name, new_name in NEW_TASK_NAMES.items():
        # The id of a periodic job is derived from its task name.
        jobs.filter(id=uuid.uuid5(uuid.NAMESPACE_OID, old_name)).update(id=uuid.uuid5(uuid.NAMESPACE_OID, new_name))
    renamed = Case(*(When(destination=old, then=Value(new)) for old, new in NEW_TASK_NAMES.items()))
    jobs.filter(destination__in=NEW_TASK_NAMES).update(destination=renamed)


class Migration(migrations.Migration):
    """Renames tasks, and converts each job's cursor to the JSON of its typed cursor."""

    dependencies = [("outbox", "0003_standard_names")]

    operations = [migrations.RunPython(convert_jobs)]
