from typing import NamedTuple

import pytest

from apps.core.db.records import ColumnMismatchError, RecordStatement

pytestmark = pytest.mark.django_db


class Size(NamedTuple):
    width: int
    height: int


def test_rows_are_returned_as_records():
    statement = RecordStatement("SELECT n AS width, 2 * n AS height FROM generate_series(1, %(count)s::int) AS n", Size)

    assert [size._asdict() for size in statement.fetch_records(count=2)] == [
        {"width": 1, "height": 2},
        {"width": 2, "height": 4},
    ]
    assert statement.fetch_record(count=2).height == 2


def test_fetch_record_raises_if_there_are_no_rows():
    with pytest.raises(LookupError, match="returned no rows"):
        RecordStatement("SELECT 1 AS width, 2 AS height WHERE false", Size).fetch_record()


@pytest.mark.parametrize(
    "sql",
    [
        pytest.param("SELECT 2 AS height, 1 AS width", id="reordered"),
        pytest.param("SELECT 1 AS width, 2 AS length", id="renamed"),
        pytest.param("SELECT 1 AS width, 2", id="unnamed"),
        pytest.param("SELECT 1 AS width", id="missing"),
        pytest.param("SELECT 1 AS width, 2 AS height, 3 AS depth", id="extra"),
        pytest.param("SELECT 2 AS height, 1 AS width WHERE false", id="reordered-without-rows"),
    ],
)
def test_mismatched_columns_raise_on_every_call(sql):
    statement = RecordStatement(sql, Size)

    for fetch in (statement.fetch_records, statement.fetch_record):
        with pytest.raises(ColumnMismatchError, match=r"expected \['width', 'height'\]"):
            fetch()
