"""Private Postgres and Redis servers. Each listens on a Unix socket and, if it is given a port, on loopback."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import psycopg
import redis

from feedsite.launcher import LauncherError, binaries
from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.process import Process

PHYSICAL_MEMORY_MB = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20

POSTGRES_SETTINGS = {
    "shared_buffers": f"{min(PHYSICAL_MEMORY_MB // 8, 512)}MB",
    "maintenance_work_mem": "128MB",
    "max_wal_size": "4GB",
    # The default assumes a spinning disk, and so favors sequential scans over index scans.
    "random_page_cost": "1.1",
    # Outbox rows are updated many times a minute.
    "autovacuum_naptime": "10s",
    "log_checkpoints": "off",
}
NON_DURABLE_SETTINGS = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


class Postgres(Process):
    # A fast shutdown. SIGTERM would wait for every client to disconnect.
    stop_signal = signal.SIGINT
    stop_timeout_seconds = 60

    def __init__(
        self,
        data_directory: DataDirectory,
        *,
        name: str = "postgres",
        cluster_directory: Path | None = None,
        port: int | None = None,
        settings: Mapping[str, str] = {},
        min_version: int = binaries.MIN_POSTGRES_VERSION,
    ) -> None:
        """`min_version` applies to a new cluster. An existing cluster runs on the major version that created it."""
        super().__init__(data_directory, name)
        self.min_version = min_version
        self.port = port
        self.settings = POSTGRES_SETTINGS | dict(settings)
        self.cluster_directory = cluster_directory or data_directory.path / "postgres"
        self.user = binaries.get_postgres_user()

    @property
    def url(self) -> str:
        if self.port:
            return f"postgresql://feedsite:{self.data_directory.service_password}@127.0.0.1:{self.port}/feedsite"
        return self.data_directory.get_database_url(self.name)

    @property
    def version(self) -> int:
        """The major version of the existing cluster."""
        return int((self.cluster_directory / "PG_VERSION").read_text())

    def prepare(self) -> None:
        super().prepare()
        if not self.cluster_directory.exists():
            self._create_cluster()
        bin_directory = binaries.find_postgres_directory(self.version)
        cluster_directory, socket_directory = self.cluster_directory, self.data_directory.get_socket_path(self.name)
        socket_directory.mkdir(mode=0o700, exist_ok=True)
        cluster_directory.chmod(0o700)
        # Postgres does not start if the pid in these files has been reused. The lock on pid_file is authoritative.
        self.stale_files = [
            str(cluster_directory / "postmaster.pid"),
            str(socket_directory / f".s.PGSQL.{self.port or 5432}.lock"),
        ]
        if self.user:
            self._chown_recursively(cluster_directory)
            self._chown_recursively(socket_directory)
            # The Postgres user cannot traverse root's data directory, so it inherits these two as descriptors.
            self.inherited_directories = {20: str(cluster_directory), 21: str(socket_directory)}
            cluster_directory, socket_directory = Path("/proc/self/fd/20"), Path("/proc/self/fd/21")
        settings = self.settings | {
            "listen_addresses": "127.0.0.1" if self.port else "",
            "port": str(self.port or 5432),
            "unix_socket_directories": str(socket_directory),
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        self.command = [str(bin_directory / "postgres"), "-D", str(cluster_directory), *options]

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    def _create_cluster(self) -> None:
        """Create it under another name and then rename it, so that an interruption leaves no partial cluster."""
        bin_directory = binaries.find_postgres_directory(min_version=self.min_version)
        staged_cluster = self.cluster_directory.with_name(f"{self.cluster_directory.name}.new")
        with tempfile.TemporaryDirectory(dir="/tmp" if self.user else self.data_directory.path) as temporary_directory:
            temporary_cluster = Path(temporary_directory, "cluster")
            password_file = Path(temporary_directory, "password")
            password_file.write_text(self.data_directory.service_password)
            self._chown_recursively(Path(temporary_directory))
            self._run_setup_command(
                bin_directory / "initdb",
                f"--pgdata={temporary_cluster}",
                "--username=feedsite",
                f"--pwfile={password_file}",
                "--auth-local=trust",
                "--auth-host=scram-sha-256",
                "--encoding=UTF8",
                # Byte order collation is stable across system upgrades. LC_CTYPE folds the case of non-ASCII letters.
                "--locale=C",
                f"--lc-ctype={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
                "--no-sync",
            )
            single_user_options = ["--single", "-F", "-D", str(temporary_cluster), "postgres"]
            self._run_setup_command(bin_directory / "postgres", *single_user_options, sql="CREATE DATABASE feedsite")
            shutil.rmtree(staged_cluster, ignore_errors=True)
            shutil.move(temporary_cluster, staged_cluster)
        if self.settings.get("fsync") != "off":
            os.sync()
        staged_cluster.rename(self.cluster_directory)

    def _run_setup_command(self, *command: str | Path, sql: str = "") -> None:
        user_options = binaries.get_postgres_user_options()
        result = subprocess.run(command, input=sql, capture_output=True, text=True, **user_options)
        if result.returncode:
            raise LauncherError(f"Cannot create the Postgres cluster: {' '.join(result.stderr.split())}")

    def _chown_recursively(self, directory: Path) -> None:
        if self.user and directory.stat().st_uid != (passwd_entry := pwd.getpwnam(self.user)).pw_uid:
            # The directory is last, so that an interrupted run is repeated.
            for path in [*directory.rglob("*"), directory.resolve()]:
                os.chown(path, passwd_entry.pw_uid, passwd_entry.pw_gid, follow_symlinks=False)


class Redis(Process):
    """Has no persistence: cached feeds are rebuilt, and lost messages are resent, from Postgres."""

    def __init__(
        self,
        data_directory: DataDirectory,
        name: str,
        *,
        port: int | None = None,
        settings: Mapping[str, str] = {},
    ) -> None:
        super().__init__(data_directory, name)
        self.port = port
        self.settings = dict(settings)

    @property
    def url(self) -> str:
        if self.port:
            return f"redis://:{self.data_directory.service_password}@127.0.0.1:{self.port}/0"
        return f"unix://{self.data_directory.get_socket_path(self.name)}"

    def create_client(self, *, socket_timeout: float = 5) -> redis.Redis:
        return redis.Redis.from_url(self.url, socket_timeout=socket_timeout)

    def prepare(self) -> None:
        super().prepare()
        settings = {
            "port": str(self.port or 0),
            "bind": "127.0.0.1",
            "requirepass": self.data_directory.service_password if self.port else "",
            "unixsocket": str(self.data_directory.get_socket_path(self.name)),
            "unixsocketperm": "600",
            "save": "",
            "latency-tracking": "no",
            "dir": str(self.data_directory.sockets),
            "dbfilename": f"{self.name}.rdb",
        } | self.settings
        config_file = self.data_directory.runtime / f"{self.name}.conf"
        config_file.write_text("".join(f'{name} "{value}"\n' for name, value in settings.items()))
        self.command = [str(binaries.find_redis_server()), str(config_file)]

    def is_ready(self) -> bool:
        try:
            with self.create_client() as client:
                return bool(client.ping())
        except redis.RedisError:
            return False


class Broker(Redis):
    """Never evicts, because a queue is one key and an eviction would drop all of its messages."""

    def __init__(self, data_directory: DataDirectory, *, port: int | None = None) -> None:
        super().__init__(data_directory, "broker", port=port, settings={"maxmemory-policy": "noeviction"})

    @property
    def celery_url(self) -> str:
        return self.url if self.port else self.data_directory.broker_url


class FeedShard(Redis):
    """Evicts the least recently used keys at `memory_mb`, which defaults to a quarter of the physical memory."""

    def __init__(
        self, data_directory: DataDirectory, name: str = "feeds", *, port: int | None = None, memory_mb: int = 0
    ) -> None:
        settings = {"maxmemory": f"{memory_mb or PHYSICAL_MEMORY_MB // 4}mb", "maxmemory-policy": "allkeys-lru"}
        super().__init__(data_directory, name, port=port, settings=settings)
