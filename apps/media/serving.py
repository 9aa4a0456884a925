"""Serves stored files. The caller decides whether the viewer may see the file."""

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.utils.cache import get_conditional_response, patch_cache_control

IMMUTABLE_MAX_AGE_SECONDS = 365 * 24 * 3600


def serve_private_file(request: HttpRequest, storage_name: str) -> HttpResponseBase:
    """The browser revalidates on every use, so a deletion or a block also applies to its cached copy."""
    etag = f'"{storage_name}"'
    response = get_conditional_response(request, etag=etag) or _open_file_response(storage_name)
    response["ETag"] = etag
    patch_cache_control(response, private=True, no_cache=True)
    return response


def serve_public_file(storage_name: str) -> HttpResponseBase:
    """Storage names are random and never reused, so the response can be cached indefinitely."""
    response = _open_file_response(storage_name)
    patch_cache_control(response, public=True, max_age=IMMUTABLE_MAX_AGE_SECONDS, immutable=True)
    return response


def _open_file_response(storage_name: str) -> FileResponse:
    try:
        return FileResponse(default_storage.open(storage_name))
    except FileNotFoundError:
        raise Http404 from None
