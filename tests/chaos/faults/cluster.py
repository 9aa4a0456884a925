"""The processes under test: two web servers, two feed workers, a background worker, beat and the data services."""

import contextlib
from collections.abc import Mapping

from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.process import Process, find_free_port
from feedsite.launcher.role_process import WebProcess
from feedsite.launcher.services import Broker, FeedShard, Postgres
from tests.chaos.faults.network import BRIDGE_ADDRESS, SUBNET, Host
from tests.chaos.faults.supervision import SupervisedProcess, supervise_processes

HOST_NAMES = ["web-1", "web-2", "feeds-small", "feeds-large", "shard-1", "shard-2", "shard-3"]


class HostedProcess(Process):
    network_host = Host()

    @property
    def launch_command(self) -> list[str]:
        return [*self.network_host.command_prefix, *super().launch_command]


class HostedWebServer(HostedProcess, WebProcess):
    pass


class HostedRole(HostedProcess, SupervisedProcess):
    pass


class HostedShard(HostedProcess, FeedShard):
    @property
    def url(self) -> str:
        return super().url.replace("127.0.0.1", self.network_host.address)


class BridgedPostgres(Postgres):
    def prepare(self) -> None:
        super().prepare()
        self.command.append(f"--listen_addresses=127.0.0.1,{BRIDGE_ADDRESS}")
        with (self.cluster_directory / "pg_hba.conf").open("a") as rules:
            rules.write(f"host all all {SUBNET}.0/24 scram-sha-256\n")


class Cluster(contextlib.ExitStack):
    def __init__(self, data_directory: DataDirectory, hosts: Mapping[str, Host]) -> None:
        super().__init__()
        self.data_directory, self.hosts = data_directory, hosts
        address = BRIDGE_ADDRESS if hosts else "127.0.0.1"
        self.postgres = (BridgedPostgres if hosts else Postgres)(data_directory, port=find_free_port())
        self.broker = Broker(data_directory, port=find_free_port())
        # The bridge's namespace is reachable only from `hosts`.
        self.broker.settings["bind"] = "0.0.0.0" if hosts else address
        self.service_urls = {
            "DATABASE_URL": self.postgres.url.replace("127.0.0.1", address),
            "CELERY_BROKER_URL": self.broker.celery_url.replace("127.0.0.1", address),
        }
        self.shards = [self._create_shard(f"shard-{number}") for number in (1, 2, 3)]
        self.active_shards = self.shards if hosts else self.shards[:1]
        self.web_servers = [self._create_web_server("web-1"), self._create_web_server("web-2")]
        self.feed_workers = [self.create_role("feeds-small"), self.create_role("feeds-large")]
        self.workers = [*self.feed_workers, self.create_role("background")]
        self.beat = self.create_role("beat")
        self.processes: list[Process] = [*self.web_servers, *self.workers, self.beat]

    @property
    def environment(self) -> dict[str, str]:
        return self.service_urls | {"FEEDSITE_FEED_REDIS_URLS": ",".join(shard.url for shard in self.active_shards)}

    def start_data_services(self) -> None:
        for service in (self.postgres, self.broker, *self.shards):
            self.enter_context(service)

    def start_site(self) -> None:
        for process in self.processes:
            process.environment |= self.environment
            self.enter_context(process)
        # A worker exits when a job exceeds its hard timeout, which a freeze or a partition can cause.
        self.enter_context(supervise_processes(self.workers))

    def create_role(self, role: str, name: str = "") -> HostedRole:
        process = HostedRole(self.data_directory, role, self.environment, name=name)
        process.network_host = self.hosts.get(role, Host())
        return process

    def _create_shard(self, name: str) -> HostedShard:
        shard = HostedShard(self.data_directory, name, port=find_free_port())
        shard.network_host = self.hosts.get(name, Host())
        shard.settings["bind"] = shard.network_host.address
        return shard

    def _create_web_server(self, name: str) -> HostedWebServer:
        host = self.hosts.get(name, Host())
        environment = {"FEEDSITE_BIND": host.address, "FEEDSITE_WEB_WORKERS": "1"}
        server = HostedWebServer(self.data_directory, find_free_port(), environment, name=name)
        server.network_host = host
        return server
