from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from feedsite.launcher import backups, private_services
from feedsite.launcher.cluster_upgrade import ClusterUpgrade


class Command(BaseCommand):
    help = "Save the database, media and generated keys in one file. The site may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, default=Path(), help="a new file, or a directory to create it in"
        )

    def handle(self, *, file: Path, **options: Any) -> None:
        data_directory = settings.DATA_DIRECTORY
        if file.is_dir():
            file /= f"feedsite-{timezone.now():%Y%m%d-%H%M%S}.zip"
        if file.exists():
            raise CommandError(f"{file} already exists.")
        if file.resolve().is_relative_to(data_directory.media.resolve()):
            raise CommandError("A backup contains secrets and cannot be saved in the media directory.")
        if settings.PRIVATE_POSTGRES and not ClusterUpgrade(data_directory).has_cluster():
            raise CommandError(f"There is no site in {data_directory.path}. Check FEEDSITE_DATA_DIR.")
        is_stopped = settings.PRIVATE_POSTGRES and not data_directory.owner_pid
        try:
            with private_services.run_services() if is_stopped else nullcontext():
                backups.write_backup(data_directory, file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error}") from None
        self.stdout.write(f"Saved {file}. It contains the site's secrets, so keep it private.")
