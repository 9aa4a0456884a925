from collections.abc import Iterable

from apps.outbox.producer import enqueue
from apps.outbox.schemas import Payload
from celeryconfig import Task


class StoredFiles(Payload, frozen=True):
    names: list[str]


def schedule_file_deletion(names: Iterable[str | None]) -> None:
    """Deletes the files from storage if, and only if, the current transaction commits."""
    if stored_names := [name for name in names if name]:
        enqueue(Task.DELETE_FILES, StoredFiles(stored_names))
