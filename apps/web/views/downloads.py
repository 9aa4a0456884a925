"""Downloads of an account's archive and relationship exports."""

from collections.abc import Iterable, Iterator
from http import HTTPStatus
from threading import BoundedSemaphore

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from apps.accounts.models import Account
from apps.core import rate_limits
from apps.core.errors import HttpError
from apps.transfer import archive
from apps.transfer.relationships import exports
from apps.transfer.relationships.formats import CSV_FORMATS
from apps.web import errors
from apps.web.access import require_account

DOWNLOADS_BUSY = HttpError(HTTPStatus.TOO_MANY_REQUESTS, "Try again in a minute.", retry_after_seconds=60)

# A download occupies a thread until it completes, so at most half of the threads may serve downloads.
_download_slots = BoundedSemaphore(max(1, settings.WEB_THREADS // 2))


class _ArchiveStream:
    """Releases its download slot in `close()`, which Django calls even if the response is aborted."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks

    def close(self) -> None:
        _download_slots.release()


@require_GET
@never_cache
@require_account
def download_archive(request: HttpRequest, viewer: Account) -> HttpResponseBase:
    rate_limits.consume_rate_limit("export", viewer.pk)
    if not _download_slots.acquire(blocking=False):
        return errors.render_error(request, DOWNLOADS_BUSY, title="Downloads are busy")
    filename = f"{viewer.username}-{timezone.now():%Y-%m-%d}.zip"
    return _create_attachment_response(_ArchiveStream(archive.stream_archive(viewer)), filename, "application/zip")


@require_GET
@never_cache
@require_account
def download_relationships(request: HttpRequest, viewer: Account, stem: str) -> HttpResponseBase:
    kind = next((kind for kind, csv_format in CSV_FORMATS.items() if csv_format.stem == stem), None)
    if kind is None:
        raise Http404
    rate_limits.consume_rate_limit("export", viewer.pk)
    # Sent as one chunk, because an export is small and each chunk costs a socket write.
    return _create_attachment_response(
        ["".join(exports.export_relationships(viewer, kind))], f"{stem}.csv", "text/csv; charset=utf-8"
    )


def _create_attachment_response(
    content: Iterable[str] | Iterable[bytes], filename: str, content_type: str
) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)
