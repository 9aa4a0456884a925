"""The stored metric samples, and the rates between them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from apps.ops.models import MetricSample
from apps.ops.monitoring.status import Status

SAMPLE_RETENTION = timedelta(hours=1)
SAMPLE_INTERVAL = timedelta(seconds=10)
# A longer gap between two samples means that no sampler was running.
MAX_SAMPLE_GAP = SAMPLE_INTERVAL * 3


class SampleValues(Struct, frozen=True, kw_only=True):
    """The `values` column. Each `name` is a stored JSON key, so changing it needs a data migration."""

    pending_count: int = field(name="pending")
    feed_insert_count: int = field(name="feed_inserts")
    skipped_follower_count: int = field(name="feeds_skipped")
    cache_read_count: int = field(name="opens_from_cache")
    sql_read_count: int = field(name="opens_from_sql")
    audit_difference_count: int = field(name="audit_differences")
    push_p50_seconds: float | None = field(name="push_p50")
    push_p99_seconds: float | None = field(name="push_p99")
    pull_p50_seconds: float | None = field(name="pull_p50")
    pull_p99_seconds: float | None = field(name="pull_p99")


class Sample(NamedTuple):
    sampled_at: datetime
    values: SampleValues


@dataclass(frozen=True)
class Rates:
    """Rates and ratios of the cumulative counters between two samples."""

    start: Sample
    end: Sample

    @property
    def duration(self) -> timedelta:
        return self.end.sampled_at - self.start.sampled_at

    @property
    def inserts_per_second(self) -> float | None:
        seconds = self.duration.total_seconds()
        return self._get_increase("feed_insert_count") / seconds if seconds > 0 else None

    @property
    def skipped_percent(self) -> float | None:
        return self._get_percent("skipped_follower_count", complement="feed_insert_count")

    @property
    def cache_hit_percent(self) -> float | None:
        return self._get_percent("cache_read_count", complement="sql_read_count")

    def _get_increase(self, counter: str) -> int:
        return max(0, getattr(self.end.values, counter) - getattr(self.start.values, counter))

    def _get_percent(self, counter: str, *, complement: str) -> float | None:
        total = self._get_increase(counter) + self._get_increase(complement)
        return 100 * self._get_increase(counter) / total if total else None


def get_sample_values(status: Status) -> SampleValues:
    return SampleValues(
        pending_count=status.pending_count,
        feed_insert_count=status.feed_insert_count,
        skipped_follower_count=status.skipped_follower_count,
        cache_read_count=status.cache_read_count,
        sql_read_count=status.sql_read_count,
        audit_difference_count=status.audit_difference_count,
        push_p50_seconds=status.lag["push"].p50_seconds,
        push_p99_seconds=status.lag["push"].p99_seconds,
        pull_p50_seconds=status.lag["pull"].p50_seconds,
        pull_p99_seconds=status.lag["pull"].p99_seconds,
    )


def save_sample(interval_number: int, sample: Sample) -> None:
    """Also deletes the samples that are more than SAMPLE_RETENTION older than `sample`."""
    MetricSample.objects.filter(sampled_at__lt=sample.sampled_at - SAMPLE_RETENTION).delete()
    MetricSample.objects.update_or_create(
        interval_number=interval_number,
        defaults={"sampled_at": sample.sampled_at, "values": msgspec.to_builtins(sample.values)},
    )


def get_samples(*, since: datetime, limit: int | None = None) -> list[Sample]:
    """Oldest first."""
    rows = MetricSample.objects.filter(sampled_at__gte=since, values__isnull=False).order_by("interval_number")
    return [
        Sample(sampled_at, msgspec.convert(values, SampleValues))
        for sampled_at, values in rows.values_list("sampled_at", "values")[:limit]
    ]


def get_rates(samples: list[Sample]) -> list[Rates]:
    """One for each pair of consecutive samples that are at most MAX_SAMPLE_GAP apart."""
    return [rates for pair in pairwise(samples) if (rates := Rates(*pair)).duration <= MAX_SAMPLE_GAP]
