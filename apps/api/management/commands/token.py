from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db.models.functions import Upper

from apps.accounts import queries
from apps.api import tokens

MAX_REPORTED_NAMES = 10


class Command(BaseCommand):
    help = "Prints a new API token for each username, one per line, with the scopes read and write."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("usernames", nargs="+", metavar="USERNAME")

    def handle(self, *args: Any, usernames: list[str], **options: Any) -> None:
        normalized_names = [_normalize_username(name) for name in usernames]
        accounts = queries.get_active_accounts().annotate(upper=Upper("username")).filter(upper__in=normalized_names)
        ids_by_name = dict(accounts.values_list("upper", "id"))
        if unknown_names := [name for name in usernames if _normalize_username(name) not in ids_by_name]:
            omitted_count = len(unknown_names) - MAX_REPORTED_NAMES
            suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
            names = ", ".join(unknown_names[:MAX_REPORTED_NAMES])
            raise CommandError(f"No active account is named {names}{suffix}. No tokens were created.")
        self.stdout.write("\n".join(tokens.issue_tokens([ids_by_name[name] for name in normalized_names])))


def _normalize_username(username: str) -> str:
    return username.removeprefix("@").upper()
