from django.core.files.storage import default_storage

from apps.media.storage import StoredFiles
from apps.outbox.registry import outbox_task
from celeryconfig import Task


@outbox_task(Task.DELETE_FILES, StoredFiles, batch_size=25)
def delete_files(files: StoredFiles) -> None:
    for name in files.names:
        default_storage.delete(name)
