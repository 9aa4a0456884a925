from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe
from rest_framework import serializers

from apps.accounts.models import Account
from apps.api import photo_links
from apps.api.entities.media import MediaAttachment, serialize_own_photo
from apps.api.request import AuthenticatedRequest
from apps.api.responses import EntityResponse
from apps.api.serializers import ParamsSerializer, TextField
from apps.api.views.base import ApiView
from apps.media.serving import serve_private_file
from apps.posts import photos
from apps.posts.models import Photo


class UpdateMediaSerializer(ParamsSerializer):
    description = TextField(required=False, help_text="Alt text, for people who can’t see the photo.")

    class Meta:
        ref_name = "Description"


class UploadMediaSerializer(UpdateMediaSerializer):
    file = serializers.FileField()

    class Meta:
        ref_name = "Upload"


class MediaUploadView(ApiView):
    required_scopes = {"POST": "write:media"}
    throttle_scopes = {"POST": "photo"}
    serializer_classes = {"POST": UploadMediaSerializer}

    def post(self, request: AuthenticatedRequest) -> EntityResponse[MediaAttachment]:
        """Upload a photo, for use in a post's `media_ids`. It is processed before the response is sent."""
        params = self.validate_params()
        photo = photos.upload_photo(request.user, params["file"], params.get("description", ""))
        return EntityResponse(serialize_own_photo(request.user, photo))


class MediaDetailView(ApiView):
    required_scopes = {"GET": "write:media", "PUT": "write:media"}
    serializer_classes = {"PUT": UpdateMediaSerializer}

    def get(self, request: AuthenticatedRequest, photo_id: int) -> EntityResponse[MediaAttachment]:
        """Get one of your photos."""
        return EntityResponse(serialize_own_photo(request.user, _get_own_photo(request.user, photo_id)))

    def put(self, request: AuthenticatedRequest, photo_id: int) -> EntityResponse[MediaAttachment]:
        """Set the description of one of your photos."""
        params = self.validate_params()
        if "description" in params:
            photo = photos.set_alt_text(request.user, photo_id, params["description"])
        else:
            photo = _get_own_photo(request.user, photo_id)
        return EntityResponse(serialize_own_photo(request.user, photo))


@require_safe
def serve_signed_photo(request: HttpRequest, signed_ids: str, is_thumbnail: bool = False) -> HttpResponseBase:
    return serve_private_file(
        request, photo_links.get_signed_photo(signed_ids).get_storage_name(is_thumbnail=is_thumbnail)
    )


def _get_own_photo(owner: Account, photo_id: int) -> Photo:
    photo = photos.get_visible_photo(owner, photo_id)
    if photo.owner_id != owner.pk:
        raise Photo.DoesNotExist
    return photo
