"""The cost of inbox operations, measured in rows read."""

import pytest
from django.conf import settings
from django.db import connection

from apps.accounts.models import Account
from apps.core.pagination import Window
from apps.notifications.inbox import actions, queries, reader
from apps.notifications.models import Kind
from tests.notifications.inbox import read_headlines, view_inbox
from tests.support.factories import AccountFactory

SMALL_INBOX_SIZE = 100
LARGE_INBOX_SIZE = 4000
FIRST_ACTOR_ID = 1_000_000
POPULATE_INBOX_SQL = (settings.BASE_DIR / "benchmarks/sql/inbox.sql").read_text()
CREATE_ACTORS_SQL = f"""
    INSERT INTO accounts_account (id, username, password, is_superuser)
    SELECT id, 'actor' || id, '', false
    FROM generate_series({FIRST_ACTOR_ID}, {FIRST_ACTOR_ID + LARGE_INBOX_SIZE}) AS id
"""
ROWS_READ_SQL = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relname ~ '^notifications?_(notification|group|inbox$|unread|in_group|by_age)'
"""


def execute_sql(sql, parameters=None):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchone()[0] if cursor.description else None


def count_rows_read(operation, *arguments):
    initial_count = execute_sql(ROWS_READ_SQL)
    operation(*arguments)
    return execute_sql(ROWS_READ_SQL) - initial_count


def create_account_with_inbox(count, first_id, *, viral=False):
    account = AccountFactory()
    parameters = {"notification_count": count, "has_mentions": not viral, "rows_per_post": count if viral else 10}
    execute_sql(
        POPULATE_INBOX_SQL,
        {"recipient_id": account.pk, "first_id": first_id, "first_actor_id": FIRST_ACTOR_ID, **parameters},
    )
    return account


OPERATIONS = {
    "badge count": queries.get_badge_count,
    "unread count": lambda account: queries.get_unread_count(account, 50),
    "ungrouped page": lambda account: reader.read_notification_page(account, Window()),
    "page of absent kinds": lambda account: reader.read_grouped_page(account, Window(), [Kind.REPOST, Kind.REPLY]),
    "page marked as read": view_inbox,
    "clear": actions.clear_inbox,
}


@pytest.mark.django_db
def test_rows_read_do_not_grow_with_inbox_size():
    execute_sql(CREATE_ACTORS_SQL)
    accounts = [
        create_account_with_inbox(SMALL_INBOX_SIZE, 1 << 44),
        create_account_with_inbox(LARGE_INBOX_SIZE, 2 << 44),
        create_account_with_inbox(LARGE_INBOX_SIZE, 3 << 44, viral=True),
    ]
    row_counts = {
        name: [count_rows_read(operation, account) for account in accounts] for name, operation in OPERATIONS.items()
    }
    assert min(row_counts["badge count"]) > 0
    assert {name: counts for name, counts in row_counts.items() if max(counts) > 200} == {}


@pytest.mark.django_db
def test_badge_count_matches_page_despite_many_hidden_notifications():
    execute_sql(CREATE_ACTORS_SQL)
    account = create_account_with_inbox(LARGE_INBOX_SIZE, 1 << 44)
    Account.objects.filter(pk__gt=FIRST_ACTOR_ID + 1).update(state="suspended")
    assert (len(read_headlines(account)), queries.get_badge_count(account)) == (2, 2)
