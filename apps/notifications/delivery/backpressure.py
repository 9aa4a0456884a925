"""Load shedding for a channel with a backlog. Only deliveries of reactions are shed, and never inbox rows."""

from django.db.models import QuerySet
from django.db.models.functions import Now

from apps.notifications.channels import Channel
from apps.notifications.models import Delivery, DeliveryCategory, Kind
from apps.outbox import counters

# The number of overdue deliveries at which each kind is shed.
SHED_THRESHOLDS = {Kind.LIKE: 1000, Kind.REPOST: 5000, Kind.FOLLOW: 5000}
MAX_POSTS_IN_FLIGHT = 2000


def get_overdue_deliveries(channel: Channel) -> QuerySet[Delivery]:
    return Delivery.objects.filter(channel=channel.name, finished_at=None, ready_at__lte=Now())


def has_capacity_for_posts(channel: Channel) -> bool:
    categories = [DeliveryCategory.POSTS, DeliveryCategory.DIGEST]
    return _count_overdue(channel, categories, MAX_POSTS_IN_FLIGHT) < MAX_POSTS_IN_FLIGHT


def shed_reactions(delivery: Delivery, channel: Channel) -> int:
    """Deletes the items of `delivery` whose kind has reached its threshold, and returns their number."""
    if delivery.category != DeliveryCategory.REACTIONS:
        return 0
    # Posts and digests are excluded: they are created in large batches, and `MAX_POSTS_IN_FLIGHT` limits them.
    categories = [DeliveryCategory.PERSONAL, DeliveryCategory.REACTIONS]
    overdue_count = _count_overdue(channel, categories, max(SHED_THRESHOLDS.values()))
    kinds = [kind for kind, threshold in SHED_THRESHOLDS.items() if overdue_count >= threshold]
    shed_count, _ = delivery.items.filter(kind__in=kinds).delete()
    if shed_count:
        counters.increment_counters({f"{channel.name}_shed": shed_count})
    return shed_count


def _count_overdue(channel: Channel, categories: list[DeliveryCategory], limit: int) -> int:
    return get_overdue_deliveries(channel).filter(category__in=categories)[:limit].count()
