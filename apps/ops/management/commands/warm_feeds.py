from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from apps.accounts import queries as account_queries
from apps.feeds import actions
from apps.feeds.cache.shards import ShardUnavailableError


class Command(BaseCommand):
    help = "Build the cached feeds of recently active accounts now, instead of on the next feed read."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--all", action="store_true", dest="all_accounts", help="every account, marking each active"
        )

    def handle(self, *, all_accounts: bool, **options: Any) -> None:
        accounts = account_queries.get_active_accounts() if all_accounts else actions.get_recently_active_accounts()
        feed_count = 0
        with tqdm(desc="Warming", total=accounts.count(), unit=" feeds", disable=None) as progress_bar:
            try:
                for batch_size in actions.warm_feeds(accounts):
                    feed_count += batch_size
                    progress_bar.update(batch_size)
            except ShardUnavailableError as error:
                raise CommandError(f"Feed shard {error} is unavailable. Stopped after {feed_count:,} feeds.") from error
        self.stdout.write(f"Built {feed_count:,} feeds.")
