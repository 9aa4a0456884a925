"""Records metric samples and evaluates alerts. It runs in the web processes, so it needs neither beat nor a worker."""

import threading
import time
from datetime import datetime

import structlog
from django import db

from apps.core.db.statements import Statement
from apps.ops.monitoring import alerts, history, incidents, status

log = structlog.get_logger(__name__)

# Uses Postgres's clock, so that all hosts compute the same interval number. Only one insert of it succeeds.
_RESERVE_INTERVAL = Statement(
    "INSERT INTO ops_reading (interval_number, sampled_at)"
    " VALUES (floor(extract(epoch FROM now()) / %(interval_seconds)s::float), now())"
    " ON CONFLICT DO NOTHING RETURNING interval_number, sampled_at"
)


def start_sampler() -> None:
    threading.Thread(target=_run_sampler, name="sampler", daemon=True).start()


def record_sample_if_due() -> None:
    """Does nothing if another process has reserved the current interval."""
    if reservation := _RESERVE_INTERVAL.fetch_one(interval_seconds=history.SAMPLE_INTERVAL.total_seconds()):
        record_sample(*reservation)


def record_sample(interval_number: int, sampled_at: datetime) -> None:
    current_status = status.get_status()
    if not history.get_samples(since=sampled_at - history.MAX_SAMPLE_GAP, limit=1):
        # It is unknown whether their conditions held during the gap.
        incidents.delete_pending_incidents()
    history.save_sample(interval_number, history.Sample(sampled_at, history.get_sample_values(current_status)))
    (baseline,) = history.get_samples(since=sampled_at - history.SAMPLE_RETENTION, limit=1)
    incidents.update_incidents(alerts.evaluate_alerts(current_status, baseline.values), sampled_at)
    incidents.send_incident_email()


def _run_sampler() -> None:
    interval_seconds = history.SAMPLE_INTERVAL.total_seconds()
    while True:
        # Wake in the middle of the next interval, so that a small clock skew does not change the interval number.
        time.sleep(interval_seconds - (time.time() + interval_seconds / 2) % interval_seconds)
        try:
            db.close_old_connections()
            record_sample_if_due()
        except Exception:
            log.exception("sampling failed")
