"""One attempt at a delivery: lease it under a row lock, send with no lock held, then record the result."""

import random
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.notifications import channels, preferences
from apps.notifications.channels import Channel
from apps.notifications.channels.base import (
    DestinationGoneError,
    PermanentSendError,
    ProviderOutageError,
    RetryableSendError,
    SendError,
)
from apps.notifications.delivery import backpressure, circuit_breakers, messages, timing
from apps.notifications.delivery.jobs import enqueue_delivery
from apps.notifications.delivery.messages import Message
from apps.notifications.models import Delivery, DeliveryStatus
from apps.outbox.schemas import Progress

# Several jobs can refer to one delivery, so it has its own lease, which is longer than any send task's timeout.
LEASE_DURATION = timedelta(minutes=2)
# The value of `last_error` while a delivery is leased. It remains if the worker crashes.
NO_RESULT_ERROR = "No result was recorded."
MAX_COOLDOWN_JITTER = timedelta(minutes=15)


class Attempt(NamedTuple):
    message: Message
    destinations: list[Any]
    allowed_breaker_names: set[str]


def attempt_delivery(delivery_id: UUID) -> Progress | None:
    with transaction.atomic():
        unfinished = Delivery.objects.filter(pk=delivery_id, finished_at=None).select_related("recipient")
        delivery = unfinished.select_for_update(of=["self"], no_key=True).first()
        if delivery is None:
            return None
        channel = channels.CHANNELS[delivery.channel]
        attempt = None
        if delivery.next_attempt_at <= timezone.now():
            attempt = _lease_delivery(delivery, channel)
            delivery.save()
    if attempt:
        errors = _send_to_destinations(delivery, channel, attempt)
        _apply_send_result(delivery, channel, errors)
        # `save` would insert the row again if it was deleted with its account during the send.
        result_fields = ("status", "next_attempt_at", "finished_at", "delivered_destination_ids", "last_error")
        Delivery.objects.filter(pk=delivery.pk).update(**{field: getattr(delivery, field) for field in result_fields})
    if delivery.finished_at:
        return None
    return Progress(repeat=True, delay_seconds=max(0.001, (delivery.next_attempt_at - timezone.now()).total_seconds()))


@transaction.atomic
def retry_deliveries(deliveries: QuerySet[Delivery]) -> int:
    """Resets and enqueues those of `deliveries` that failed, and returns their number."""
    failed_deliveries = list(
        Delivery.objects.filter(pk__in=deliveries.values("pk"), status=DeliveryStatus.FAILED).select_for_update()
    )
    now = timezone.now()
    Delivery.objects.filter(pk__in=[delivery.pk for delivery in failed_deliveries]).update(
        status=DeliveryStatus.SENDING,
        attempts=0,
        ready_at=now,
        next_attempt_at=now,
        first_attempt_at=now,
        finished_at=None,
    )
    for delivery in failed_deliveries:
        enqueue_delivery(delivery.pk, delivery.channel, delivery.category)
    return len(failed_deliveries)


def _lease_delivery(delivery: Delivery, channel: Channel) -> Attempt | None:
    """Returns the attempt to make, or None after finishing or rescheduling `delivery`. The caller saves it."""
    now = timezone.now()
    # Without this check, a message that crashes its worker would be retried indefinitely.
    if delivery.last_error == NO_RESULT_ERROR and _is_past_retry_deadline(delivery, channel, now):
        _finish_delivery(delivery, DeliveryStatus.FAILED, NO_RESULT_ERROR)
        return None
    recipient_preferences = preferences.get_preferences(delivery.recipient_id)
    if (send_time := timing.get_earliest_send_time(delivery, recipient_preferences, now)) > now:
        delivery.ready_at = delivery.next_attempt_at = send_time
        return None
    if backpressure.shed_reactions(delivery, channel) and not delivery.items.exists():
        _finish_delivery(delivery, DeliveryStatus.SKIPPED, "Shed under backlog.")
        return None
    destinations = list(
        channel.get_account_destinations(delivery.recipient_id).exclude(pk__in=delivery.delivered_destination_ids)
    )
    breaker_names = set(map(channel.get_breaker_name, destinations))
    if cooldown_end := circuit_breakers.get_cooldown_end(breaker_names):
        _reschedule_after_cooldown(delivery, channel, cooldown_end)
        return None

    message = None
    if destinations and delivery.recipient.is_active and channel.is_configured():
        message = messages.compose_message(delivery, preferences.get_enabled_kinds(recipient_preferences, channel))
    if message is None:
        status = DeliveryStatus.SENT if delivery.delivered_destination_ids else DeliveryStatus.SKIPPED
        _finish_delivery(delivery, status, "Nothing left to send.")
        return None
    if not (allowed_breaker_names := set(filter(circuit_breakers.allow_request, breaker_names))):
        _reschedule_after_cooldown(delivery, channel, now + circuit_breakers.COOLDOWN)
        return None
    if not delivery.attempts and (quota_reset_time := channel.reserve_quota(delivery.recipient_id)):
        delivery.ready_at = delivery.next_attempt_at = quota_reset_time
        return None

    delivery.status = DeliveryStatus.SENDING
    delivery.next_attempt_at = now + LEASE_DURATION
    delivery.last_error = NO_RESULT_ERROR
    delivery.first_attempt_at = delivery.first_attempt_at or now
    delivery.attempts += 1
    return Attempt(message, destinations, allowed_breaker_names)


def _send_to_destinations(delivery: Delivery, channel: Channel, attempt: Attempt) -> list[SendError]:
    """Records on `delivery` each destination that accepts the message, and returns the errors of the others."""
    errors: list[SendError] = []
    failed_breaker_names = set()
    for destination in attempt.destinations:
        breaker_name = channel.get_breaker_name(destination)
        if breaker_name not in attempt.allowed_breaker_names:
            errors.append(
                RetryableSendError(circuit_breakers.BREAKER_OPEN_ERROR, circuit_breakers.COOLDOWN.total_seconds())
            )
            continue
        # One outage per attempt, so that one account's failing destinations cannot open the breaker for all accounts.
        count_outage = breaker_name not in failed_breaker_names
        try:
            with circuit_breakers.record_send_result(breaker_name, count_outage=count_outage):
                channel.send_message(destination, attempt.message)
        except SendError as error:
            errors.append(error)
            if isinstance(error, ProviderOutageError):
                failed_breaker_names.add(breaker_name)
        else:
            delivery.delivered_destination_ids.append(destination.pk)
    return errors


def _apply_send_result(delivery: Delivery, channel: Channel, errors: list[SendError]) -> None:
    last_error = "; ".join(dict.fromkeys(map(str, errors)))
    if requested_delays := [error.retry_after_seconds for error in errors if isinstance(error, RetryableSendError)]:
        # Retry-After is added to the backoff, but cannot keep a delivery pending past `max_duration`.
        retry_after = timedelta(seconds=min(max(requested_delays), channel.retry_policy.max_duration.total_seconds()))
        delay = retry_after + channel.retry_policy.get_backoff(delivery.attempts)
        _reschedule_delivery(delivery, channel, timezone.now() + delay, last_error)
    elif delivery.delivered_destination_ids:
        _finish_delivery(delivery, DeliveryStatus.SENT, last_error)
    else:
        is_rejected = any(
            isinstance(error, PermanentSendError) and not isinstance(error, DestinationGoneError) for error in errors
        )
        _finish_delivery(delivery, DeliveryStatus.FAILED if is_rejected else DeliveryStatus.SKIPPED, last_error)


def _reschedule_after_cooldown(delivery: Delivery, channel: Channel, cooldown_end: datetime) -> None:
    """Counts no attempt. The jitter grows with the delivery's age, so a long outage's backlog is polled less often."""
    overdue_duration = timezone.now() - delivery.ready_at
    max_jitter = min(max(circuit_breakers.COOLDOWN / 2, overdue_duration / 4), MAX_COOLDOWN_JITTER)
    last_error = delivery.last_error or circuit_breakers.BREAKER_OPEN_ERROR
    _reschedule_delivery(delivery, channel, cooldown_end + max_jitter * random.random(), last_error)


def _reschedule_delivery(delivery: Delivery, channel: Channel, attempt_time: datetime, last_error: str) -> None:
    """Marks `delivery` as failed instead if `attempt_time` is past its retry deadline."""
    if _is_past_retry_deadline(delivery, channel, attempt_time):
        _finish_delivery(delivery, DeliveryStatus.FAILED, last_error)
    else:
        delivery.next_attempt_at, delivery.last_error = attempt_time, last_error


def _is_past_retry_deadline(delivery: Delivery, channel: Channel, attempt_time: datetime) -> bool:
    return attempt_time - (delivery.first_attempt_at or delivery.ready_at) > channel.retry_policy.max_duration


def _finish_delivery(delivery: Delivery, status: DeliveryStatus, last_error: str) -> None:
    delivery.status, delivery.last_error, delivery.finished_at = status, last_error, timezone.now()
