import os
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from apps.transfer.graph_import import loading, parsing

STEP_LABELS = {"accounts": "Creating accounts", "follows": "Adding follows", "counts": "Updating counts and modes"}


class Command(BaseCommand):
    help = "Load `follower followee` pairs of usernames, creating missing accounts."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="plain or gzipped; one pair per line, separated by whitespace or a comma")

    def handle(self, *, file: str, verbosity: int, **options: Any) -> None:
        try:
            with open(file, "rb") as stream:
                result = loading.import_graph(
                    _read_pairs_with_progress(stream, quiet=not verbosity),
                    on_step=lambda step: verbosity and self.stderr.write(f"{STEP_LABELS[step]}…", style_func=str),
                )
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from error
        except parsing.GraphFileError as error:
            raise CommandError(f"{error} Nothing was imported.") from error
        if not any(result):
            raise CommandError(f"{file} contains no follows.")
        self.stdout.write(f"Added {result.follow_count:,} follows and {result.account_count:,} accounts.")
        skipped_counts = {
            "duplicate or existing": result.duplicate_count,
            "self-follows": result.self_follow_count,
            "blocked": result.blocked_count,
            "with a deleted account": result.deleted_count,
        }
        if reasons := [f"{count:,} {reason}" for reason, count in skipped_counts.items() if count]:
            self.stdout.write(f"Skipped: {', '.join(reasons)}.")


def _read_pairs_with_progress(file: BufferedReader, *, quiet: bool) -> Iterator[tuple[str, str]]:
    size_bytes = os.fstat(file.fileno()).st_size
    with tqdm(desc="Reading", total=size_bytes, unit="B", unit_scale=True, disable=quiet or not file.seekable()) as bar:
        for index, pair in enumerate(parsing.read_follow_pairs(file)):
            if index % loading.COPY_BATCH_SIZE == 0 and not bar.disable and not file.closed:
                bar.update(file.tell() - bar.n)
            yield pair
        bar.update(size_bytes - bar.n)
