"""Streams an account's relationships as CSV lines. Only active accounts are included."""

import csv
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from apps.accounts import queries
from apps.accounts.models import Account, Follow, RelationshipImport
from apps.accounts.relationships import queries as relationship_queries
from apps.core.pagination import iterate_batches
from apps.transfer.relationships.formats import ADDRESS_COLUMN, CSV_FORMATS

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


class _EchoWriter:
    """Makes `csv.writer.writerow` return the formatted line."""

    def write(self, line: str) -> str:
        return line


def generate_csv_lines(rows: Iterable[Iterable[Any]], **dialect: Any) -> Iterator[str]:
    """Prefixes an apostrophe to any cell that a spreadsheet would evaluate as a formula."""
    writer = csv.writer(_EchoWriter(), **dialect)
    for row in rows:
        yield writer.writerow(f"'{cell}" if str(cell).startswith(_FORMULA_PREFIXES) else cell for cell in row)


def export_relationships(account: Account, kind: str) -> Iterator[str]:
    # Mastodon's format for blocks has no header.
    if kind != RelationshipImport.Kind.BLOCKS:
        yield from generate_csv_lines([CSV_FORMATS[kind].header])
    if kind == RelationshipImport.Kind.FOLLOWS:
        follows = _generate_account_rows(Follow.objects.filter(follower=account), "followee", "show_reposts", "notify")
        yield from generate_csv_lines([*row, ""] for row in follows)
    elif kind == RelationshipImport.Kind.MUTES:
        yield from generate_csv_lines(
            _generate_account_rows(relationship_queries.get_active_mutes(account), "target", "hides_notifications")
        )
    else:
        yield from generate_csv_lines(
            _generate_account_rows(relationship_queries.get_outgoing_blocks(account), "target")
        )


def export_followers(account: Account) -> Iterator[str]:
    yield from generate_csv_lines([[ADDRESS_COLUMN]])
    yield from generate_csv_lines(_generate_account_rows(Follow.objects.filter(followee=account), "follower"))


def _generate_account_rows(rows: QuerySet[Any], account_field: str, *flag_fields: str) -> Iterator[list[str]]:
    key = f"{account_field}_id"
    # A subquery, because a join might scan the account table from its start for every batch.
    username = queries.get_active_accounts().filter(pk=OuterRef(key)).values("username")
    for batch in iterate_batches(rows.values(key, *flag_fields, username=Subquery(username)), key):
        for row in batch:
            if row["username"]:
                yield [queries.format_address(row["username"]), *(str(row[field]).lower() for field in flag_fields)]
