"""The health of each notification channel."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from apps.notifications import channels
from apps.notifications.delivery import account_mail, backpressure, circuit_breakers
from apps.notifications.models import AccountMail, Breaker, Delivery, DeliveryStatus
from apps.outbox import counters


@dataclass(frozen=True)
class ChannelHealth:
    is_configured: bool
    backlog_count: int  # Overdue messages. Those that wait for a digest or for quiet hours to end are not overdue.
    oldest_backlog_seconds: float
    failed_count: int  # Failed messages that the admin still lists.
    is_breaker_open: bool  # Whether the circuit breaker of any of the channel's providers is open.
    last_error: str  # From the current series of consecutive failures.
    # Cumulative counters.
    sent_count: int
    failed_attempt_count: int  # Failed attempts, including those that were retried.
    shed_count: int  # Counts notifications, not messages.


def get_channel_health() -> dict[str, ChannelHealth]:
    """By channel name. Account mail is reported as a separate channel."""
    counter_values = counters.get_counters()
    # For each channel, the breaker with the most failures.
    breakers = {
        circuit_breakers.get_channel_name(breaker.name): breaker
        for breaker in Breaker.objects.order_by("failure_count")
    }

    def measure_channel(
        name: str, *, is_configured: bool, overdue: QuerySet[Any], due_field: str, failed: QuerySet[Any]
    ) -> ChannelHealth:
        summary = overdue.aggregate(count=Count("*"), oldest_due_at=Min(due_field))
        breaker = breakers.get(name)
        return ChannelHealth(
            is_configured=is_configured,
            backlog_count=summary["count"],
            oldest_backlog_seconds=_get_age_seconds(summary["oldest_due_at"]),
            failed_count=failed.count(),
            is_breaker_open=bool(is_configured and breaker and breaker.open_until),
            last_error=_format_last_error(breaker) if breaker else "",
            sent_count=counter_values[f"{name}_sent"],
            failed_attempt_count=counter_values[f"{name}_failures"],
            shed_count=counter_values[f"{name}_shed"],
        )

    health = {
        name: measure_channel(
            name,
            is_configured=channel.is_configured(),
            overdue=backpressure.get_overdue_deliveries(channel),
            due_field="ready_at",
            failed=Delivery.objects.filter(status=DeliveryStatus.FAILED, channel=name),
        )
        for name, channel in channels.CHANNELS.items()
    }
    health[account_mail.CHANNEL_NAME] = measure_channel(
        account_mail.CHANNEL_NAME,
        is_configured=True,
        overdue=AccountMail.objects.filter(failed=False),
        due_field="created_at",
        failed=AccountMail.objects.filter(failed=True),
    )
    return health


def _format_last_error(breaker: Breaker) -> str:
    _, _, provider = breaker.name.partition(" ")
    return f"{breaker.last_error} from {provider}" if provider else breaker.last_error


def _get_age_seconds(timestamp: datetime | None) -> float:
    return max(0, round((timezone.now() - timestamp).total_seconds(), 3)) if timestamp else 0
