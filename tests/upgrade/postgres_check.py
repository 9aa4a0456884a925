"""The upgrade of a private cluster that a release created on an unsupported Postgres version.

data_check.py runs the whole site on an upgraded cluster. These tests cover interruptions and failures.
"""

import os
import signal
import subprocess
import sys

import psycopg
import pytest
from psycopg import sql

from feedsite.launcher.binaries import MIN_POSTGRES_VERSION
from feedsite.launcher.services import Postgres
from tests.support.live_site import LiveSite

# Kills the process when it is about to load the dump (0), or to make its nth rename.
INTERRUPTED_UPGRADE = """
import itertools, os, signal, sys
from feedsite.launcher import cluster_upgrade
from feedsite.launcher.data_directory import DataDirectory

step_numbers = itertools.count()

def add_kill_point(function):
    def wrapper(*arguments):
        if next(step_numbers) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
        function(*arguments)
    return wrapper

cluster_upgrade.ClusterUpgrade._pipe_dump = add_kill_point(cluster_upgrade.ClusterUpgrade._pipe_dump)
cluster_upgrade._rename_durably = add_kill_point(cluster_upgrade._rename_durably)
cluster_upgrade.ClusterUpgrade(DataDirectory(sys.argv[1])).run_if_required()
"""
# The cluster directories that each interruption leaves, by its step number.
INTERRUPTED_STATES = [
    {"postgres", "postgres.partial"},
    {"postgres", "postgres.partial"},
    {"postgres", "postgres.upgraded"},
    {"postgres-14", "postgres.upgraded"},
]


@pytest.fixture
def site(snapshot, tmp_path):
    """A stopped site on a copy of the release's data directory."""
    if snapshot.release.postgres_version >= MIN_POSTGRES_VERSION:
        pytest.skip("The release's Postgres version is still supported.")
    snapshot.copy_data_directory(tmp_path / "data")
    site = LiveSite(tmp_path / "data")
    yield site
    site.data_directory.remove()


def list_clusters(site):
    return {path.name for path in site.data_directory.path.glob("postgres*")}


def execute_statement(site, statement):
    with Postgres(site.data_directory) as server, psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute(statement)


def read_cluster(site, directory_name="postgres"):
    """Return every row, sequence value, index name and role."""
    server = Postgres(site.data_directory, cluster_directory=site.data_directory.path / directory_name)
    with server, psycopg.connect(server.url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        queries = {name: sql.SQL("SELECT t::text FROM {} AS t").format(sql.Identifier(name)) for (name,) in tables} | {
            "sequences": "SELECT sequencename, last_value FROM pg_sequences",
            "indexes": "SELECT indexname FROM pg_indexes WHERE schemaname = 'public'",
            "roles": "SELECT rolname, rolpassword FROM pg_authid WHERE rolname !~ '^pg_'",
        }
        return {name: sorted(connection.execute(query)) for name, query in queries.items()}


@pytest.mark.parametrize("step_number", range(len(INTERRUPTED_STATES)))
def test_next_command_completes_a_killed_upgrade_without_loss(site, tmp_path, step_number):
    command = [sys.executable, "-c", INTERRUPTED_UPGRADE, site.data_directory.path, str(step_number)]
    result = subprocess.run(command, env=os.environ | site.environment)
    assert result.returncode == -signal.SIGKILL
    assert list_clusters(site) == INTERRUPTED_STATES[step_number]
    if list_clusters(site) == {"postgres", "postgres.upgraded"}:
        # As if the operator had started the release again, which makes the finished copy stale.
        execute_statement(site, "CREATE ROLE analyst; CREATE TABLE later_writes AS SELECT 1 AS id")

    result = site.run_command("backup", tmp_path / "backup.zip")

    assert "Postgres" in result.stderr
    assert list_clusters(site) == {"postgres", "postgres-14"}
    assert Postgres(site.data_directory).version >= MIN_POSTGRES_VERSION
    contents = read_cluster(site)
    assert contents["accounts_follow"]
    assert contents == read_cluster(site, "postgres-14")


def test_failed_upgrade_reports_its_cause_and_keeps_the_cluster(site):
    # Postgres 15 removed this function, so the dump cannot be loaded.
    execute_statement(site, "CREATE VIEW backup_state AS SELECT pg_is_in_backup()")
    expected = read_cluster(site)

    result = site.run_command("up", "--port", site.port, check=False)

    assert result.returncode == 1
    last_line = result.stderr.splitlines()[-1]
    assert last_line.startswith(f"Cannot upgrade {site.data_directory.path / 'postgres'}, which is unchanged")
    assert "pg_is_in_backup() does not exist" in last_line
    assert list_clusters(site) == {"postgres"}
    assert read_cluster(site) == expected


def test_unsupported_external_server_is_reported_in_one_line(site):
    with Postgres(site.data_directory, name="external") as server:
        # Not *.pid, which `up` would stop as an orphan.
        server.pid_file = server.pid_file.rename(server.pid_file.with_suffix(".test"))
        for arguments in (["up", "--port", site.port], ["migrate"]):
            result = site.run_command(*arguments, check=False, DATABASE_URL=server.url)

            assert result.returncode == 1
            [line] = result.stderr.splitlines()
            assert line.startswith(f"PostgreSQL {MIN_POSTGRES_VERSION} or later is required (found 14.")
            assert line.endswith("Upgrade the server at DATABASE_URL.")
    assert list_clusters(site) == {"postgres"}
