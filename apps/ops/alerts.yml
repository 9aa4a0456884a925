# Prometheus rules for a scrape job named feedsite. docs/runbook.md has an entry for each.
# Every web host reports the whole site, so the rules aggregate over hosts.
groups:
  - name: feedsite
    rules:
      - alert: SiteDown
        expr: max by (job) (up{job="feedsite"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No web host serves /metrics. The site, its database or the token has failed.

      - alert: BrokerDown
        expr: min by (job) (feedsite_broker_up) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: The broker is unavailable, so jobs are waiting in Postgres.

      - alert: BeatSilent
        expr: max by (job) (feedsite_beat_up) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: Beat has sent no heartbeat, so no jobs are relayed to the workers.

      - alert: QueueWithoutConsumer
        expr: max by (job, queue) (feedsite_queue_consumers) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: No worker consumes {{ $labels.queue }}.

      - alert: ShardDown
        expr: min by (job, shard) (feedsite_shard_up) == 0
        for: 30s
        labels: { severity: warning }
        annotations:
          summary: Feed shard {{ $labels.shard }} is unavailable, so Postgres is serving its readers.

      - alert: QueueBacklog
        expr: |
          max by (job, queue) (
            (
              feedsite_queue_pending > 10000
              or feedsite_queue_oldest_pending_seconds > 300
              or feedsite_queue_oldest_pending_seconds{queue=~"feeds_.+"} > 30
            )
            and feedsite_queue_consumers > 0
            and on (job, instance) feedsite_beat_up == 1
          )
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The backlog of {{ $labels.queue }} exceeds its size or age limit.

      - alert: FanOutLag
        expr: max by (job, mode) (feedsite_lag_p99_seconds > feedsite_lag_target_seconds)
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The p99 lag of {{ $labels.mode }} is over its target.

      - alert: ChannelFailing
        expr: max by (job, channel) (feedsite_channel_breaker_open) == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The provider for {{ $labels.channel }} is failing.

      - alert: EventsParked
        expr: max by (job) (feedsite_parked) > 0
        labels: { severity: warning }
        annotations:
          summary: Jobs have been dead-lettered.

      - alert: AuditDifferences
        expr: max by (job) (increase(feedsite_audit_differences_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: The audit found cached feeds or timelines that differed from Postgres, and invalidated them.
