from typing import Any

from rest_framework import serializers

from apps.api.entities.notifications import (
    TYPES_BY_KIND,
    Markers,
    Notification,
    UnreadCount,
    serialize_markers,
    serialize_notifications,
)
from apps.api.entities.values import Empty
from apps.api.pagination import LargePagination
from apps.api.request import AuthenticatedRequest
from apps.api.responses import EntityResponse
from apps.api.serializers import IdField, LimitField, ParamsSerializer
from apps.api.views.base import ApiView
from apps.notifications.inbox import actions, queries, reader
from apps.notifications.models import Kind

LAST_READ_ID_PARAM = "notifications[last_read_id]"


class NotificationFilterSerializer(ParamsSerializer):
    types = serializers.ListField(child=serializers.CharField(), default=list, help_text="Only these types.")
    exclude_types = serializers.ListField(child=serializers.CharField(), default=list)
    account_id = IdField(default=None, help_text="Only notifications caused by this account.")


class UnreadCountFilterSerializer(NotificationFilterSerializer):
    limit = LimitField(default=100, max_limit=queries.MAX_UNREAD_COUNT)


class SaveMarkersSerializer(ParamsSerializer):
    class Meta:
        ref_name = "Position"

    def get_fields(self) -> dict[str, serializers.Field]:
        return {LAST_READ_ID_PARAM: IdField(required=False)}


class NotificationListView(ApiView):
    required_scopes = {"GET": "read:notifications"}
    serializer_classes = {"GET": NotificationFilterSerializer}
    pagination_class = LargePagination

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Notification]]:
        """List your notifications. This marks none of them read."""
        params = self.validate_params()
        kinds, actor_id = _select_kinds(params), params["account_id"] or 0
        entries = self.paginate_query(
            lambda window: reader.read_notification_page(request.user, window, kinds, actor_id=actor_id)
        )
        return self.get_paginated_response(serialize_notifications(request.user, entries))


class NotificationDetailView(ApiView):
    required_scopes = {"GET": "read:notifications"}

    def get(self, request: AuthenticatedRequest, notification_id: int) -> EntityResponse[Notification]:
        """Get a notification."""
        entry = reader.read_notification(request.user, notification_id, TYPES_BY_KIND)
        return EntityResponse(serialize_notifications(request.user, [entry])[0])


class UnreadCountView(ApiView):
    required_scopes = {"GET": "read:notifications"}
    serializer_classes = {"GET": UnreadCountFilterSerializer}

    def get(self, request: AuthenticatedRequest) -> EntityResponse[UnreadCount]:
        """Count the notifications that you have not seen on the site or marked read, up to a limit."""
        params = self.validate_params()
        kinds, actor_id = _select_kinds(params), params["account_id"] or 0
        unread_count = queries.get_unread_count(request.user, params["limit"], kinds, actor_id=actor_id)
        return EntityResponse(UnreadCount(count=unread_count))


class ClearNotificationsView(ApiView):
    required_scopes = {"POST": "write:notifications"}

    def post(self, request: AuthenticatedRequest) -> EntityResponse[Empty]:
        """Remove all your notifications."""
        actions.clear_inbox(request.user)
        return EntityResponse({})


class DismissNotificationView(ApiView):
    required_scopes = {"POST": "write:notifications"}

    def post(self, request: AuthenticatedRequest, notification_id: int) -> EntityResponse[Empty]:
        """Remove a notification."""
        actions.dismiss_notification(request.user, notification_id)
        return EntityResponse({})


class MarkersView(ApiView):
    required_scopes = {"GET": "read:statuses", "POST": "write:statuses"}
    serializer_classes = {"POST": SaveMarkersSerializer}

    def get(self, request: AuthenticatedRequest) -> EntityResponse[Markers]:
        """Get the id up to which your notifications are marked read. The home feed has no marker."""
        return EntityResponse(serialize_markers(queries.get_read_marker(request.user)))

    def post(self, request: AuthenticatedRequest) -> EntityResponse[Markers]:
        """Mark your notifications read up to an id. The marker never moves back."""
        params = self.validate_params()
        if LAST_READ_ID_PARAM in params:
            actions.mark_read_up_to(request.user, params[LAST_READ_ID_PARAM])
        return EntityResponse(serialize_markers(queries.get_read_marker(request.user)))


def _select_kinds(params: dict[str, Any]) -> list[Kind]:
    selected_types = set(params["types"] or TYPES_BY_KIND.values()) - set(params["exclude_types"])
    return [kind for kind, type_name in TYPES_BY_KIND.items() if type_name in selected_types]
