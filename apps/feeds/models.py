from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now

from apps.accounts.models import create_account_foreign_key


class ShardConfiguration(models.Model):
    """A single row that decides which cached feeds and timelines are valid. See `cache.shard_configuration`."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    fingerprint = models.TextField()
    epochs = ArrayField(models.TextField())
    # The time at which all feed inserts so far are within FANOUT_RATE_CAP. See `rate_cap`.
    throttled_until = models.DateTimeField(db_default=Now())

    class Meta:
        db_table = "feeds_cachelayout"

    def __str__(self) -> str:
        return self.fingerprint


class Ranking(models.Model):
    """A snapshot of the Top feed's order, so that new likes do not reorder its later pages."""

    reader = create_account_foreign_key()
    item_ids = ArrayField(models.BigIntegerField())
    created_at = models.DateTimeField(db_default=Now(), db_index=True)

    def __str__(self) -> str:
        return f"ranking {self.pk}"
