from collections.abc import Callable
from functools import partial

from rest_framework import serializers
from rest_framework.request import Request

from apps.accounts import models
from apps.api.entities.accounts import Account, serialize_accounts
from apps.api.entities.statuses import Status, serialize_status, serialize_statuses
from apps.api.pagination import LargePagination, LinkHeaderPagination
from apps.api.permissions import HasScopeOrAnonymousRead
from apps.api.request import AuthenticatedRequest, get_viewer
from apps.api.responses import EntityResponse
from apps.api.serializers import ParamsSerializer
from apps.api.views.base import ApiView
from apps.posts import actions, likes, queries
from apps.posts.models import OPEN_VISIBILITIES


class ReblogSerializer(ParamsSerializer):
    visibility = serializers.ChoiceField(
        [visibility.value for visibility in OPEN_VISIBILITIES],
        required=False,
        help_text="A repost is as visible as the post.",
        error_messages={"invalid_choice": "A repost is as visible as the post, so it can’t be {input}."},
    )

    class Meta:
        ref_name = "Reblog"


class FavouriteView(ApiView):
    required_scopes = {"POST": "write:favourites"}
    throttle_scopes = {"POST": "react"}

    def post(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[Status]:
        """Like a post."""
        return EntityResponse(_apply_reaction(request.user, post_id, actions.like_post))


class UnfavouriteView(ApiView):
    required_scopes = {"POST": "write:favourites"}
    throttle_scopes = {"POST": "react"}

    def post(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[Status]:
        """Undo a like."""
        return EntityResponse(_apply_reaction(request.user, post_id, actions.unlike_post))


class ReblogView(ApiView):
    required_scopes = {"POST": "write:statuses"}
    throttle_scopes = {"POST": "react"}
    serializer_classes = {"POST": ReblogSerializer}

    def post(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[Status]:
        """Repost a post. The response is the repost, with the post in `reblog`."""
        self.validate_params()
        repost = actions.create_repost(request.user, post_id)
        return EntityResponse(serialize_status(request.user, queries.get_visible_post(request.user, repost.pk)))


class UnreblogView(ApiView):
    required_scopes = {"POST": "write:statuses"}
    throttle_scopes = {"POST": "react"}

    def post(self, request: AuthenticatedRequest, post_id: int) -> EntityResponse[Status]:
        """Undo a repost."""
        return EntityResponse(_apply_reaction(request.user, post_id, actions.undo_repost))


class FavouritedByView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}
    pagination_class = LargePagination

    def get(self, request: Request, post_id: int) -> EntityResponse[list[Account]]:
        """List the accounts that liked a post."""
        accounts = self.paginate_query(partial(queries.get_liking_accounts_page, get_viewer(request), post_id))
        return self.get_paginated_response(serialize_accounts(accounts))


class RebloggedByView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}
    pagination_class = LargePagination

    def get(self, request: Request, post_id: int) -> EntityResponse[list[Account]]:
        """List the accounts that reposted a post."""
        accounts = self.paginate_query(partial(queries.get_reposting_accounts_page, get_viewer(request), post_id))
        return self.get_paginated_response(serialize_accounts(accounts))


class FavouriteListView(ApiView):
    required_scopes = {"GET": "read:favourites"}
    pagination_class = LinkHeaderPagination

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Status]]:
        """List the posts that you have liked, the latest like first."""
        posts = self.paginate_query(partial(likes.get_liked_posts_page, request.user))
        return self.get_paginated_response(serialize_statuses(request.user, posts))


def _apply_reaction(viewer: models.Account, post_id: int, action: Callable[[models.Account, int], None]) -> Status:
    # `post_id` may identify a repost, which an undo deletes, so resolve it to the original first. An undo must also
    # run when the post is no longer visible.
    if visible_posts := queries.get_visible_posts(viewer, [post_id]):
        post_id = visible_posts[0].id
    action(viewer, post_id)
    return serialize_status(viewer, queries.get_visible_post(viewer, post_id))
