"""Upgrades a private Postgres cluster whose major version Django no longer supports.

The cluster is copied with pg_dumpall. Unlike pg_upgrade, that does not require the two versions to have matching build
options, or the Postgres user to traverse the data directory. The old cluster is only read, and is never deleted.

    Step                                     After an interruption, the next start
    1. copy to postgres.partial              deletes the copy and repeats step 1
    2. rename that to postgres.upgraded      does the same, because an older release may have written to postgres since
    3. rename postgres to postgres-VERSION   continues with step 4
    4. rename postgres.upgraded to postgres
"""

import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg

from feedsite.launcher import LauncherError, binaries
from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.services import Postgres

# initdb has created this role in the new cluster, and it cannot be dropped.
CREATE_BOOTSTRAP_ROLE = b"CREATE ROLE feedsite;\n"


class ClusterUpgrade:
    def __init__(self, data_directory: DataDirectory, *, min_version: int = binaries.MIN_POSTGRES_VERSION) -> None:
        """`min_version` is the lowest major version that the new cluster may have."""
        # If postgres/ is a symbolic link to another disk, the new cluster is created on that disk.
        self.cluster_directory = Postgres(data_directory).cluster_directory.resolve()
        self.partial_directory = self._get_sibling_path(".partial")
        self.upgraded_directory = self._get_sibling_path(".upgraded")
        # Neither server has the usual socket, so no other command can write during the copy.
        self.old_server = Postgres(data_directory, name="upgrade-old", cluster_directory=self.cluster_directory)
        self.new_server = Postgres(
            data_directory, name="upgrade-new", cluster_directory=self.partial_directory, min_version=min_version
        )

    def has_cluster(self) -> bool:
        return self.cluster_directory.exists() or self.upgraded_directory.exists()

    def run_if_required(self) -> None:
        """The caller must hold the data directory's lock."""
        if not self.cluster_directory.exists():
            if self.upgraded_directory.exists():
                _rename_durably(self.upgraded_directory, self.cluster_directory)
                print("Completed the interrupted Postgres upgrade.", file=sys.stderr)
        elif self.old_server.version < binaries.MIN_POSTGRES_VERSION:
            self._upgrade_cluster()

    def _upgrade_cluster(self) -> None:
        old_version = self.old_server.version
        print(
            f"Upgrading the database from Postgres {old_version}, because Feedsite requires Postgres"
            f" {binaries.MIN_POSTGRES_VERSION} or newer. It is safe to interrupt this.",
            file=sys.stderr,
        )
        retired_directory = self._find_retirement_path(old_version)
        try:
            if self.cluster_directory.is_mount():
                raise LauncherError("it is a mount point, which cannot be renamed. Mount its parent directory instead.")
            self._delete_copies()
            self._copy_cluster()
            new_version = self.new_server.version
            _rename_durably(self.partial_directory, self.upgraded_directory)
            _rename_durably(self.cluster_directory, retired_directory)
        except (LauncherError, OSError, psycopg.Error) as error:
            # Free the space, in case the disk is full.
            shutil.rmtree(self.partial_directory, ignore_errors=True)
            reason = " ".join(str(error).split())
            raise LauncherError(f"Cannot upgrade {self.cluster_directory}, which is unchanged: {reason}") from error
        _rename_durably(self.upgraded_directory, self.cluster_directory)
        print(
            f"Upgraded the database to Postgres {new_version}."
            f" Delete the old cluster, {retired_directory}, once you have checked the site.",
            file=sys.stderr,
        )

    def _delete_copies(self) -> None:
        if self.partial_directory.exists():
            shutil.rmtree(self.partial_directory)
        if self.upgraded_directory.exists():
            # Rename it first, because a directory with this name must always be a complete cluster.
            _rename_durably(self.upgraded_directory, self.partial_directory)
            shutil.rmtree(self.partial_directory)

    def _copy_cluster(self) -> None:
        with self.old_server, self.new_server:
            # The dump creates the database, with the old one's locale and settings.
            with psycopg.connect(self.new_server.url, dbname="postgres", autocommit=True) as connection:
                connection.execute("DROP DATABASE feedsite WITH (FORCE)")
            self._pipe_dump()
            with psycopg.connect(self.new_server.url, autocommit=True) as connection:
                connection.execute("ANALYZE")

    def _pipe_dump(self) -> None:
        bin_directory = binaries.find_postgres_directory(self.new_server.version)
        dump_command = [str(bin_directory / "pg_dumpall"), f"--dbname={self.old_server.url}"]
        load_command = [
            str(bin_directory / "psql"),
            f"--dbname={self.new_server.url}&dbname=postgres",
            "--no-psqlrc",
            "--quiet",
            "--set=ON_ERROR_STOP=1",
            f"--output={os.devnull}",
        ]
        with tempfile.TemporaryFile("a+") as errors:
            with (
                # If psql exits early, its exit status and its message report the failure.
                contextlib.suppress(BrokenPipeError),
                subprocess.Popen(dump_command, stdout=subprocess.PIPE, stderr=errors) as dump,
                subprocess.Popen(load_command, stdin=subprocess.PIPE, stderr=errors) as load,
            ):
                assert dump.stdout
                assert load.stdin
                # takewhile() consumes the line that ends it.
                load.stdin.writelines(itertools.takewhile(CREATE_BOOTSTRAP_ROLE.__ne__, dump.stdout))
                shutil.copyfileobj(dump.stdout, load.stdin)
            if dump.wait() or load.wait():
                errors.seek(0)
                statuses = f"pg_dumpall exited with status {dump.returncode} and psql with {load.wait()}"
                raise LauncherError(f"{statuses}: {errors.read()}")

    def _find_retirement_path(self, version: int) -> Path:
        suffixes = (f"-{version}" if index == 1 else f"-{version}.{index}" for index in itertools.count(1))
        return next(path for path in map(self._get_sibling_path, suffixes) if not path.exists())

    def _get_sibling_path(self, suffix: str) -> Path:
        return self.cluster_directory.with_name(self.cluster_directory.name + suffix)


def _rename_durably(source: Path, destination: Path) -> None:
    """Flush the parent directory, so that the renames survive a power failure in their order."""
    source.rename(destination)
    descriptor = os.open(destination.parent, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
