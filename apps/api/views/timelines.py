from functools import partial

from rest_framework import serializers
from rest_framework.request import Request

from apps.api.entities.statuses import Status, serialize_statuses
from apps.api.pagination import LinkHeaderPagination
from apps.api.permissions import HasScopeOrAnonymousRead
from apps.api.request import AuthenticatedRequest, get_viewer
from apps.api.responses import EntityResponse
from apps.api.serializers import ParamsSerializer, UnsupportedFeature
from apps.api.views.base import ApiView
from apps.feeds.home import read_home_page
from apps.posts import discovery


class TimelineFilterSerializer(ParamsSerializer):
    unsupported_params = {
        "only_media": UnsupportedFeature("timelines of photos alone"),
        **dict.fromkeys(["any", "all", "none"], UnsupportedFeature("timelines that combine hashtags")),
    }

    remote = serializers.BooleanField(default=False, help_text="Every post is local, so this gives an empty list.")


class HomeTimelineView(ApiView):
    required_scopes = {"GET": "read:statuses"}
    pagination_class = LinkHeaderPagination

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Status]]:
        """Read your home feed.

        No post can appear later with an id below the newest one returned, so that id is safe to poll with as `min_id`.
        """
        posts = self.paginate_query(partial(read_home_page, request.user, polling=True))
        return self.get_paginated_response(serialize_statuses(request.user, posts))


class PublicTimelineView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses"}
    serializer_classes = {"GET": TimelineFilterSerializer}
    pagination_class = LinkHeaderPagination

    def get(self, request: Request) -> EntityResponse[list[Status]]:
        """Read this site's public posts."""
        if self.validate_params()["remote"]:
            return EntityResponse([])
        viewer = get_viewer(request)
        posts = self.paginate_query(partial(discovery.get_public_page, viewer))
        return self.get_paginated_response(serialize_statuses(viewer, posts))


class TagTimelineView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses"}
    serializer_classes = {"GET": TimelineFilterSerializer}
    pagination_class = LinkHeaderPagination

    def get(self, request: Request, name: str) -> EntityResponse[list[Status]]:
        """Read the public posts with a hashtag."""
        if self.validate_params()["remote"]:
            return EntityResponse([])
        viewer = get_viewer(request)
        posts = self.paginate_query(partial(discovery.get_tag_page, viewer, name))
        return self.get_paginated_response(serialize_statuses(viewer, posts))
