from apps.notifications.models.delivery import (
    AccountMail,
    Breaker,
    Delivery,
    DeliveryCategory,
    DeliveryItem,
    DeliveryStatus,
    Quota,
)
from apps.notifications.models.inbox import (
    GROUPED_KINDS,
    PERSONAL_KINDS,
    Announcement,
    Group,
    Inbox,
    Kind,
    Notification,
)
from apps.notifications.models.preferences import EmailFrequency, Phone, Preferences, PushSubscription

__all__ = [
    "GROUPED_KINDS",
    "PERSONAL_KINDS",
    "AccountMail",
    "Announcement",
    "Breaker",
    "Delivery",
    "DeliveryCategory",
    "DeliveryItem",
    "DeliveryStatus",
    "EmailFrequency",
    "Group",
    "Inbox",
    "Kind",
    "Notification",
    "Phone",
    "Preferences",
    "PushSubscription",
    "Quota",
]
