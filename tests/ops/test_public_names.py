"""Operators' scripts, dashboards and alert rules depend on these names, so a refactoring must not change them."""

import json
from dataclasses import fields, replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from apps.ops.monitoring import metrics, status
from apps.ops.monitoring.serializers import serialize_status
from apps.outbox import counters
from tests.ops.helpers import (
    create_token_headers,
)
from tests.support.commands import run_command
from tests.support.factories import PostFactory

STATUS_KEYS = """
    down pending oldest_pending_seconds parked scheduled periodic fan_outs_in_progress feed_inserts feeds_skipped
    timeline_writes opens_from_cache opens_from_sql audit_lists audit_differences lag beat_silent_seconds beat_up
    broker_up queues shards channels
"""
NESTED_STATUS_KEYS = {
    "lag": "posts p50 p99",
    "queues": "pending oldest_pending_seconds depth consumers",
    "shards": "up used_bytes max_bytes keys evicted_keys",
    "channels": "configured backlog oldest_backlog_seconds gave_up breaker_open last_error sent failures shed",
}
METRIC_NAMES_BY_TYPE_AND_LABEL = {
    ("counter",): """
        feedsite_feed_inserts_total feedsite_feeds_skipped_total feedsite_timeline_writes_total
        feedsite_opens_from_cache_total feedsite_opens_from_sql_total feedsite_audit_lists_total
        feedsite_audit_differences_total
    """,
    ("gauge",): """
        feedsite_pending feedsite_oldest_pending_seconds feedsite_parked feedsite_scheduled
        feedsite_fan_outs_in_progress feedsite_broker_up feedsite_beat_up feedsite_beat_silent_seconds
        feedsite_authors_near_band
    """,
    ("gauge", "queue"): """
        feedsite_queue_pending feedsite_queue_oldest_pending_seconds feedsite_queue_depth feedsite_queue_consumers
    """,
    ("gauge", "shard"): "feedsite_shard_up feedsite_shard_used_bytes feedsite_shard_max_bytes feedsite_shard_keys",
    ("counter", "shard"): "feedsite_shard_evicted_keys_total",
    ("gauge", "channel"): """
        feedsite_channel_configured feedsite_channel_breaker_open feedsite_channel_backlog
        feedsite_channel_oldest_backlog_seconds feedsite_channel_gave_up
    """,
    ("counter", "channel"): "feedsite_channel_sent_total feedsite_channel_failures_total feedsite_channel_shed_total",
    ("gauge", "mode"): """
        feedsite_lag_posts feedsite_lag_p50_seconds feedsite_lag_p99_seconds feedsite_lag_target_seconds
    """,
    ("counter", "cause"): "feedsite_mode_flips_total",
    ("gauge", "author"): "feedsite_author_writes",
}


@pytest.fixture
def _site_activity(author, drain):
    """Gives every metric a value, because an unknown value is omitted."""
    PostFactory(author=author)
    drain()
    counters.increment_counters({"beat_ticks": 1})


def test_status_json_keys_are_stable(operator_client):
    for document in (operator_client.get("/ops/status").json(), json.loads(run_command("status", "--json"))):
        assert list(document) == STATUS_KEYS.split()
        for section, expected_keys in NESTED_STATUS_KEYS.items():
            assert {tuple(component) for component in document[section].values()} == {tuple(expected_keys.split())}


@pytest.mark.usefixtures("_site_activity")
def test_metric_names_types_and_labels_are_stable(client, operator):
    response = client.get("/metrics", headers=create_token_headers("operator"))

    families = list(text_string_to_metric_families(response.text))
    assert all(family.samples for family in families)
    assert {(sample.name, family.type, *sample.labels) for family in families for sample in family.samples} == {
        (name, *signature) for signature, names in METRIC_NAMES_BY_TYPE_AND_LABEL.items() for name in names.split()
    }


def test_each_metric_has_the_value_of_the_json_key_with_the_same_name(db):
    def assign_distinct_numbers(instance):
        numeric_fields = [field for field in fields(instance) if field.type in (int, float, int | None, float | None)]
        return replace(instance, **{field.name: index for index, field in enumerate(numeric_fields, start=2)})

    snapshot = assign_distinct_numbers(status.get_status())
    for components in (snapshot.lag, snapshot.queues, snapshot.shards, snapshot.channels):
        components.update({name: assign_distinct_numbers(component) for name, component in components.items()})

    document = serialize_status(snapshot)
    sections = {"lag": "lag", "queue": "queues", "shard": "shards", "channel": "channels"}
    metric_values, json_values = {}, {}
    for family in text_string_to_metric_families(metrics.render_metrics(snapshot).decode()):
        key = family.name.removeprefix("feedsite_")
        prefix, _, nested_key = key.partition("_")
        for sample in family.samples:
            label = next(iter(sample.labels.values()), None)
            if key not in ("lag_target_seconds", "mode_flips", "authors_near_band"):  # These are not in the JSON.
                metric_values[key, label] = sample.value
                nested_key = nested_key.removesuffix("_seconds") if prefix == "lag" else nested_key
                json_values[key, label] = document[sections[prefix]][label][nested_key] if label else document[key]

    assert metric_values["parked", None] == snapshot.dead_lettered_count
    assert metric_values["opens_from_cache", None] == snapshot.cache_read_count
    assert metric_values == json_values
