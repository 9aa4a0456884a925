from collections.abc import Callable
from functools import partial

from rest_framework import serializers

from apps.accounts import models, queries
from apps.accounts.relationships import actions
from apps.accounts.relationships import queries as relationship_queries
from apps.api.entities.accounts import Account, serialize_accounts
from apps.api.entities.relationships import (
    MutedAccount,
    Relationship,
    serialize_muted_accounts,
    serialize_relationships,
)
from apps.api.pagination import LargePagination
from apps.api.request import AuthenticatedRequest
from apps.api.responses import EntityResponse
from apps.api.serializers import ParamsSerializer
from apps.api.views.accounts import AccountIdsSerializer, get_accounts_in_order
from apps.api.views.base import ApiView


class FollowSerializer(ParamsSerializer):
    reblogs = serializers.BooleanField(required=False, help_text="Show their reposts in your home feed.")
    notify = serializers.BooleanField(required=False, help_text="Get a notification when they post.")

    class Meta:
        ref_name = "Follow"


class MuteSerializer(ParamsSerializer):
    notifications = serializers.BooleanField(default=True, help_text="Hide their notifications too.")
    duration = serializers.IntegerField(default=0, min_value=0, help_text="In seconds; 0 lasts until you unmute.")

    class Meta:
        ref_name = "Mute"


class RelationshipListView(ApiView):
    required_scopes = {"GET": "read:follows"}
    serializer_classes = {"GET": AccountIdsSerializer}

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Relationship]]:
        """Get your relationships with several accounts."""
        accounts = get_accounts_in_order(self.validate_params()["id"])
        return EntityResponse(serialize_relationships(request.user, [account.pk for account in accounts]))


class FollowView(ApiView):
    required_scopes = {"POST": "write:follows"}
    throttle_scopes = {"POST": "relate"}
    serializer_classes = {"POST": FollowSerializer}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Follow an account, request to follow a locked one, or change a follow's options."""
        params = self.validate_params()
        follow = partial(actions.follow_account, show_reposts=params.get("reblogs"), notify=params.get("notify"))
        return EntityResponse(_change_relationship(request.user, account_id, follow))


class UnfollowView(ApiView):
    required_scopes = {"POST": "write:follows"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Unfollow an account, or withdraw a request."""
        return EntityResponse(_change_relationship(request.user, account_id, actions.unfollow_account))


class RemoveFollowerView(ApiView):
    required_scopes = {"POST": "write:follows"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Remove an account from your followers."""
        return EntityResponse(_change_relationship(request.user, account_id, _remove_follower))


class BlockView(ApiView):
    required_scopes = {"POST": "write:blocks"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Block an account."""
        return EntityResponse(_change_relationship(request.user, account_id, actions.block_account))


class UnblockView(ApiView):
    required_scopes = {"POST": "write:blocks"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Unblock an account."""
        return EntityResponse(_change_relationship(request.user, account_id, actions.unblock_account))


class MuteView(ApiView):
    required_scopes = {"POST": "write:mutes"}
    throttle_scopes = {"POST": "relate"}
    serializer_classes = {"POST": MuteSerializer}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Mute an account."""
        params = self.validate_params()
        mute = partial(
            actions.mute_account, duration_seconds=params["duration"], hide_notifications=params["notifications"]
        )
        return EntityResponse(_change_relationship(request.user, account_id, mute))


class UnmuteView(ApiView):
    required_scopes = {"POST": "write:mutes"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Unmute an account."""
        return EntityResponse(_change_relationship(request.user, account_id, actions.unmute_account))


class BlockListView(ApiView):
    required_scopes = {"GET": "read:blocks"}
    pagination_class = LargePagination

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Account]]:
        """List the accounts that you block."""
        accounts = self.paginate_query(partial(relationship_queries.get_blocked_accounts_page, request.user))
        return self.get_paginated_response(serialize_accounts(accounts))


class MuteListView(ApiView):
    required_scopes = {"GET": "read:mutes"}
    pagination_class = LargePagination

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[MutedAccount]]:
        """List the accounts that you mute."""
        accounts = self.paginate_query(partial(relationship_queries.get_muted_accounts_page, request.user))
        return self.get_paginated_response(serialize_muted_accounts(request.user, accounts))


class FollowRequestListView(ApiView):
    required_scopes = {"GET": "read:follows"}
    pagination_class = LargePagination

    def get(self, request: AuthenticatedRequest) -> EntityResponse[list[Account]]:
        """List the accounts that have requested to follow you."""
        accounts = self.paginate_query(partial(relationship_queries.get_follow_requests_page, request.user))
        return self.get_paginated_response(serialize_accounts(accounts))


class AcceptFollowRequestView(ApiView):
    required_scopes = {"POST": "write:follows"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Accept an account's request to follow you."""
        return EntityResponse(_change_relationship(request.user, account_id, actions.accept_follow_request))


class RejectFollowRequestView(ApiView):
    required_scopes = {"POST": "write:follows"}
    throttle_scopes = {"POST": "relate"}

    def post(self, request: AuthenticatedRequest, account_id: int) -> EntityResponse[Relationship]:
        """Reject an account's request to follow you."""
        return EntityResponse(_change_relationship(request.user, account_id, actions.reject_follow_request))


def _change_relationship(
    viewer: models.Account, account_id: int, action: Callable[[models.Account, models.Account], object]
) -> Relationship:
    action(viewer, queries.get_account_by_id(account_id))
    return serialize_relationships(viewer, [account_id])[0]


def _remove_follower(viewer: models.Account, follower: models.Account) -> None:
    actions.unfollow_account(follower, viewer)
