from uuid import UUID

from apps.notifications import channels
from apps.notifications.models import DeliveryCategory
from apps.notifications.payloads import DeliveryPayload
from apps.outbox.producer import enqueue


def enqueue_delivery(delivery_id: UUID, channel_name: str, category: str) -> None:
    """Personal notifications use the channel's priority queue, and all others its bulk queue."""
    channel = channels.CHANNELS[channel_name]
    enqueue(channel.task if category == DeliveryCategory.PERSONAL else channel.bulk_task, DeliveryPayload(delivery_id))
