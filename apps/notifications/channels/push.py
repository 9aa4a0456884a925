"""Web push: RFC 8030, encrypted by RFC 8291."""

from datetime import timedelta

import orjson
from django.db.models import QuerySet

# pywebpush is imported in `send`, because it loads aiohttp and Requests, which only the push worker needs.
from apps.notifications.channels import http, push_services
from apps.notifications.channels.base import (
    Channel,
    DestinationGoneError,
    PermanentSendError,
    RetryableSendError,
    RetryPolicy,
)
from apps.notifications.delivery.messages import Message
from apps.notifications.models import Kind, PushSubscription
from celeryconfig import Task

TIMEOUT_SECONDS = 5
# How long the push service stores a message for a browser that is offline.
MESSAGE_TTL = timedelta(days=2)
# Even if every character takes six bytes of JSON, these lengths fit the payload limit of 3,993 bytes.
MAX_TITLE_LENGTH = 150
MAX_BODY_LENGTH = 300


class PushChannel(Channel):
    name = "push"
    label = "Push"
    task = Task.SEND_PUSH
    bulk_task = Task.SEND_PUSH_BULK
    retry_policy = RetryPolicy(
        initial_backoff=timedelta(seconds=10), max_backoff=timedelta(minutes=30), max_duration=timedelta(hours=12)
    )
    default_kinds = (Kind.MENTION, Kind.REPLY, Kind.FOLLOW_REQUEST, Kind.FOLLOW_ACCEPTED, Kind.POST)

    def get_destinations(self) -> QuerySet[PushSubscription]:
        return PushSubscription.objects.all()

    def get_breaker_name(self, destination: PushSubscription) -> str:
        return f"{self.name} {push_services.get_service_name(destination.endpoint)}"

    def send_message(self, destination: PushSubscription, message: Message) -> None:
        # `PUSH_HOSTS` may have changed since the subscription was created.
        from pywebpush import WebPusher

        if not push_services.is_allowed_endpoint(destination.endpoint):
            raise PermanentSendError("The endpoint is not on an allowed push service.")
        # A browser replaces a notification that has the same tag, so a duplicate is displayed once.
        payload = {
            "tag": message.id.hex,
            "title": message.title[:MAX_TITLE_LENGTH],
            "body": message.preview[:MAX_BODY_LENGTH],
            "url": message.url,
        }
        keys = {"p256dh": destination.p256dh, "auth": destination.auth}
        encrypted = WebPusher({"endpoint": destination.endpoint, "keys": keys}).encode(orjson.dumps(payload))
        headers = {
            "Authorization": push_services.create_authorization_header(destination.endpoint),
            "Content-Encoding": "aes128gcm",
            "TTL": str(int(MESSAGE_TTL.total_seconds())),
        }
        response = http.send_post_request(
            destination.endpoint, data=encrypted["body"], headers=headers, timeout_seconds=TIMEOUT_SECONDS
        )
        reason = f"HTTP {response.status_code}"
        if response.status_code in (404, 410):
            PushSubscription.objects.filter(pk=destination.pk).delete()
            raise DestinationGoneError(reason)
        # Microsoft's service throttles with 406.
        if response.status_code in (406, 429):
            raise RetryableSendError(reason, http.get_retry_after_seconds(response))
        if response.status_code >= 300:
            raise PermanentSendError(reason)
