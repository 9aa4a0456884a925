"""Photos and avatars."""

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from apps.media.serving import serve_private_file, serve_public_file
from apps.posts.photos import get_visible_photo
from apps.web.access import get_viewer


@require_safe
def serve_photo(request: HttpRequest, photo_id: int, *, is_thumbnail: bool = False) -> HttpResponseBase:
    return serve_private_file(
        request, get_visible_photo(get_viewer(request), photo_id).get_storage_name(is_thumbnail=is_thumbnail)
    )


@require_safe
def serve_avatar(request: HttpRequest, name: str) -> HttpResponseBase:
    return serve_public_file(name)
