"""Deletes any number of rows as a job, one bounded batch per page."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.core.db.statements import Statement
from apps.outbox.schemas import Cursor, Progress

BATCH_SIZE = 1000

# A plan made for the average owner may read and sort all of an owner's rows, again for every batch.
_DISABLE_SORTING = Statement(
    "SELECT set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true)"
)

# Takes the id of the deleted subject and the last key of the previous batch. Returns the last key of this batch, or
# None if no rows remain. Without the key, each batch would scan the dead rows of all previous batches.
type DeletionStep = Callable[[int, int], int | None]


class DeletionCursor(Cursor, frozen=True):
    step: str = ""  # A key of the `steps` mapping.
    after_key: int = 0


def run_deletion_steps(steps: Mapping[str, DeletionStep], subject_id: int, cursor: DeletionCursor) -> Progress:
    """Runs `steps` in order from `cursor`, until one of them fills a batch."""
    names = list(steps)
    # Steps are idempotent, so a cursor that names a removed step restarts at the first.
    start_index, after_key = (names.index(cursor.step), cursor.after_key) if cursor.step in steps else (0, 0)
    for name in names[start_index:]:
        with transaction.atomic():
            last_key = steps[name](subject_id, after_key)
        if last_key is not None:
            return Progress(cursor=DeletionCursor(name, last_key))
        after_key = 0
    return Progress()


def create_sql_step(path: str, **template_context: Any) -> DeletionStep:
    """A step from sql/delete_batch.sql, or from a file that extends it."""
    statement = Statement(path, **template_context)

    def delete_batch(subject_id: int, after_key: int) -> int | None:
        _DISABLE_SORTING.execute()
        return statement.fetch_value(subject=subject_id, after=after_key, limit=BATCH_SIZE)

    return delete_batch


def create_queryset_step(get_rows: Callable[[int], QuerySet[Any]]) -> DeletionStep:
    """A step for rows that no counter includes, and that are too few to need a key."""

    def delete_batch(subject_id: int, after_key: int) -> int | None:
        rows = get_rows(subject_id)
        deleted_count, _ = rows.model.objects.filter(pk__in=rows.values("pk")[:BATCH_SIZE]).delete()
        return 0 if deleted_count >= BATCH_SIZE else None

    return delete_batch
