"""Interleaves account actions with faults, on real Postgres and Redis, and compares every feed with a reference model.

`python -m tests.mutation` shows that this test can fail.
"""

import os
from functools import partial

import pytest
from hypothesis import HealthCheck, Phase, seed
from hypothesis import settings as hypothesis_settings
from hypothesis.stateful import run_state_machine_as_test

from apps.feeds.cache import shards
from apps.feeds.cache.store import CacheKind
from apps.outbox.outcomes import MAX_ATTEMPTS
from tests.model.state_machine import FeedStateMachine

RUN_COUNT = int(os.environ.get("MODEL_RUNS", "60"))


@pytest.fixture
def servers(db, settings, start_redis, monkeypatch):
    settings.FEED_CAP, settings.TIMELINE_CAP, settings.FANOUT_PAGE_SIZE = 4, 2, 2
    monkeypatch.setattr(shards, "COOLDOWN_SECONDS", 0)
    servers = [start_redis() for _ in range(3)]
    for server in servers:
        # DEBUG CHANGE-REPL-ID changes the replication id as a restart does, but much faster.
        server.settings["enable-debug-command"] = "local"
        server.stop()
        server.start()
    return servers


def test_feeds_match_the_model_in_a_fixed_scenario(servers):
    """A random run may omit a rule, and which one depends on the version of Hypothesis."""
    machine = FeedStateMachine(servers)
    scenario = [
        lambda: machine.create_follow_graph(omitted_follows=set(), pull_accounts={3}),
        lambda: machine.publish_posts(author=0, post_count=4),
        lambda: machine.publish_posts(author=3, post_count=4),
        lambda: machine.evict_key(1, CacheKind.FEED),
        lambda: (machine.evict_key(1, CacheKind.FEED), machine.publish_posts(author=0)),
        lambda: machine.poll_feed(reader=1, item_count=5, limit=1),
        lambda: machine.publish_without_activity_bitmap(author=0),
        *(partial(machine.lose_latest_writes, shard_index, author=0) for shard_index in (0, 1)),
        *(partial(machine.publish_while_shard_rejects_writes, shard_index, author=0) for shard_index in (0, 1)),
        lambda: machine.publish_in_pull_mode_then_change_to_push(author=2),
        lambda: machine.edit_delivered_direct_post(author=0, mention=1),
        lambda: machine.delete_reposted_post(author=0, reposter=1),
        lambda: (machine.publish_posts(author=0), machine.toggle_repost(1, index=0), machine.drain_fan_outs()),
        lambda: (
            machine.unfollow_account((1, 0)),
            machine.publish_posts(author=0),
            machine.follow_account((1, 0), show_reposts=True),
        ),
        *(partial(machine.publish_during_rebuild, 1, 0, fault) for fault in (None, "concurrent_rebuild")),
        *[lambda: machine.toggle_mute((1, 0))] * 2,
        *[lambda: machine.toggle_suspension(3)] * 2,
        lambda: machine.publish_and_duplicate_every_message(author=0),
        lambda: machine.publish_while_workers_exit(author=0, exit_count=1, after_writes=True),
        # Runs the first page of one retried job, then interrupts its second page.
        lambda: (machine.consume_message(0, fault=None), machine.interrupt_worker(-1, after_writes=False)),
        lambda: machine.publish_while_workers_exit(author=0, exit_count=MAX_ATTEMPTS, after_writes=False),
        lambda: machine.change_shard_configuration((1, 2), on_web=False, on_workers=True, author=0),
        lambda: machine.publish_and_lose_message(author=0),
    ]
    try:
        for run_step in scenario:
            run_step()
            machine.assert_keys_expire_and_are_bounded()
            machine.read_all_feeds(limit=2)
            machine.drain_fan_outs()
            machine.expire_placeholders()
            machine.read_all_feeds(limit=3)
    finally:
        machine.teardown()


def test_feeds_match_the_model_in_random_scenarios(servers):
    run_state_machine_as_test(
        seed(int(os.environ.get("MODEL_SEED", "1")))(lambda: FeedStateMachine(servers)),
        settings=hypothesis_settings(
            max_examples=RUN_COUNT,
            stateful_step_count=30,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )
