"""Notification deliveries and account mail. Neither admin shows a message's content."""

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from apps.notifications import channels
from apps.notifications.delivery import sending
from apps.notifications.models import AccountMail, Delivery, DeliveryStatus
from apps.ops.admin.actions import ActionAdmin, bulk_action
from apps.ops.admin.filters import create_choice_filter
from apps.ops.admin.read_only import MAX_COUNTED_ROWS, ReadOnlyAdmin

STATUSES = [
    DeliveryStatus.FAILED,
    DeliveryStatus.SENDING,
    DeliveryStatus.COLLECTING,
    DeliveryStatus.SENT,
    DeliveryStatus.SKIPPED,
]


@admin.register(Delivery)
class DeliveryAdmin(ActionAdmin):
    list_display = ["recipient", "channel", "attempts", "last_error", "finished_at"]
    list_filter = [
        create_choice_filter("status", {status.label: Q(status=status) for status in STATUSES}, with_all=False),
        create_choice_filter("channel", {name: Q(channel=name) for name in channels.CHANNELS}),
    ]
    list_select_related = ["recipient"]
    ordering = ["-finished_at"]
    exclude = ["delivered_destination_ids"]
    actions = ["retry_deliveries"]

    @bulk_action("Retry", applies_to=lambda delivery: delivery.status == DeliveryStatus.FAILED)
    def retry_deliveries(self, request: HttpRequest, deliveries: QuerySet[Delivery]) -> None:
        retried_count = sending.retry_deliveries(deliveries[:MAX_COUNTED_ROWS])
        messages.success(request, f"Failed deliveries requeued: {retried_count:,}.")


@admin.register(AccountMail)
class AccountMailAdmin(ReadOnlyAdmin):
    """Has no retry action: a failed mail's body is erased, so the recipient must request a new link."""

    list_display = fields = ["to", "subject", "created_at", "attempts", "failed", "last_error"]  # type: ignore[assignment]
    ordering = ["-created_at"]
