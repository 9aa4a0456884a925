import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from apps.feeds.actions import invalidate_cache
from feedsite.launcher import backups, private_services


class Command(BaseCommand):
    help = "Replace the database, media and generated keys with those of a backup. Stop the site first."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace existing data without asking")

    def handle(self, *, file: Path, overwrite: bool, **options: Any) -> None:
        data_directory = settings.DATA_DIRECTORY
        if data_directory.owner_pid:
            raise CommandError(f"Feedsite is running on {data_directory.path}. Stop it, then restore.")
        with tempfile.TemporaryDirectory(dir=data_directory.path, prefix="restore-") as temporary_directory:
            try:
                backup = backups.ExtractedBackup(file, Path(temporary_directory))
            except OSError as error:
                raise CommandError(f"Cannot extract {file}: {error}") from None
            with private_services.run_services(min_postgres_version=backup.postgres_version):
                require_no_other_clients()
                if not overwrite and (connection.introspection.table_names() or any(data_directory.media.iterdir())):
                    confirm_overwrite(file)
                backup.replace_database()
                backup.replace_files(data_directory)
                call_command("migrate", verbosity=0, interactive=False)
                invalidate_cache()
        self.stdout.write(f"Restored {file}.")


def require_no_other_clients() -> None:
    """A site that runs elsewhere, as under Compose, would keep using its old keys."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) - 1 FROM pg_stat_activity"
            " WHERE datname = current_database() AND usename = current_user AND backend_type = 'client backend'"
        )
        (connection_count,) = cursor.fetchone()
    if connection_count:
        raise CommandError(
            f"Other connections to the database are open ({connection_count}). Stop the site, then restore."
        )


def confirm_overwrite(file: Path) -> None:
    try:
        answer = input(f"This site has data. Type 'yes' to replace all of it with {file}: ")
    except EOFError:
        answer = ""
    if answer.strip().lower() != "yes":
        raise CommandError("Nothing was changed. To replace the data without being asked, pass --overwrite.")
