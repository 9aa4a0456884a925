from apps.outbox.registry import outbox_task
from apps.outbox.schemas import KeysetCursor, Progress, continue_after
from apps.transfer.relationships import imports
from apps.transfer.relationships.imports import ImportPayload
from celeryconfig import Task


@outbox_task(Task.IMPORT_RELATIONSHIPS, ImportPayload, KeysetCursor)
def import_relationships(payload: ImportPayload, cursor: KeysetCursor) -> Progress:
    return continue_after(imports.apply_import_page(payload.import_id, after_position=cursor.after_id))


@outbox_task(Task.DELETE_EXPIRED_IMPORTS)
def delete_expired_imports() -> Progress:
    return Progress(repeat=imports.delete_oldest_expired_import())
