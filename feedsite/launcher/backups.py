"""A backup is a zip file that holds an SQL dump of the database, the media and the generated keys."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from django.db import connection
from psycopg.conninfo import make_conninfo

from feedsite.launcher import LauncherError, binaries
from feedsite.launcher.data_directory import SERVICE_PASSWORD_KEY, DataDirectory

MANIFEST_NAME = "feedsite-backup.json"
DUMP_NAME = "database.sql"
# Connection parameters that apply to Django's connections, and not to pg_dump or psql.
DJANGO_ONLY_PARAMETERS = ["context", "cursor_factory", "prepare_threshold", "options"]


def write_backup(data_directory: DataDirectory, backup_file: Path) -> None:
    """`backup_file` is created atomically, with mode 600."""
    with tempfile.TemporaryDirectory(dir=backup_file.parent, prefix=".feedsite-backup-") as temporary_directory:
        temporary_file = Path(temporary_directory, "backup.zip")
        with temporary_file.open("wb") as file:
            temporary_file.chmod(0o600)
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.writestr(MANIFEST_NAME, json.dumps({"postgres": get_server_version()}))
                # Dump the database first, so that every file that its rows refer to is already on disk.
                _add_dump(archive)
                _add_files(archive, data_directory)
            file.flush()
            os.fsync(file.fileno())
        temporary_file.replace(backup_file)


class ExtractedBackup:
    """A backup that is extracted in full, which verifies its checksums, before any data is replaced."""

    def __init__(self, backup_file: Path, output_directory: Path) -> None:
        self.path = output_directory
        try:
            with zipfile.ZipFile(backup_file) as archive:
                self.postgres_version: int = json.loads(archive.read(MANIFEST_NAME))["postgres"]
                archive.getinfo(DUMP_NAME)
                archive.extractall(output_directory)
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
            raise LauncherError(f"{backup_file} is corrupt or is not a Feedsite backup: {error}") from None

    def replace_database(self) -> None:
        """Runs in one transaction, so a failure leaves the old data."""
        if (server_version := get_server_version()) < self.postgres_version:
            raise LauncherError(f"This backup needs Postgres {self.postgres_version} or newer, not {server_version}.")
        with _run_postgres_client(
            "psql",
            "--no-psqlrc",
            "--single-transaction",
            "--set=ON_ERROR_STOP=1",
            f"--output={os.devnull}",
            "--command=SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public",
            f"--file={self.path / DUMP_NAME}",
            "--command=ANALYZE",
        ):
            connection.close()

    def replace_files(self, data_directory: DataDirectory) -> None:
        # Replace the entries and not the media directory itself, which may be a mount point.
        for old_path in data_directory.media.iterdir():
            if old_path.is_dir(follow_symlinks=False):
                shutil.rmtree(old_path)
            else:
                old_path.unlink()
        for new_path in self.path.glob("media/*"):
            shutil.move(new_path, data_directory.media)
        for key_file in self.path.glob("keys/*"):
            key_file.chmod(0o600)
            shutil.move(key_file, data_directory.keys / key_file.name)


def get_server_version() -> int:
    """Return the major version of the site's Postgres server."""
    connection.ensure_connection()
    return connection.connection.info.server_version // 10_000


def _add_dump(archive: zipfile.ZipFile) -> None:
    with (
        _run_postgres_client("pg_dump", "--no-owner", "--no-privileges") as output,
        archive.open(DUMP_NAME, "w", force_zip64=True) as dump,
    ):
        shutil.copyfileobj(output, dump)


def _add_files(archive: zipfile.ZipFile, data_directory: DataDirectory) -> None:
    for file in chain(data_directory.keys.iterdir(), data_directory.media.rglob("*")):
        # The service password belongs to this directory's cluster, which a restore does not recreate.
        if file.is_file() and file != data_directory.keys / SERVICE_PASSWORD_KEY:
            # A photo may be deleted while the backup runs.
            with contextlib.suppress(FileNotFoundError):
                archive.write(file, file.relative_to(data_directory.path), zipfile.ZIP_STORED)


@contextlib.contextmanager
def _run_postgres_client(name: str, *options: str) -> Iterator[IO[bytes]]:
    """Run the program `name` on the site's database, and yield its standard output."""
    parameters = connection.get_connection_params()
    for parameter in DJANGO_ONLY_PARAMETERS:
        parameters.pop(parameter, None)
    # Pass the password in the environment, because other users can read a command line.
    environment = os.environ | ({"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {})
    program = binaries.find_postgres_client(name, get_server_version())
    command = [str(program), f"--dbname={make_conninfo(**parameters)}", *options]
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors) as process:
            assert process.stdout
            yield process.stdout
            process.stdout.read()
        if process.returncode:
            errors.seek(0)
            raise LauncherError(f"{name} failed, and nothing was changed: {' '.join(errors.read().split())}")
