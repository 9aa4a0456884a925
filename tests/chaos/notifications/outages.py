"""Scenarios in which a provider or a worker is unavailable."""

import time
from collections import Counter
from statistics import median

from apps.accounts.models import Account
from apps.notifications.delivery import circuit_breakers
from apps.notifications.models import EmailFrequency
from apps.ops.monitoring import alerts, channel_health, status
from apps.posts import actions
from feedsite.launcher.roles import THREAD_COUNTS
from tests.chaos.notifications.context import (
    POST_TEXT,
    ScenarioContext,
    get_push_backlog,
    report_check,
)
from tests.support.polling import wait_until
from tests.support.providers import ProviderResponse

HEALTHY_SECONDS = 30
# How much the SMS outage may add to another channel's median latency.
LATENCY_TOLERANCE_SECONDS = 0.25


def fail_sms_provider(context: ScenarioContext) -> list[bool]:
    """Mentions one account per second on all three channels, while the SMS provider works, hangs, then fails."""
    phases = {
        "healthy": (None, HEALTHY_SECONDS),
        "hanging": (ProviderResponse(503, delay_seconds=60), context.outage_seconds),
        "failing": (ProviderResponse(503), context.outage_seconds),
    }
    author = Account.objects.create_user("outage_author")
    recipients = {
        phase: [
            context.create_account(f"{phase}{index}", EmailFrequency.IMMEDIATE) for index in range(duration_seconds)
        ]
        for phase, (_, duration_seconds) in phases.items()
    }
    mention_times = {}
    for phase, (response, _) in phases.items():
        context.sms.response = response
        for recipient in recipients[phase]:
            mention_times[recipient.username] = time.time()
            actions.publish_post(author, f"{recipient} {POST_TEXT}")
            time.sleep(1)
    outage_health = channel_health.get_channel_health()["sms"]
    outage_start, outage_end = mention_times["hanging0"], time.time()
    context.sms.response = None
    wait_until(
        lambda: not any(health.backlog_count for health in channel_health.get_channel_health().values()),
        900,
        interval_seconds=0.5,
    )
    recovery_seconds = time.time() - outage_end

    results = []
    for channel_name, provider in (("push", context.push), ("email", context.smtp)):
        arrivals = [(message.recipient.partition("@")[0], message.received_at) for message in provider.received]
        latencies = {name: received_at - mention_times[name] for name, received_at in arrivals if name in mention_times}
        medians = {phase: median(latencies[account.username] for account in recipients[phase]) for phase in phases}
        summary = ", ".join(f"SMS {phase} {seconds:.2f} s" for phase, seconds in medians.items())
        results.append(
            report_check(
                max(medians.values()) <= medians["healthy"] + LATENCY_TOLERANCE_SECONDS,
                f"Median {channel_name} latency: {summary}; max {max(latencies.values()):.2f} s",
            )
        )

    request_count = sum(outage_start <= request_time < outage_end for request_time in context.sms.request_times)
    max_request_count = (
        circuit_breakers.FAILURE_THRESHOLD
        + THREAD_COUNTS["sms"]
        + (outage_end - outage_start) / circuit_breakers.COOLDOWN.total_seconds()
    )
    sms_counts = Counter(message.recipient for message in context.sms.received)
    return [
        *results,
        report_check(
            outage_health.is_breaker_open, f"The breaker was open, with a backlog of {outage_health.backlog_count}"
        ),
        report_check(
            request_count <= max_request_count,
            f"{request_count} requests to the provider in {outage_end - outage_start:.0f} s of outage",
        ),
        report_check(
            len(sms_counts) == len(mention_times) == sms_counts.total(),
            f"{sms_counts.total()} SMS for {len(mention_times)} mentions, drained in {recovery_seconds:.0f} s",
        ),
    ]


def stop_push_worker(context: ScenarioContext) -> list[bool]:
    context.workers["push"].stop()
    author, recipient = context.create_account("idle_author"), context.create_account("idle_recipient")
    actions.publish_post(author, f"{recipient} {POST_TEXT}")
    wait_until(get_push_backlog)
    site_status = status.get_status()
    alerted_queues = dict(alerts.ALERTS["QueueWithoutConsumer"].check(site_status, {}))
    context.workers["push"].start()
    wait_until(lambda: not get_push_backlog())
    return [
        report_check(
            "workers for push" in site_status.down and "push" in alerted_queues,
            "With no push worker, status and the alert name the queue",
        ),
        report_check(len(context.get_push_messages(recipient.username)) == 1, "One push after a worker starts"),
    ]
