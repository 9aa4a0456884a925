"""The faults. Each method injects one, holds it while traffic continues, and then restores the cluster."""

import contextlib
import os
import random
import time
from collections.abc import Callable, Iterator

import redis
from django.conf import settings
from django.db import connection

from apps.outbox.models import Job, JobQuerySet
from apps.posts import snowflake_ids
from apps.posts.events import PostPublished
from celeryconfig import Task
from feedsite.launcher.process import Process
from tests.chaos.faults.cluster import Cluster, HostedShard
from tests.chaos.faults.tasks import JobFault
from tests.chaos.faults.traffic import LARGEST_AUTHOR, SMALL_AUTHORS, Traffic
from tests.support.outbox import create_raw_job, enqueue_job
from tests.support.polling import wait_until

HOLD_SECONDS = 1.5
FREEZE_SECONDS = 4
PARTITION_SECONDS = 7
FILLER_KEY_COUNT = 2000

type Fault = Callable[[], None]


class FaultInjector:
    def __init__(self, cluster: Cluster, traffic: Traffic, seed: int) -> None:
        self.cluster, self.traffic = cluster, traffic
        self.random = random.Random(seed)
        self.malformed_job_count = 0
        self.job_faults: list[JobFault] = []

    def get_repeatable_faults(self) -> list[Fault]:
        faults = [
            *(self.kill_worker_mid_chain, self.kill_beat, self.kill_web_server, self.run_second_beat),
            *(self.flush_broker, self.kill_broker, self.freeze_broker),
            *(self.flush_shard, self.kill_shard, self.freeze_shard),
            *(self.force_shard_eviction, self.restore_stale_shard_snapshot),
            *(self.restart_postgres, self.freeze_postgres, self.enqueue_malformed_job),
        ]
        if self.cluster.hosts:
            faults += [self.partition_web_host, self.partition_worker_host, self.partition_shard]
        return faults

    def kill_worker_mid_chain(self) -> None:
        # Either worker may be running the current page, so this repeats until a kill has interrupted a chain.
        while True:
            chain = self._start_chain()
            self._kill_and_restart(self.random.choice(self.cluster.feed_workers))
            if chain.unfinished().exists():
                return

    def kill_beat(self) -> None:
        self._kill_and_restart(self.cluster.beat)

    def kill_web_server(self) -> None:
        self._kill_and_restart(self.random.choice(self.cluster.web_servers))

    def run_second_beat(self) -> None:
        with self.cluster.create_role("beat", name="second-beat"):
            self._start_chain()
            time.sleep(HOLD_SECONDS)

    def flush_broker(self) -> None:
        # Messages accumulate while the workers are frozen, so the flush has some to delete.
        with _freeze_process(self.cluster.feed_workers[0]), _freeze_process(self.cluster.feed_workers[1]):
            time.sleep(HOLD_SECONDS)
            self.cluster.broker.create_client().flushall()

    def kill_broker(self) -> None:
        self._start_chain()
        self._kill_and_restart(self.cluster.broker)

    def freeze_broker(self) -> None:
        with _freeze_process(self.cluster.broker):
            # Shorter or longer than the broker's `socket_timeout`.
            time.sleep(self.random.choice([2, 7]))

    def flush_shard(self) -> None:
        self._start_chain()
        self._choose_shard().create_client().flushall()
        time.sleep(HOLD_SECONDS)

    def kill_shard(self) -> None:
        self._start_chain()
        self._kill_and_restart(self._choose_shard())

    def freeze_shard(self) -> None:
        with _freeze_process(self._choose_shard()):
            time.sleep(FREEZE_SECONDS)

    def force_shard_eviction(self) -> None:
        client = self._choose_shard().create_client()
        max_memory = client.config_get("maxmemory")["maxmemory"]
        client.config_set("maxmemory", client.info("memory")["used_memory"] + 1_000_000)
        evicted_count = client.info("stats")["evicted_keys"]
        for index in range(FILLER_KEY_COUNT):
            with contextlib.suppress(redis.ResponseError):
                client.set(f"filler:{index}", os.urandom(8000), ex=5)
            time.sleep(HOLD_SECONDS / FILLER_KEY_COUNT)
        assert client.info("stats")["evicted_keys"] > evicted_count
        client.config_set("maxmemory", max_memory)

    def restore_stale_shard_snapshot(self) -> None:
        shard = self._choose_shard()
        shard.create_client().save()
        time.sleep(HOLD_SECONDS)
        shard.kill()
        shard.start()
        time.sleep(HOLD_SECONDS)

    def restart_postgres(self) -> None:
        self._start_chain()
        connection.close()
        self.random.choice([self.cluster.postgres.stop, self.cluster.postgres.kill])()
        time.sleep(HOLD_SECONDS)
        self.cluster.postgres.start()

    def freeze_postgres(self) -> None:
        self._start_chain()
        with _freeze_process(self.cluster.postgres):
            time.sleep(FREEZE_SECONDS)

    def enqueue_malformed_job(self) -> None:
        create_raw_job(Task.FAN_OUT.task_name, {"malformed": True})
        self.malformed_job_count += 1
        time.sleep(HOLD_SECONDS)

    def enqueue_crashing_job(self) -> None:
        self._enqueue_faulty_job(JobFault.CRASH)

    def enqueue_hanging_job(self) -> None:
        self._enqueue_faulty_job(JobFault.HANG)

    def change_shard_count(self, shard_count: int) -> None:
        self.cluster.active_shards = self.cluster.shards[:shard_count]
        settings.FEED_REDIS_URLS = [shard.url for shard in self.cluster.active_shards]
        for process in self.random.sample(self.cluster.processes, len(self.cluster.processes)):
            process.stop()
            process.environment |= self.cluster.environment
            process.start()
            time.sleep(1)

    def partition_web_host(self) -> None:
        with self.random.choice(self.cluster.web_servers).network_host.drop_packets():
            time.sleep(PARTITION_SECONDS)

    def partition_worker_host(self) -> None:
        self._start_chain()
        with self.random.choice(self.cluster.feed_workers).network_host.drop_packets():
            time.sleep(PARTITION_SECONDS)

    def partition_shard(self) -> None:
        with self._choose_shard().network_host.drop_packets():
            time.sleep(PARTITION_SECONDS)

    def _choose_shard(self) -> HostedShard:
        return self.random.choice(self.cluster.active_shards)

    def _start_chain(self) -> JobQuerySet:
        """Publishes a post whose fan-out has many pages, and returns its job once the first page is done."""
        post_id = self.traffic.publish_post(LARGEST_AUTHOR)
        chain = Job.objects.for_tasks(Task.FAN_OUT_LARGE).filter(payload__post_id=post_id)
        wait_until(lambda: chain.get().page > 1, interval_seconds=0.002)
        return chain

    def _enqueue_faulty_job(self, fault: JobFault) -> None:
        """Returns once the job's first attempt has started. Its retries continue in the background."""
        # While beat is frozen, jobs accumulate. The relay then batches adjacent ones.
        with _freeze_process(self.cluster.beat):
            for index, author in enumerate(SMALL_AUTHORS):
                self.traffic.publish_post(author)
                if index == 1:
                    enqueue_job(Task.FAN_OUT, PostPublished(snowflake_ids.generate_id(), fault.value))
        self.job_faults.append(fault)
        wait_until(fault.get_attempt_batches)

    def _kill_and_restart(self, process: Process) -> None:
        process.kill()
        time.sleep(HOLD_SECONDS)
        process.start()


@contextlib.contextmanager
def _freeze_process(process: Process) -> Iterator[None]:
    process.freeze()
    try:
        yield
    finally:
        process.thaw()
