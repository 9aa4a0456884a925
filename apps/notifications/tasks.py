from apps.accounts.events import AccountDeleted, FollowAccepted, FollowCreated, FollowRequested
from apps.notifications import channels, deletion, phones
from apps.notifications.delivery import account_mail, scheduling, sending
from apps.notifications.inbox import fan_out
from apps.notifications.models import Kind
from apps.notifications.payloads import (
    AccountMailPayload,
    DeliveryPayload,
    PhoneCodeCursor,
    PhoneCodePayload,
    SubscribersPayload,
)
from apps.outbox.batch_deletion import DeletionCursor, run_deletion_steps
from apps.outbox.registry import outbox_task
from apps.outbox.schemas import KeysetCursor, Progress
from apps.posts.events import PostAddressed, PostAnnounced, PostDeleted, PostLiked, PostReposted
from celeryconfig import Task

BATCH_SIZE = 25


@outbox_task(Task.NOTIFY_ADDRESSEES, PostAddressed, batch_size=BATCH_SIZE)
def notify_addressees(event: PostAddressed) -> Progress:
    return _report_created(fan_out.notify_addressees(event.post_id))


@outbox_task(Task.NOTIFY_LIKE, PostLiked, batch_size=BATCH_SIZE)
def notify_like(event: PostLiked) -> Progress:
    return _report_created(fan_out.notify_author(event.post_id, Kind.LIKE, event.account_id))


@outbox_task(Task.NOTIFY_REPOST, PostReposted, batch_size=BATCH_SIZE)
def notify_repost(event: PostReposted) -> Progress:
    return _report_created(fan_out.notify_author(event.post_id, Kind.REPOST, event.account_id))


@outbox_task(Task.NOTIFY_FOLLOW, FollowCreated, batch_size=BATCH_SIZE)
def notify_follow(event: FollowCreated) -> Progress:
    return _report_created(fan_out.create_notification(event.followee_id, Kind.FOLLOW, event.follower_id))


@outbox_task(Task.NOTIFY_FOLLOW_REQUEST, FollowRequested, batch_size=BATCH_SIZE)
def notify_follow_request(event: FollowRequested) -> Progress:
    return _report_created(fan_out.create_notification(event.followee_id, Kind.FOLLOW_REQUEST, event.follower_id))


@outbox_task(Task.NOTIFY_FOLLOW_ACCEPTED, FollowAccepted, batch_size=BATCH_SIZE)
def notify_follow_accepted(event: FollowAccepted) -> Progress:
    return _report_created(fan_out.create_notification(event.follower_id, Kind.FOLLOW_ACCEPTED, event.followee_id))


@outbox_task(Task.NOTIFY_SUBSCRIBERS, PostAnnounced, KeysetCursor)
def notify_subscribers(event: PostAnnounced, cursor: KeysetCursor) -> Progress:
    return fan_out.notify_subscriber_page(event.post_id, after_id=cursor.after_id)


@outbox_task(Task.SCHEDULE_SUBSCRIBERS, SubscribersPayload, KeysetCursor, batch_size=BATCH_SIZE)
def schedule_subscribers(payload: SubscribersPayload, cursor: KeysetCursor) -> Progress:
    channel = channels.CHANNELS[payload.channel]
    return scheduling.schedule_subscriber_page(channel, payload.post_id, payload.author_id, after_id=cursor.after_id)


def send_delivery(payload: DeliveryPayload) -> Progress | None:
    return sending.attempt_delivery(payload.delivery_id)


# Each channel registers the function as two tasks, because a task is routed to one queue.
for channel in channels.CHANNELS.values():
    outbox_task(channel.task, DeliveryPayload)(send_delivery)
    outbox_task(channel.bulk_task, DeliveryPayload, batch_size=BATCH_SIZE)(send_delivery)


@outbox_task(Task.SEND_ACCOUNT_MAIL, AccountMailPayload)
def send_account_mail(payload: AccountMailPayload) -> Progress | None:
    return account_mail.attempt_account_mail(payload.mail_id)


@outbox_task(Task.SEND_PHONE_CODE, PhoneCodePayload, PhoneCodeCursor)
def send_phone_code(payload: PhoneCodePayload, cursor: PhoneCodeCursor) -> Progress | None:
    return phones.send_code(payload.account_id, payload.issued_at, cursor.failed_send_count)


@outbox_task(Task.DELETE_POST_NOTIFICATIONS, PostDeleted, DeletionCursor, batch_size=BATCH_SIZE)
def delete_post_notifications(event: PostDeleted, cursor: DeletionCursor) -> Progress:
    return run_deletion_steps(deletion.POST_DELETION_STEPS, event.post_id, cursor)


@outbox_task(Task.DELETE_ACCOUNT_NOTIFICATIONS, AccountDeleted, DeletionCursor)
def delete_account_notifications(event: AccountDeleted, cursor: DeletionCursor) -> Progress:
    return run_deletion_steps(deletion.ACCOUNT_DELETION_STEPS, event.account_id, cursor)


@outbox_task(Task.DELETE_EXPIRED_NOTIFICATIONS, cursor_type=DeletionCursor)
def delete_expired_notifications(cursor: DeletionCursor) -> Progress:
    return run_deletion_steps(deletion.EXPIRY_STEPS, 0, cursor)


def _report_created(notification_count: int) -> Progress:
    return Progress(counters={"notifications": notification_count})
