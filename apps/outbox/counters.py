"""Site-wide counters for metrics. They are stored in Postgres, so all processes and hosts share them."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from django.db.models import Max, Sum
from psycopg.types.json import Jsonb

from apps.core.db.statements import Statement
from apps.outbox.models import CounterShard

FLUSH_SECONDS = 5

_INCREMENT = Statement("outbox/sql/increment_counters.sql")


def increment_counters(amounts: Mapping[str, int]) -> None:
    _INCREMENT.execute(amounts=Jsonb(dict(amounts)))


def get_counters() -> Counter[str]:
    return Counter(
        {name: int(total) for name, total in CounterShard.objects.values_list("name").annotate(Sum("value"))}
    )


def get_last_increment_time(name: str) -> datetime | None:
    return CounterShard.objects.filter(name=name).aggregate(at=Max("updated_at"))["at"]


class CounterBuffer:
    """Buffers frequent increments. A process that exits loses up to FLUSH_SECONDS of them."""

    def __init__(self) -> None:
        self._amounts: Counter[str] = Counter()
        self._flush_at = 0.0
        self._lock = threading.Lock()

    def increment(self, name: str) -> None:
        with self._lock:
            self._amounts[name] += 1
            if time.monotonic() < self._flush_at:
                return
            amounts, self._amounts = self._amounts, Counter()
            self._flush_at = time.monotonic() + FLUSH_SECONDS
        increment_counters(amounts)
