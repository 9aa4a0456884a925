import contextlib

import pytest
from django.db import DataError, connection, transaction

from apps.core.db.statements import Statement

pytestmark = pytest.mark.django_db(transaction=True)

SETTING_QUERY = "SELECT current_setting('enable_seqscan')"
PREPARED_QUERY = Statement(SETTING_QUERY)


def read_through_django():
    with connection.cursor() as cursor:
        cursor.execute(SETTING_QUERY)
        return cursor.fetchone()[0]


def test_only_prepared_statements_disable_sequential_scans():
    assert [read() for read in [read_through_django, PREPARED_QUERY.fetch_value] * 2] == ["on", "off"] * 2


@pytest.mark.parametrize("outer_block", [contextlib.nullcontext, transaction.atomic], ids=["transaction", "savepoint"])
@pytest.mark.parametrize("is_aborted", [False, True])
@pytest.mark.parametrize(
    ("read_before", "read", "expected"),
    [(read_through_django, PREPARED_QUERY.fetch_value, "off"), (PREPARED_QUERY.fetch_value, read_through_django, "on")],
)
def test_a_rolled_back_switch_is_made_again(outer_block, is_aborted, read_before, read, expected):
    with outer_block():
        read_before()
        with contextlib.suppress(DataError), transaction.atomic():
            read()
            if is_aborted:
                Statement("SELECT 1 / 0").execute()
            transaction.set_rollback(True)

        assert read() == expected
