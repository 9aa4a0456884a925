from collections.abc import Sequence
from functools import partial

from rest_framework import serializers
from rest_framework.request import Request

from apps.accounts import models, profiles, queries
from apps.accounts.relationships import queries as relationship_queries
from apps.api.entities.accounts import (
    Account,
    CredentialAccount,
    serialize_account,
    serialize_accounts,
    serialize_credential_account,
)
from apps.api.entities.statuses import Status, serialize_statuses
from apps.api.pagination import LargePagination, LinkHeaderPagination
from apps.api.permissions import HasScopeOrAnonymousRead
from apps.api.request import AuthenticatedRequest, get_viewer
from apps.api.responses import EntityResponse
from apps.api.serializers import TRUE_VALUES, IdField, ParamsSerializer, TextField, UnsupportedFeature
from apps.api.views.base import ApiView
from apps.posts import queries as post_queries

MAX_ACCOUNT_IDS = 200


class AccountLookupSerializer(ParamsSerializer):
    acct = serializers.CharField(help_text="A username, alone or with this site’s domain.")


class AccountIdsSerializer(ParamsSerializer):
    id = serializers.ListField(child=IdField(), default=list, max_length=MAX_ACCOUNT_IDS)


class UpdateProfileSerializer(ParamsSerializer):
    unsupported_params = {
        "header": UnsupportedFeature("header pictures"),
        "fields_attributes": UnsupportedFeature("profile fields"),
        "source[privacy]": UnsupportedFeature("default visibility other than public", no_op_values={"public"}),
        "source[sensitive]": UnsupportedFeature("setting that marks every post as sensitive"),
        "hide_collections": UnsupportedFeature("setting that hides followers"),
        "discoverable": UnsupportedFeature("setting that hides an account from search", no_op_values=TRUE_VALUES),
        "indexable": UnsupportedFeature("setting that hides public posts from search", no_op_values=TRUE_VALUES),
    }

    display_name = TextField(required=False)
    note = TextField(required=False, source="bio")
    locked = serializers.BooleanField(required=False, help_text="Approve each new follower.")
    avatar = serializers.FileField(required=False)

    class Meta:
        ref_name = "Profile"


class AccountStatusFilterSerializer(ParamsSerializer):
    unsupported_params = {"tagged": UnsupportedFeature("featured hashtags")}

    exclude_replies = serializers.BooleanField(default=False)
    exclude_reblogs = serializers.BooleanField(default=False)
    only_media = serializers.BooleanField(default=False)
    pinned = serializers.BooleanField(default=False, help_text="Nothing is pinned here, so this gives an empty list.")


class VerifyCredentialsView(ApiView):
    required_scopes = {"GET": "profile"}

    def get(self, request: AuthenticatedRequest) -> EntityResponse[CredentialAccount]:
        """Get your own account."""
        return EntityResponse(serialize_credential_account(request.user))


class UpdateCredentialsView(ApiView):
    required_scopes = {"PATCH": "write:accounts"}
    throttle_scopes = {"PATCH": "photo"}
    serializer_classes = {"PATCH": UpdateProfileSerializer}

    def patch(self, request: AuthenticatedRequest) -> EntityResponse[CredentialAccount]:
        """Update your profile."""
        profiles.update_profile(request.user, **self.validate_params())
        return EntityResponse(serialize_credential_account(request.user))


class AvatarView(ApiView):
    required_scopes = {"DELETE": "write:accounts"}

    def delete(self, request: AuthenticatedRequest) -> EntityResponse[CredentialAccount]:
        """Remove your avatar."""
        profiles.update_profile(request.user, remove_avatar=True)
        return EntityResponse(serialize_credential_account(request.user))


class AccountListView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}
    serializer_classes = {"GET": AccountIdsSerializer}

    def get(self, request: Request) -> EntityResponse[list[Account]]:
        """Get several accounts. Unknown ids are omitted."""
        return EntityResponse(serialize_accounts(get_accounts_in_order(self.validate_params()["id"])))


class AccountLookupView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}
    serializer_classes = {"GET": AccountLookupSerializer}

    def get(self, request: Request) -> EntityResponse[Account]:
        """Find an account by its username."""
        username = queries.parse_local_username(self.validate_params()["acct"]) or ""
        return EntityResponse(serialize_account(queries.get_account_by_username(username)))


class AccountDetailView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}

    def get(self, request: Request, account_id: int) -> EntityResponse[Account]:
        """Get an account."""
        return EntityResponse(serialize_account(queries.get_account_by_id(account_id)))


class AccountStatusListView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:statuses"}
    serializer_classes = {"GET": AccountStatusFilterSerializer}
    pagination_class = LinkHeaderPagination

    def get(self, request: Request, account_id: int) -> EntityResponse[list[Status]]:
        """List an account's posts."""
        params, viewer = self.validate_params(), get_viewer(request)
        author = queries.get_account_by_id(account_id)
        if params["pinned"]:
            return EntityResponse([])
        posts = self.paginate_query(
            lambda window: post_queries.get_profile_page(
                viewer,
                author,
                window,
                include_replies=not params["exclude_replies"],
                include_reposts=not params["exclude_reblogs"],
                only_photos=params["only_media"],
            )
        )
        return self.get_paginated_response(serialize_statuses(viewer, posts))


class FollowerListView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}
    pagination_class = LargePagination

    def get(self, request: Request, account_id: int) -> EntityResponse[list[Account]]:
        """List an account's followers."""
        account = queries.get_account_by_id(account_id)
        followers = self.paginate_query(partial(relationship_queries.get_followers_page, get_viewer(request), account))
        return self.get_paginated_response(serialize_accounts(followers))


class FollowingListView(ApiView):
    permission_classes = [HasScopeOrAnonymousRead]
    required_scopes = {"GET": "read:accounts"}
    pagination_class = LargePagination

    def get(self, request: Request, account_id: int) -> EntityResponse[list[Account]]:
        """List the accounts that an account follows."""
        account = queries.get_account_by_id(account_id)
        followees = self.paginate_query(partial(relationship_queries.get_following_page, get_viewer(request), account))
        return self.get_paginated_response(serialize_accounts(followees))


def get_accounts_in_order(account_ids: Sequence[int]) -> list[models.Account]:
    """Returns the active accounts among `account_ids`, in the same order and without duplicates."""
    accounts_by_id = queries.get_active_accounts().in_bulk(account_ids)
    return [accounts_by_id[account_id] for account_id in dict.fromkeys(account_ids) if account_id in accounts_by_id]
