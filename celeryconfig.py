"""Celery's configuration: queues, worker roles, each task's queue and timeout, and the beat schedule."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, StrEnum

from django.conf import settings

broker_url = settings.CELERY_BROKER_URL
broker_connection_retry_on_startup = True
broker_connection_max_retries = None
broker_transport_options = {
    # A worker consumes its queues in the order that `worker_roles` lists them.
    "queue_order_strategy": "priority",
    # One Redis list per queue, so that its length is the queue's depth.
    "priority_steps": [0],
    # The outbox sends lost messages again, so the broker need not keep a copy of each until it is acknowledged.
    "ack_emulation": False,
    # An unresponsive broker must not block the sender.
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
}
# The outbox provides retries: a message that is lost or cannot be sent is sent again when its job's lease expires.
task_publish_retry = False
task_ignore_result = True
# A prefetched message would jump ahead of more urgent ones that arrive later.
worker_prefetch_multiplier = 1
worker_send_task_events = True
worker_hijack_root_logger = False
# Celery would otherwise reconnect to Postgres for every task. It reads this setting by its upper-case name only.
CELERY_DB_REUSE_MAX = 1_000_000


class Queue(StrEnum):
    FEEDS_SMALL = "feeds_small"
    FEEDS_LARGE = "feeds_large"
    NOTIFICATIONS = "notifications"
    MAINTENANCE = "upkeep"
    # Long chains. The background worker consumes this queue last, so they delay no other work.
    BULK = "notifications_bulk"
    ACCOUNT_MAIL = "account_mail"
    # Each channel has a queue for mentions, replies and follow requests, and a lower-priority one for the rest.
    PUSH = "push"
    PUSH_BULK = "push_bulk"
    EMAIL = "email"
    EMAIL_BULK = "email_bulk"
    SMS = "sms"
    SMS_BULK = "sms_bulk"


# The queues of each worker role, highest priority first. The two feed roles use opposite orders, so small fan-outs
# always have a worker that prefers them and large ones never starve.
worker_roles = {
    "feeds-small": [Queue.FEEDS_SMALL, Queue.FEEDS_LARGE],
    "feeds-large": [Queue.FEEDS_LARGE, Queue.FEEDS_SMALL],
    "background": [Queue.NOTIFICATIONS, Queue.MAINTENANCE, Queue.BULK],
    "push": [Queue.PUSH, Queue.PUSH_BULK],
    # Only this role connects to the mail server, so an unresponsive server delays nothing but mail.
    "email": [Queue.ACCOUNT_MAIL, Queue.EMAIL, Queue.EMAIL_BULK],
    "sms": [Queue.SMS, Queue.SMS_BULK],
}


@dataclass(frozen=True)
class TaskSpec:
    task_name: str  # Stored in outbox jobs, so changing it needs a data migration.
    queue: Queue
    timeout_seconds: float  # For one page of a job.


class Task(TaskSpec, Enum):
    """Every task. The app that the name starts with implements it in its `tasks` module."""

    FAN_OUT = "feeds.fan_out", Queue.FEEDS_SMALL, 10
    FAN_OUT_LARGE = "feeds.fan_out_large", Queue.FEEDS_LARGE, 10

    NOTIFY_ADDRESSEES = "notifications.notify_addressees", Queue.NOTIFICATIONS, 10
    NOTIFY_LIKE = "notifications.notify_like", Queue.NOTIFICATIONS, 10
    NOTIFY_REPOST = "notifications.notify_repost", Queue.NOTIFICATIONS, 10
    NOTIFY_FOLLOW = "notifications.notify_follow", Queue.NOTIFICATIONS, 10
    NOTIFY_FOLLOW_REQUEST = "notifications.notify_follow_request", Queue.NOTIFICATIONS, 10
    NOTIFY_FOLLOW_ACCEPTED = "notifications.notify_follow_accepted", Queue.NOTIFICATIONS, 10
    NOTIFY_SUBSCRIBERS = "notifications.notify_subscribers", Queue.NOTIFICATIONS, 10
    SCHEDULE_SUBSCRIBERS = "notifications.schedule_subscribers", Queue.BULK, 10

    # A send makes several network calls, each with a timeout of its own.
    SEND_ACCOUNT_MAIL = "notifications.send_account_mail", Queue.ACCOUNT_MAIL, 110
    SEND_PUSH = "notifications.send_push", Queue.PUSH, 110
    SEND_PUSH_BULK = "notifications.send_push_bulk", Queue.PUSH_BULK, 110
    SEND_EMAIL = "notifications.send_email", Queue.EMAIL, 110
    SEND_EMAIL_BULK = "notifications.send_email_bulk", Queue.EMAIL_BULK, 110
    SEND_SMS = "notifications.send_sms", Queue.SMS, 30
    SEND_SMS_BULK = "notifications.send_sms_bulk", Queue.SMS_BULK, 30
    SEND_PHONE_CODE = "notifications.send_phone_code", Queue.SMS, 30

    ACCEPT_FOLLOW_REQUESTS = "accounts.accept_follow_requests", Queue.BULK, 60
    IMPORT_RELATIONSHIPS = "transfer.import_relationships", Queue.BULK, 60

    DELETE_ACCOUNT_RELATIONSHIPS = "accounts.delete_account_relationships", Queue.BULK, 60
    DELETE_ACCOUNT_POSTS = "posts.delete_account_posts", Queue.BULK, 60
    DELETE_ACCOUNT_NOTIFICATIONS = "notifications.delete_account_notifications", Queue.BULK, 60
    DELETE_ACCOUNT_CREDENTIALS = "web.delete_account_credentials", Queue.MAINTENANCE, 60
    DELETE_ACCOUNT_TOKENS = "api.delete_account_tokens", Queue.MAINTENANCE, 60
    DELETE_POST_REFERENCES = "posts.delete_post_references", Queue.BULK, 60
    DELETE_POST_NOTIFICATIONS = "notifications.delete_post_notifications", Queue.BULK, 60
    DELETE_FILES = "media.delete_files", Queue.MAINTENANCE, 60

    CLASSIFY_ACCOUNTS = "accounts.classify_accounts", Queue.MAINTENANCE, 30
    AGGREGATE_POST_COUNTERS = "posts.aggregate_counters", Queue.MAINTENANCE, 30
    MAINTAIN_FEEDS = "feeds.maintain_feeds", Queue.MAINTENANCE, 60
    MAINTAIN_OUTBOX = "outbox.maintain_jobs", Queue.MAINTENANCE, 60
    DELETE_EXPIRED_IMPORTS = "transfer.delete_expired_imports", Queue.MAINTENANCE, 60
    DELETE_EXPIRED_UPLOADS = "posts.delete_expired_uploads", Queue.MAINTENANCE, 60
    DELETE_EXPIRED_SESSIONS = "web.delete_expired_sessions", Queue.MAINTENANCE, 60
    DELETE_EXPIRED_GRANTS = "api.delete_expired_grants", Queue.MAINTENANCE, 60
    DELETE_EXPIRED_NOTIFICATIONS = "notifications.delete_expired_notifications", Queue.BULK, 60


task_default_queue = Queue.MAINTENANCE.value
task_routes = {task.task_name: {"queue": task.queue.value} for task in Task}

PERIODIC_TASKS = {
    Task.CLASSIFY_ACCOUNTS: timedelta(seconds=5),
    Task.AGGREGATE_POST_COUNTERS: timedelta(seconds=5),
    Task.MAINTAIN_FEEDS: timedelta(minutes=1),
    Task.MAINTAIN_OUTBOX: timedelta(minutes=1),
    Task.DELETE_EXPIRED_IMPORTS: timedelta(hours=1),
    Task.DELETE_EXPIRED_UPLOADS: timedelta(hours=1),
    Task.DELETE_EXPIRED_SESSIONS: timedelta(hours=1),
    Task.DELETE_EXPIRED_GRANTS: timedelta(hours=1),
    Task.DELETE_EXPIRED_NOTIFICATIONS: timedelta(hours=1),
}
beat_scheduler = "apps.outbox.scheduler:OutboxScheduler"
beat_schedule = {
    task.task_name: {"task": task.task_name, "schedule": interval} for task, interval in PERIODIC_TASKS.items()
}
