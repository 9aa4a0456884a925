from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError

from apps.accounts.models import Account
from apps.feeds import actions as feed_actions
from apps.feeds.cache.shards import ShardUnavailableError
from apps.ops.demo import community


class Command(BaseCommand):
    help = "Create a small fictional community unless it exists, and print the demo account's login."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        password = settings.DATA_DIRECTORY.get_key("demo")
        if not community.has_demo_data():
            self.stdout.write("Creating the demo community…")
            self.stdout.flush()
            try:
                community.create_demo_data(password=password)
                sum(feed_actions.warm_feeds(Account.objects.filter(username__in=community.PROFILES)))
            except ValidationError as error:
                raise CommandError(error.messages[0]) from error
            except ShardUnavailableError as error:
                self.stderr.write(f"Feed shard {error} is unavailable, so each feed will be built on its first read.")
        account = Account.objects.get(username=community.DEMO_USERNAME)
        login = password if account.check_password(password) else "the password that you set"
        self.stdout.write(f"Demo account login: {account.username} / {login}")
