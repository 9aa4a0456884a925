import json
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest
from django.conf import settings
from django.utils import timezone

from apps.ops.models import Incident, MetricSample
from apps.ops.monitoring import alerts, history, metrics, sampler, status
from apps.ops.monitoring.channel_health import ChannelHealth
from apps.ops.monitoring.fan_outs import Lag
from apps.ops.monitoring.status import QueueStatus, ShardStatus
from feedsite.launcher.process import find_free_port

RULES_PATH = settings.BASE_DIR / "apps/ops/alerts.yml"
IDLE_QUEUE = QueueStatus(pending_count=0, oldest_pending_seconds=0, depth=0, consumer_count=1)
BACKLOGGED_QUEUE = replace(IDLE_QUEUE, pending_count=20_000, oldest_pending_seconds=900)
FAILING_CHANNEL = ChannelHealth(
    True,
    3,
    60,
    0,
    is_breaker_open=True,
    last_error="Connection refused",
    sent_count=0,
    failed_attempt_count=5,
    shed_count=0,
)

# The changes to a healthy status, the one expected alert, and its expected labels.
SCENARIOS = [
    ({}, None, {}),
    (
        {"is_broker_up": False, "queues": {"sms": replace(BACKLOGGED_QUEUE, depth=None, consumer_count=None)}},
        "BrokerDown",
        {},
    ),
    ({"is_beat_up": False, "queues": {"sms": BACKLOGGED_QUEUE}}, "BeatSilent", {}),
    ({"queues": {"sms": replace(BACKLOGGED_QUEUE, consumer_count=0)}}, "QueueWithoutConsumer", {"queue": "sms"}),
    ({"shards": {"a": ShardStatus(is_up=True), "b": ShardStatus(is_up=False)}}, "ShardDown", {"shard": "b"}),
    ({"queues": {"sms": replace(IDLE_QUEUE, pending_count=10_000, oldest_pending_seconds=300)}}, None, {}),
    ({"queues": {"sms": replace(IDLE_QUEUE, pending_count=10_001)}}, "QueueBacklog", {"queue": "sms"}),
    ({"queues": {"sms": replace(IDLE_QUEUE, oldest_pending_seconds=301)}}, "QueueBacklog", {"queue": "sms"}),
    ({"queues": {"feeds_large": replace(IDLE_QUEUE, oldest_pending_seconds=30)}}, None, {}),
    (
        {"queues": {"feeds_large": replace(IDLE_QUEUE, oldest_pending_seconds=31)}},
        "QueueBacklog",
        {"queue": "feeds_large"},
    ),
    ({"lag": {"push": Lag(9, 1, 5), "pull": Lag(9, 1, 2.1)}}, "FanOutLag", {"mode": "pull"}),
    ({"lag": {"push": Lag(9, 1, 5.1), "pull": Lag(9, 1, 2)}}, "FanOutLag", {"mode": "push"}),
    ({"channels": {"email": FAILING_CHANNEL}}, "ChannelFailing", {"channel": "email"}),
    ({"channels": {"email": replace(FAILING_CHANNEL, is_breaker_open=False)}}, None, {}),
    ({"dead_lettered_count": 1}, "EventsParked", {}),
    ({"audit_difference_count": 8}, "AuditDifferences", {}),
]


@pytest.fixture
def healthy_status(db):
    return replace(status.get_status(), is_beat_up=True, queues={"sms": IDLE_QUEUE}, audit_difference_count=7)


@pytest.fixture
def run_sampler(healthy_status, monkeypatch):
    """Advances a simulated clock by `seconds`, and samples a status with `changes` in each interval if `running`."""
    start, interval_numbers = timezone.now(), count()

    def run_sampler(seconds, *, running=True, **changes):
        monkeypatch.setattr(status, "get_status", lambda: replace(healthy_status, **changes))
        for _ in range(timedelta(seconds=seconds) // history.SAMPLE_INTERVAL):
            interval_number = next(interval_numbers)
            if running:
                sampler.record_sample(interval_number, start + history.SAMPLE_INTERVAL * interval_number)

    return run_sampler


@pytest.mark.parametrize(("changes", "alert"), [scenario[:2] for scenario in SCENARIOS])
def test_each_scenario_triggers_only_its_own_alert(healthy_status, changes, alert):
    violations = alerts.evaluate_alerts(replace(healthy_status, **changes), history.get_sample_values(healthy_status))

    assert [name for name, _ in violations] == ([alert] if alert else [])


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_prometheus_rules_fire_the_same_alerts_after_the_same_pending_periods(healthy_status, tmp_path):
    def render_samples(snapshot):
        lines = metrics.render_metrics(snapshot).decode().splitlines()
        return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))

    def add_target_labels(host, series):
        name, _, labels = series.removesuffix("}").partition("{")
        return f'{name}{{job="feedsite",instance="{host}",{labels}}}'

    def create_assertion(seconds, alert, labels):
        series = "".join(f',{name}="{value}"' for name, value in labels.items())
        expected = [{"labels": f'{{alertname="{alert}"{series}}}', "value": 1}] if alert else []
        expression = 'sum without (alertstate, job, severity) (ALERTS{alertstate="firing"})'
        return {"expr": expression, "eval_time": f"{seconds:.0f}s", "exp_samples": expected}

    def create_case(before, after, alert, labels, pending_seconds):
        """Two web hosts report `before` once, and then `after`."""
        series = [
            {"series": add_target_labels(host, name), "values": f"{before.get(name, '_')} {value}x30"}
            for name, value in after.items()
            for host in "ab"
        ]
        checks = [create_assertion(pending_seconds, None, {}), create_assertion(pending_seconds + 10, alert, labels)]
        return {"interval": "10s", "input_series": series, "promql_expr_test": checks}

    cases = [create_case({"up": 1}, {"up": 0}, "SiteDown", {}, 60)]
    for changes, alert, labels in SCENARIOS:
        pending_seconds = alerts.ALERTS[alert].pending_period.total_seconds() if alert else 240
        cases.append(
            create_case(
                render_samples(healthy_status),
                render_samples(replace(healthy_status, **changes)),
                alert,
                labels,
                pending_seconds,
            )
        )
    test_path = tmp_path / "tests.yml"
    test_path.write_text(json.dumps({"rule_files": [str(RULES_PATH)], "evaluation_interval": "10s", "tests": cases}))

    for arguments in (["check", "metrics"], ["check", "rules", RULES_PATH], ["test", "rules", test_path]):
        result = subprocess.run(
            ["promtool", *arguments], input=metrics.render_metrics(healthy_status), capture_output=True
        )
        assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_every_alert_has_a_rule_a_scenario_and_a_runbook_section():
    rules = set(re.findall(r"alert: (\w+)", RULES_PATH.read_text()))

    assert rules - {"SiteDown"} == set(alerts.ALERTS) == {alert for _, alert, _ in SCENARIOS if alert}
    assert rules == set(re.findall(r"^## (\w+)$", (settings.BASE_DIR / "docs/runbook.md").read_text(), re.MULTILINE))


def test_incident_shows_a_banner_and_sends_one_email(run_sampler, operator_client, mailoutbox):
    queues = {"sms": replace(IDLE_QUEUE, consumer_count=0)}
    run_sampler(20, queues=queues)
    run_sampler(120, queues=queues, is_beat_up=False)

    (mail,) = mailoutbox
    assert mail.to == ["operator@example.test"]
    assert mail.subject.endswith("Alert: BeatSilent, QueueWithoutConsumer")
    assert "No worker consumes sms." in mail.body
    assert "No worker consumes sms." in operator_client.get("/admin/posts/post/").text

    run_sampler(10)
    assert "No worker consumes" not in operator_client.get("/admin/posts/post/").text
    assert "No worker consumes" in operator_client.get("/admin/ops/incident/").text
    run_sampler(60, is_beat_up=False)
    assert len(mailoutbox) == 2


def test_open_incident_does_not_suppress_the_same_alert_for_another_queue(run_sampler, operator_client, mailoutbox):
    unconsumed_queue = replace(IDLE_QUEUE, consumer_count=0)
    run_sampler(60, queues={"sms": unconsumed_queue})
    run_sampler(60, queues={"sms": unconsumed_queue, "feeds_small": unconsumed_queue, "feeds_large": unconsumed_queue})

    assert [mail.body.count("No worker consumes") for mail in mailoutbox] == [1, 2]
    assert "Also feeds_small, feeds_large." in operator_client.get("/admin/posts/post/").text


def test_conditions_shorter_than_the_pending_period_fire_no_alert(run_sampler, mailoutbox):
    run_sampler(30, is_beat_up=False)
    run_sampler(10)
    run_sampler(20, is_beat_up=False)
    run_sampler(600, running=False)
    run_sampler(20, is_beat_up=False)
    run_sampler(10)

    assert not mailoutbox
    assert not Incident.objects.exists()


def test_failed_alert_email_is_retried(run_sampler, operator_client, settings, mailoutbox):
    original_mailers = settings.MAILERS
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": find_free_port()}}}
    with pytest.raises(ConnectionRefusedError):
        run_sampler(10, dead_lettered_count=1)
    assert "EventsParked" in operator_client.get("/admin/posts/post/").text

    settings.MAILERS = original_mailers
    run_sampler(30, dead_lettered_count=1)
    assert len(mailoutbox) == 1


def test_audit_alert_and_samples_expire_after_an_hour(run_sampler):
    run_sampler(10)
    run_sampler(10, audit_difference_count=8)
    assert Incident.objects.get(ended_at=None).alert == "AuditDifferences"

    run_sampler(3600, running=False)
    run_sampler(10, audit_difference_count=8)
    assert Incident.objects.get().ended_at
    assert MetricSample.objects.count() == 1


def test_each_interval_is_sampled_once(db, monkeypatch):
    sampled_intervals = []
    monkeypatch.setattr(sampler, "record_sample", lambda interval_number, _: sampled_intervals.append(interval_number))

    # Postgres's now() is constant within the test's transaction.
    sampler.record_sample_if_due()
    sampler.record_sample_if_due()

    assert len(sampled_intervals) == 1
