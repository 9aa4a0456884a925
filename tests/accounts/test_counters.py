import pytest
from django.db import connection

from apps.accounts import counters

pytestmark = pytest.mark.django_db


def test_aggregation_planned_for_an_empty_table_reads_a_bounded_number_of_rows():
    row_count_query = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'accounts_account'"
    )
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO accounts_account (username, password, is_superuser)"
            " SELECT 'u' || n, '!', false FROM generate_series(1, 3000) AS n"
        )
        counters.record_counter_delta(0)
        cursor.execute("ANALYZE accounts_account, accounts_countchange")
        counters.apply_counter_deltas()
        cursor.execute(
            "INSERT INTO accounts_countchange (account_id, followers_count)"
            " SELECT id, 1 FROM accounts_account LIMIT 500"
        )
        [row_count_before] = cursor.execute(row_count_query).fetchone()

        counters.apply_counter_deltas()

        [row_count_after] = cursor.execute(row_count_query).fetchone()
    assert 500 <= row_count_after - row_count_before < 10_000
