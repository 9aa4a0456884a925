"""Limits how much of an oversized upload is written to disk, while still parsing the form's other fields."""

from typing import Any

from django.core.files.uploadhandler import FileUploadHandler, SkipFile

# Each slightly exceeds the largest validation limit, so a truncated upload is then rejected with a specific message.
MAX_FILE_BYTES = 21 * 2**20
MAX_FILE_COUNT = 5


class TruncatingUploadHandler(FileUploadHandler):
    file_count = 0

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        self.file_count += 1

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        if self.file_count > MAX_FILE_COUNT:
            raise SkipFile
        return raw_data if start < MAX_FILE_BYTES else None

    def file_complete(self, file_size: int) -> None:
        return None
