from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from apps.accounts.models import Account
from apps.feeds import audit

MAX_PRINTED_DIFFERENCES = 50
MAX_PRINTED_IDS = 5


class Command(BaseCommand):
    help = (
        "Compare cached feeds and timelines with the SQL definition. "
        "Exits with 1 on a difference, or 2 if some readers could not be checked."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        scope = parser.add_mutually_exclusive_group()
        scope.add_argument("--sample", type=int, default=200, metavar="N", help="recently active readers (%(default)s)")
        scope.add_argument("--all", action="store_true", dest="all_accounts", help="every account")
        parser.add_argument("--repair", action="store_true", help="invalidate each one that differs")

    def handle(self, *, sample: int, all_accounts: bool, repair: bool, **options: Any) -> None:
        if not 0 < sample < 2**31:
            raise CommandError(f"--sample must be from 1 to {2**31 - 1}, not {sample}.", returncode=2)
        reader_ids = audit.get_all_reader_ids() if all_accounts else audit.sample_reader_ids(sample)
        report = audit.audit_feeds(tqdm(reader_ids, desc="Auditing", unit=" readers", disable=None), repair=repair)

        for difference in report.differences[:MAX_PRINTED_DIFFERENCES]:
            self.stdout.write(_format_difference(difference))
        self.stdout.write(
            f"Checked {report.compared_count:,} cached feeds and timelines: {len(report.differences):,} differ. "
            f"{report.uncached_reader_count:,} readers have no cached feed."
        )
        if report.differences:
            raise CommandError(
                "Those that differed were invalidated. The next feed read rebuilds them."
                if repair
                else "Run again with --repair to invalidate those that differ."
            )
        if report.unchecked_reader_count:
            raise CommandError(
                f"{report.unchecked_reader_count:,} readers could not be checked: a shard is unavailable, "
                "the shard configuration is changing, or fan-out has a backlog. See `feedsite status`.",
                returncode=2,
            )


def _format_difference(difference: audit.Difference) -> str:
    summaries = [
        f"{len(post_ids):,} {label} ({', '.join(map(str, post_ids[:MAX_PRINTED_IDS]))})"
        for label, post_ids in (("missing", difference.missing_ids), ("foreign", difference.foreign_ids))
        if post_ids
    ]
    account = Account.objects.get(pk=difference.account_id)
    return f"{difference.kind.name.capitalize()} of {account}: {'; '.join(summaries)}"
