"""The state machine: `AccountRules`, plus rules that read feeds and inject faults."""

import contextlib
import time
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import override_settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from apps.core.pagination import Window
from apps.feeds import audit, sql_source
from apps.feeds.cache.store import CacheKind
from apps.feeds.home import read_home_page
from apps.outbox import maintenance
from apps.outbox.models import Job
from apps.outbox.outcomes import MAX_ATTEMPTS
from apps.posts import snowflake_ids
from apps.posts.models import Post
from tests.model import pipeline
from tests.model.account_rules import ACCOUNT_COUNT, AccountRules, accounts, indexes
from tests.model.pipeline import FAN_OUT_TASKS, ProcessExit
from tests.support import outbox
from tests.support.feeds import read_all_home_ids

FEED_KEY_PATTERN, TIMELINE_KEY_PATTERN = "????", "????t"

shard_configurations = st.sampled_from([(0,), (0, 1), (1, 2)])
shard_indexes = st.integers(0, 2)
page_limits = st.integers(1, 3)
requires_messages = precondition(lambda self: self.messages)


class FeedStateMachine(AccountRules):
    def __init__(self, servers):
        self.exit_stack = contextlib.ExitStack()
        self.exit_stack.enter_context(transaction.atomic())
        self.monkeypatch = self.exit_stack.enter_context(pytest.MonkeyPatch.context())
        super().__init__()
        self.shard_urls = [server.url for server in servers]
        self.redis_clients = [self.exit_stack.enter_context(server.create_client()) for server in servers]
        for client in self.redis_clients:
            client.flushall()
        self.web_shards = self.worker_shards = (0, 1)
        self.messages = []  # Sent to the broker, and not yet consumed.
        self.snapshots = [{} for _ in servers]
        self.clock_offset_seconds = 0
        clock = SimpleNamespace(time=lambda: time.time() + self.clock_offset_seconds)
        self.monkeypatch.setattr(snowflake_ids, "time", clock)

    def use_shards(self, configuration):
        return override_settings(FEED_REDIS_URLS=[self.shard_urls[index] for index in configuration])

    # Publishing and reading

    @initialize()
    def warm_cache(self):
        self.read_all_feeds(limit=3)

    @rule(author=accounts, post_count=st.integers(1, 4), drain=st.booleans())
    def publish_posts(self, author, post_count=1, drain=True):
        for _ in range(post_count):
            self.publish_post(author)
        if drain:
            self.drain_fan_outs()

    @rule(reader=accounts, limit=page_limits)
    def read_feed(self, reader, limit):
        with self.use_shards(self.web_shards):
            assert read_all_home_ids(self.accounts[reader], limit) == self.model.get_home_ids(reader)

    @rule(limit=page_limits)
    def read_all_feeds(self, limit):
        for reader in range(ACCOUNT_COUNT):
            self.read_feed(reader, limit)

    @rule(reader=accounts, item_count=indexes, limit=page_limits)
    def poll_feed(self, reader, item_count, limit):
        """Reads the newest `item_count` items in ascending pages, as a client does with `min_id`."""
        expected_ids = self.model.get_home_ids(reader)
        actual_ids, after = [], [*expected_ids, 0][min(item_count, len(expected_ids))]
        with self.use_shards(self.web_shards):
            while (
                page := read_home_page(self.accounts[reader], Window(after=after, limit=limit, ascending=True))
            ).items:
                actual_ids, after = [post.item_id for post in page.items] + actual_ids, page.previous_min_id
        assert actual_ids == expected_ids[:item_count]

    @rule(author=accounts)
    def publish_in_pull_mode_then_change_to_push(self, author):
        self.set_fanout_mode(author, "pull")
        self.publish_posts(author)
        self.set_fanout_mode(author, "push")

    @rule(author=accounts, mention=accounts)
    def edit_delivered_direct_post(self, author, mention):
        self.publish_post(author, "direct")
        self.drain_fan_outs()
        if self.posts:
            self.edit_post(0, mention)

    @rule(author=accounts, reposter=accounts)
    def delete_reposted_post(self, author, reposter):
        self.publish_post(author)
        if self.posts:
            self.toggle_repost(reposter, 0)
            self.delete_post(0)

    @rule()
    def advance_clock_by_25_hours(self):
        self.clock_offset_seconds += 25 * 3600
        # Postgres generates ids above the highest existing one, so this row advances its clock too.
        Post.objects.create(id=snowflake_ids.get_min_id_for_age(0), author=self.accounts[0], deleted=True)

    # The relay, the broker and workers

    @rule()
    def drain_fan_outs(self):
        with self.use_shards(self.worker_shards):
            outbox.drain_outbox(*FAN_OUT_TASKS)

    @rule(expire_leases=st.booleans())
    def run_relay(self, expire_leases):
        if expire_leases:
            outbox.expire_leases()
        self.messages += pipeline.lease_messages()

    @requires_messages
    @rule(index=indexes, fault=st.sampled_from([None, "duplicated", "lost"]))
    def consume_message(self, index, fault):
        message = self.messages.pop(index % len(self.messages))
        if fault == "duplicated":
            self.messages.append(message)
        if fault != "lost":
            with self.use_shards(self.worker_shards):
                self.messages += pipeline.run_message(message)

    @requires_messages
    @rule(index=indexes, after_writes=st.booleans())
    def interrupt_worker(self, index, after_writes):
        _, references = message = self.messages.pop(index % len(self.messages))
        # A dead-lettered job would fail `drain_fan_outs`. `publish_while_workers_exit` covers the last attempt.
        if all(reference.attempts + 1 < MAX_ATTEMPTS for reference in references):
            with self.use_shards(self.worker_shards):
                pipeline.interrupt_message(message, after_writes=after_writes)

    @rule(author=accounts)
    def publish_and_lose_message(self, author):
        self.publish_post(author)
        pipeline.lease_messages()

    @rule(author=accounts)
    def publish_and_duplicate_every_message(self, author):
        self.publish_post(author)
        messages = pipeline.lease_messages()
        with self.use_shards(self.worker_shards):
            while messages:
                message = messages.pop()
                messages += pipeline.run_message(message)
                assert pipeline.run_message(message) == []

    @rule(author=accounts, exit_count=st.sampled_from([1, 2, MAX_ATTEMPTS]), after_writes=st.booleans())
    def publish_while_workers_exit(self, author, exit_count, after_writes):
        outbox.expire_leases()
        self.drain_fan_outs()
        # With three jobs, two share a message at first.
        self.publish_posts(author, post_count=3, drain=False)
        jobs = Job.objects.unfinished().for_tasks(*FAN_OUT_TASKS)
        job_count = jobs.count()
        for _ in range(exit_count):
            with self.use_shards(self.worker_shards):
                for message in pipeline.lease_messages():
                    pipeline.interrupt_message(message, after_writes=after_writes)
            assert pipeline.lease_messages() == [], "an interrupted job must wait for its lease to expire"
            outbox.expire_leases()

        retries = pipeline.lease_messages()
        if exit_count < MAX_ATTEMPTS:
            assert [reference.attempts for _, [reference] in retries] == [exit_count] * job_count
            self.messages += retries
        else:
            assert (retries, jobs.dead_lettered().count()) == ([], job_count)
            self.read_all_feeds(limit=3)
            maintenance.retry_jobs(jobs)
            self.drain_fan_outs()

    # Redis

    @rule(account=accounts, kind=st.sampled_from(CacheKind))
    def evict_key(self, account, kind):
        for client in self.redis_clients:
            client.delete(kind.get_key(self.accounts[account].pk))

    @rule(author=accounts)
    def publish_without_activity_bitmap(self, author):
        for client in self.redis_clients:
            client.delete("active")
        self.publish_posts(author)

    @rule(shard_index=shard_indexes)
    def save_snapshot(self, shard_index):
        client = self.redis_clients[shard_index]
        self.snapshots[shard_index] = {key: (max(0, client.pttl(key)), client.dump(key)) for key in client.scan_iter()}

    @rule(shard_index=shard_indexes)
    def restart_from_snapshot(self, shard_index):
        client = self.redis_clients[shard_index]
        client.flushall()
        for key, (ttl, value) in self.snapshots[shard_index].items():
            client.restore(key, ttl, value)
        client.execute_command("DEBUG", "CHANGE-REPL-ID")

    @rule(shard_index=shard_indexes, author=accounts)
    def lose_latest_writes(self, shard_index, author):
        self.read_all_feeds(limit=3)
        self.save_snapshot(shard_index)
        self.publish_posts(author)
        self.restart_from_snapshot(shard_index)
        self.read_all_feeds(limit=3)

    @rule(shard_index=shard_indexes, author=accounts)
    def publish_while_shard_rejects_writes(self, shard_index, author):
        self.redis_clients[shard_index].config_set("min-replicas-to-write", 1)
        self.publish_posts(author)
        self.redis_clients[shard_index].config_set("min-replicas-to-write", 0)

    @rule(configuration=shard_configurations, on_web=st.booleans(), on_workers=st.booleans(), author=accounts)
    def change_shard_configuration(self, configuration, on_web, on_workers, author):
        self.web_shards = configuration if on_web else self.web_shards
        self.worker_shards = configuration if on_workers else self.worker_shards
        for _ in range(2):
            self.publish_posts(author)
            self.read_all_feeds(limit=3)

    @rule(reader=accounts, author=accounts, fault=st.sampled_from([None, "eviction", "concurrent_rebuild", "exit"]))
    def publish_during_rebuild(self, reader, author, fault):
        get_candidate_ids = sql_source.get_candidate_ids

        def get_candidate_ids_then_publish(*args):
            self.monkeypatch.setattr(sql_source, "get_candidate_ids", get_candidate_ids)
            candidate_ids = get_candidate_ids(*args)
            self.publish_posts(author)
            if fault in ("eviction", "concurrent_rebuild"):
                self.evict_key(reader, CacheKind.FEED)
            if fault == "concurrent_rebuild":
                self.publish_during_rebuild(reader, author, "exit")
            if fault == "exit":
                raise ProcessExit
            return candidate_ids

        self.evict_key(reader, CacheKind.FEED)
        self.monkeypatch.setattr(sql_source, "get_candidate_ids", get_candidate_ids_then_publish)
        with self.use_shards(self.web_shards), contextlib.suppress(ProcessExit):
            read_home_page(self.accounts[reader], Window())
        self.monkeypatch.setattr(sql_source, "get_candidate_ids", get_candidate_ids)

    def expire_placeholders(self):
        for client in self.redis_clients:
            for key in client.keys(FEED_KEY_PATTERN):
                if client.getrange(key, 0, 0) == b"?":
                    client.delete(key)

    @invariant()
    def assert_keys_expire_and_are_bounded(self):
        for client in self.redis_clients:
            for key in [*client.keys(FEED_KEY_PATTERN), *client.keys(TIMELINE_KEY_PATTERN)]:
                assert client.ttl(key) != -1, f"{key} has no TTL"
                assert client.strlen(key) <= CacheKind.FEED.trim_threshold_bytes

    def teardown(self):
        with self.exit_stack:
            self.exit_stack.callback(transaction.set_rollback, True)
            self.read_all_feeds(limit=3)
            outbox.expire_leases()
            self.drain_fan_outs()
            assert not Job.objects.unfinished().for_tasks(*FAN_OUT_TASKS)
            self.read_all_feeds(limit=2)
            for reader, account in enumerate(self.accounts):
                assert sql_source.get_home_ids(account.pk) == self.model.get_home_ids(reader)
            with self.use_shards(self.worker_shards):
                assert audit.audit_feeds(account.pk for account in self.accounts).differences == []
