"""The template context of the dashboard, which is the admin's index page."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from apps.accounts.models import Account, AccountState, ModeChange
from apps.ops.dashboard.charts import Chart, Series, TimeRange, create_chart
from apps.ops.monitoring import fan_outs, history, hysteresis, incidents, status
from apps.ops.monitoring.fan_outs import LAG_TARGET_SECONDS
from apps.ops.templatetags.ops import duration, number, percent
from apps.outbox.models import Job
from apps.posts.models import Report

MIN_CHART_DURATION = timedelta(minutes=5)
RATE_WINDOW = timedelta(minutes=1)
MAX_PANEL_ROWS = 8
MAX_BADGE_COUNT = 100


def get_dashboard_context() -> dict[str, Any]:
    current_status, now = status.get_status(), timezone.now()
    samples = history.get_samples(since=now - history.SAMPLE_RETENTION)
    current_sample = history.Sample(now, history.get_sample_values(current_status))
    oldest_sample = samples[0] if samples else current_sample
    window_sample = next((sample for sample in samples if sample.sampled_at >= now - RATE_WINDOW), current_sample)
    time_range = (min(now - MIN_CHART_DURATION, oldest_sample.sampled_at), now)
    return {
        "status": current_status,
        "updated_at": now,
        "time_range": time_range,
        "charts": _create_charts(samples, time_range),
        "last_minute": history.Rates(window_sample, current_sample),
        "last_hour": history.Rates(oldest_sample, current_sample),
        "lags": [(mode, lag, LAG_TARGET_SECONDS[mode]) for mode, lag in current_status.lag.items()],
        "unfinished_fan_outs": fan_outs.get_unfinished_fan_outs(),
        "dead_lettered_jobs": Job.objects.dead_lettered().latest_first()[:MAX_PANEL_ROWS],
        "push_below": settings.PUSH_BELOW,
        "pull_at": settings.PULL_AT,
        "authors_near_range": hysteresis.get_authors_near_range()[:MAX_PANEL_ROWS],
        "mode_changes": ModeChange.objects.select_related("account", "operator").order_by("-id")[:MAX_PANEL_ROWS],
        "top_authors": fan_outs.get_top_authors(),
        "open_report_count": Report.objects.filter(state=Report.State.OPEN)[:MAX_BADGE_COUNT].count(),
        "pending_signup_count": Account.objects.filter(state=AccountState.PENDING)[:MAX_BADGE_COUNT].count(),
        "max_badge_count": MAX_BADGE_COUNT,
        "alert_recipients": incidents.get_alert_recipients(),
    }


def _create_charts(samples: list[history.Sample], time_range: TimeRange) -> list[Chart]:
    all_rates = history.get_rates(samples)

    def get_gauge_series(name: str) -> Series:
        return ((sample.sampled_at, getattr(sample.values, name)) for sample in samples)

    def get_rate_series(name: str) -> Series:
        return ((rates.end.sampled_at, getattr(rates, name)) for rates in all_rates)

    def create_lag_chart(mode: str, target: float) -> Chart:
        series = {quantile: get_gauge_series(f"{mode}_{quantile}_seconds") for quantile in ("p99", "p50")}
        title = f"{mode.capitalize()} lag"
        return create_chart(title, series, time_range, duration, min_axis_limit=target * 1.1, target=target)

    def create_percent_chart(title: str, name: str) -> Chart:
        return create_chart(title, {"percent": get_rate_series(name)}, time_range, percent, min_axis_limit=100)

    return [
        *(create_lag_chart(mode, target) for mode, target in LAG_TARGET_SECONDS.items()),
        create_chart("Outbox backlog", {"jobs": get_gauge_series("pending_count")}, time_range, number),
        create_chart("Feed inserts per second", {"inserts": get_rate_series("inserts_per_second")}, time_range, number),
        create_percent_chart("Followers skipped as inactive", "skipped_percent"),
        create_percent_chart("Feed reads served from cache", "cache_hit_percent"),
    ]
