import copy
import json
from datetime import timedelta

import msgspec
import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from apps.feeds import actions as feed_actions
from apps.media.storage import StoredFiles
from apps.ops.dashboard import charts
from apps.ops.models import MetricSample
from apps.ops.monitoring import history, status
from apps.outbox.models import Job
from celeryconfig import Task
from feedsite.launcher.role_process import RoleProcess
from tests.ops.helpers import (
    create_dead_lettered_job,
    create_token_headers,
)
from tests.support.commands import run_command
from tests.support.factories import PostFactory
from tests.support.outbox import enqueue_job, shift_next_run
from tests.support.polling import wait_until

STORED_VALUES = {
    "pending": 3,
    "feed_inserts": 100,
    "feeds_skipped": 900,
    "opens_from_cache": 7,
    "opens_from_sql": 8,
    "audit_differences": 0,
    "push_p50": 0.25,
    "push_p99": 0.5,
    "pull_p50": None,
    "pull_p99": None,
}


def test_status_counts_pending_dead_lettered_and_scheduled_jobs_separately(author):
    create_dead_lettered_job()
    PostFactory(author=author)
    enqueue_job(Task.DELETE_FILES, StoredFiles([]), due_at=timezone.now() + timedelta(hours=1))

    document = json.loads(run_command("status", "--json"))

    assert (document["pending"], document["parked"], document["scheduled"], document["fan_outs_in_progress"]) == (
        1,
        1,
        1,
        1,
    )
    assert document["queues"]["feeds_small"]["pending"] == 1
    assert "workers for feeds_small" in run_command("status")


def test_dashboard_and_metrics_report_the_same_values(operator_client, client, reader, author, celebrity, drain):
    feed_actions.rebuild_account_cache(reader)
    PostFactory(author=author)
    PostFactory(author=celebrity)
    drain()
    shift_next_run(Job.objects.filter(payload__author_id=author.pk), timedelta(seconds=30))

    dashboard = operator_client.get("/admin/").context
    response = client.get(
        "/metrics", headers=create_token_headers("operator") | {"Accept": "application/openmetrics-text"}
    )

    families = text_string_to_metric_families(response.text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert 30 < values["feedsite_lag_p99_seconds", "push"] == dashboard["status"].lag["push"].p99_seconds
    assert values["feedsite_lag_p50_seconds", "pull"] == dashboard["status"].lag["pull"].p50_seconds < 30
    assert values[("feedsite_feed_inserts_total",)] == dashboard["status"].feed_insert_count == 1
    assert values[("feedsite_feeds_skipped_total",)] == dashboard["status"].skipped_follower_count == 1
    assert values[("feedsite_timeline_writes_total",)] == dashboard["status"].timeline_write_count == 1
    assert dashboard["top_authors"][0] == (author, 1, values["feedsite_author_writes", "author"])


@pytest.mark.parametrize("path", ["/metrics", "/ops/status"])
def test_monitoring_endpoints_require_a_staff_token(client, operator, stranger, path):
    assert client.get(path).status_code == 401
    assert client.get(path, headers={"Authorization": "Bearer invalid"}).status_code == 401
    assert client.get(path, headers=create_token_headers("stranger")).status_code == 403
    assert client.get(path, headers=create_token_headers("operator")).status_code == 200


def test_staff_session_authorizes_status_but_not_metrics(operator_client):
    assert operator_client.get("/ops/status").json()["pending"] == 0
    assert operator_client.get("/metrics").status_code == 401


def test_unavailable_broker_is_reported_and_its_metrics_are_omitted(client, operator_client, broker):
    broker.stop()
    try:
        assert "broker" in status.get_status().down
        assert "Broker down" in operator_client.get("/admin/").text
        assert "feedsite_queue_consumers{" not in client.get("/metrics", headers=create_token_headers("operator")).text
    finally:
        broker.start()


def test_queue_is_reported_down_while_it_has_no_consumer(db, data_directory):
    assert "workers for sms" in status.get_status().down
    with RoleProcess(data_directory, "sms"):
        wait_until(lambda: status.get_status().queues["sms"].consumer_count == 1)
        assert "workers for email" in status.get_status().down
    assert "workers for sms" in status.get_status().down


def test_web_processes_record_metric_samples(live_site):
    wait_until(lambda: live_site.execute_sql("SELECT 1 FROM ops_reading AS sample WHERE sample.values ? 'pending'"))


def test_sample_values_keep_their_stored_json_keys(db):
    sampled_at = timezone.now()
    MetricSample.objects.create(interval_number=1, sampled_at=sampled_at, values=STORED_VALUES)

    (sample,) = history.get_samples(since=sampled_at)
    history.save_sample(2, sample)

    assert (sample.values.cache_read_count, sample.values.push_p99_seconds) == (7, 0.5)
    assert MetricSample.objects.get(interval_number=2).values == STORED_VALUES


def test_rates_are_computed_from_counter_increases_between_samples():
    start = history.Sample(timezone.now(), msgspec.convert(STORED_VALUES, history.SampleValues))
    end_values = copy.replace(start.values, feed_insert_count=400, skipped_follower_count=1000)

    rates = history.Rates(start, history.Sample(start.sampled_at + timedelta(seconds=10), end_values))

    assert (rates.inserts_per_second, rates.skipped_percent, rates.cache_hit_percent) == (30, 25, None)


def test_chart_path_has_a_gap_for_missing_values():
    times = [timezone.now().replace(microsecond=0) + history.SAMPLE_INTERVAL * index for index in range(5)]

    chart = charts.create_chart(
        "Lag", {"p99": zip(times, [0, 20, None, None, 37], strict=True)}, (times[0], times[-1]), str
    )

    assert chart.axis_labels[0] == "40"
    assert chart.lines[0].path == "M0.00,100.0h0L25.00,50.0M100.00,7.5h0"
