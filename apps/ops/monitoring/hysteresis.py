"""Finds the authors whose fan-out mode may change soon."""

from django.conf import settings
from django.db.models import QuerySet

from apps.accounts.models import Account

# Widens the hysteresis range, from PUSH_BELOW to PULL_AT followers, by this fraction at each end.
RANGE_MARGIN = 0.1


def filter_near_range(accounts: QuerySet[Account]) -> QuerySet[Account]:
    min_count = max(1, round(settings.PUSH_BELOW * (1 - RANGE_MARGIN)))
    max_count = round(settings.PULL_AT * (1 + RANGE_MARGIN))
    return accounts.filter(followers_count__range=(min_count, max_count))


def get_authors_near_range() -> QuerySet[Account]:
    return filter_near_range(Account.objects.order_by("-followers_count", "-id"))
