from django.db import transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from apps.api.entities.media import serialize_attachment
from apps.api.entities.statuses import Context, Status, StatusSource, serialize_status, serialize_statuses
from apps.api.permissions import HasScopeOrAnonymousRead
from apps.api.request import AuthenticatedRequest, get_viewer
from apps.api.responses import CreatedResponse, EntityResponse
from apps.api.serializers import IdField, ParamsSerializer, TextField, UnsupportedFeature
from apps.api.views.base import ApiView
from apps.core.pagination import MAX_LIMIT
from apps.posts import actions, photos, queries, threads
from apps.posts.content import MAX_PHOTOS
from apps.posts.models import Visibility

MAX_REPLIES = 500
MAX_ANONYMOUS_REPLIES = 60


class StatusContentSerializer(ParamsSerializer):
    unsupported_params = {
        "poll": UnsupportedFeature("polls"),
        "scheduled_at": UnsupportedFeature("scheduled posts"),
        "quoted_status_id": UnsupportedFeature("quote posts"),
    }

    status = TextField(default="", help_text="The text. It may be empty if there are photos.")
    spoiler_text = TextField(default="", help_text="A content warning.")
    sensitive = serializers.BooleanField(default=False)
    media_ids = serializers.ListField(child=IdField(), required=False)


class CreateStatusSerializer(StatusContentSerializer):
    visibility = serializers.ChoiceField(Visibility.values, default=Visibility.PUBLIC.value)
    in_reply_to_id = IdField(required=False)

    class Meta:
        ref_name = "NewStatus"


class MediaAttributesSerializer(serializers.Serializer[None]):
    id = IdField()
    description = TextField(required=False, allow_null=True)

    class Meta:
        ref_name = "MediaAttributes"


class EditStatusSerializer(StatusContentSerializer):
    media_attributes = serializers.ListField(child=MediaAttributesSerializer(), default=list, max_length=MAX_PHOTOS)

    class Meta:
        ref_name = "EditedStatus"


class DeleteStatusSerializer(ParamsSerializer):
    delete_media = serializers.BooleanField(default=False, help_text="Delete its photos now, not after a day.")


class StatusIdsSerializer(ParamsSerializer):
    id = serializers.ListField(child=IdField(), default=list, max_length=MAX_LIMIT)


class ContextCursorSerializer(ParamsSerializer):
    after = IdField(required=False, help_text="Continue after this reply. Mastodon has no such parameter.")


class StatusListView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses", "POST": "write:statuses"}
    throttle_scopes = {"POST": "post"}
    serializer_classes = {"GET": StatusIdsSerializer, "POST": CreateStatusSerializer}

    def get(self, request: Request) -> EntityResponse[list[Status]]:
        """Get several posts. Those that you can't see are omitted."""
        viewer = get_viewer(request)
        post_ids = list(dict.fromkeys(self.validate_params()["id"]))
        return EntityResponse(serialize_statuses(viewer, queries.get_visible_posts(viewer, post_ids)))

    @extend_schema(parameters=[OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER)])
    def post(self, request: AuthenticatedRequest) -> CreatedResponse[Status]:
        """Publish a post.

        Repeating a request with the same `Idempotency-Key` header returns the first request's post.
        """
        params = self.validate_params()
        post = actions.publish_post(
            request.user,
            params["status"],
            visibility=params["visibility"],
            warning=params["spoiler_text"],
            sensitive=params["sensitive"],
            in_reply_to_id=params.get("in_reply_to_id"),
            photo_ids=params.get("media_ids", ()),
            idempotency_key=request.META.get("HTTP_IDEMPOTENCY_KEY", ""),
        )
        return CreatedResponse(serialize_status(request.user, queries.get_visible_post(request.user, post.pk)))


class StatusDetailView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses", "PUT": "write:statuses", "DELETE": "write:statuses"}
    throttle_scopes = {"PUT": "post"}
    serializer_classes = {"PUT": EditStatusSerializer, "DELETE": DeleteStatusSerializer}

    def get(self, request: Request, post_id: int) -> EntityResponse[Status]:
        """Get a post."""
        viewer = get_viewer(request)
        return EntityResponse(serialize_status(viewer, queries.get_visible_post(viewer, post_id)))

    def put(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[Status]:
        """Edit your post. Without `media_ids` it keeps its photos."""
        params = self.validate_params()
        with transaction.atomic():
            actions.edit_post(
                request.user,
                post_id,
                params["status"],
                warning=params["spoiler_text"],
                sensitive=params["sensitive"],
                photo_ids=params.get("media_ids"),
            )
            for attributes in params["media_attributes"]:
                if attributes.get("description") is not None:
                    photos.set_alt_text(request.user, attributes["id"], attributes["description"])
            return EntityResponse(serialize_status(request.user, queries.get_visible_post(request.user, post_id)))

    def delete(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[Status]:
        """Delete your post. The response has its `text` and its photos, for redrafting."""
        params = self.validate_params()
        post = queries.get_visible_post(request.user, post_id)
        text = "" if post.reposter else queries.get_own_post(request.user, post_id).text
        actions.delete_post(request.user, post_id, keep_photos=not params["delete_media"])
        status = serialize_status(request.user, post)
        status["text"] = text
        if not post.reposter:
            # The photos' public URLs stop working when the post is deleted.
            status["media_attachments"] = [
                serialize_attachment(photo, signed_for=request.user) for photo in post.photos or ()
            ]
        return EntityResponse(status)


class StatusContextView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses"}
    serializer_classes = {"GET": ContextCursorSerializer}

    def get(self, request: Request, post_id: int) -> EntityResponse[Context]:
        """Get a post's ancestors and descendants, in reading order."""
        params, viewer = self.validate_params(), get_viewer(request)
        post = queries.get_visible_post(viewer, post_id)
        limit = MAX_REPLIES if viewer else MAX_ANONYMOUS_REPLIES
        replies = threads.get_descendants(viewer, post, after=params.get("after"), limit=limit)
        return EntityResponse(
            Context(
                ancestors=serialize_statuses(viewer, threads.get_ancestors(viewer, post)),
                descendants=serialize_statuses(viewer, (reply for _, reply in replies.items)),
            )
        )


class StatusSourceView(ApiView):
    required_scopes = {"GET": "read:statuses"}

    def get(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[StatusSource]:
        """Get your post's text as you typed it."""
        post = queries.get_own_post(request.user, post_id)
        return EntityResponse(StatusSource(id=str(post.pk), text=post.text, spoiler_text=post.warning))
